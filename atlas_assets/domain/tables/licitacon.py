"""TCE-RS's tenders, bidders and contracts. Its files name a body, and only its register says whose the body is."""

from functools import partial
from typing import TYPE_CHECKING

from atlas_assets.domain.columns import day, ente, money, root_sql, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.names import name_key_sql
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Table
from atlas_assets.sources.tce_rs import records

if TYPE_CHECKING:
    import pyarrow as pa

_BODY_CODE = Column("orgao_codigo", "VARCHAR", "Código do órgão no tribunal", True, origin="CD_ORGAO", level="orgao")
_ENTE = ente("ente_codigo", "Município ou estado do órgão; nulo em consórcio, ou se nenhuma lista o situa", False)
BODIES = Table(
    "atlas_orgaos_rs",
    "Um órgão do cadastro do TCE-RS. O que saiu dele permanece, com `ausente_desde`",
    (
        _BODY_CODE,
        text("orgao_nome", "Nome", "NOME_ORGAO"),
        text("orgao_cnpj", "CNPJ", "CNPJ"),
        text("esfera", "MUNICIPAL ou ESTADUAL", "ESFERA"),
        text("setor", "EXECUTIVO, LEGISLATIVO, AUTARQUIA, CONSÓRCIO ADMINISTRATIVO etc.", "SETOR_GOVERNAMENTAL"),
        text("codigo_ibge", "Onde fica. De quem é está em `ente_codigo`", "CD_MUNICIPIO_IBGE"),
        text("municipio_nome", "Nome de `codigo_ibge`", "NOME_MUNICIPIO"),
        _ENTE,
        *PROVENANCE,
    ),
    key=("orgao_codigo",),
    levels=("orgao", "ente"),
    shows="absent",
)

_SUPPLIER = (
    text("fornecedor_tipo", "PJ pessoa jurídica, PF pessoa física, PE estrangeira", "TP_DOCUMENTO"),
    text("fornecedor_documento", "CNPJ, ou CPF mascarado", "NR_DOCUMENTO"),
    text("fornecedor_raiz", "Raiz do CNPJ, comum à matriz e às filiais", "NR_DOCUMENTO"),
    Column("fornecedor_nome", "VARCHAR", "Nome da empresa, do pessoas.csv do ZIP", sensitive=True),
)
_SHARED = (
    text("licitacao_id", "Licitação: órgão, ano, modalidade e número, separados por `:`"),
    Column("ano", "INTEGER", "Ano no número do próprio registro", unit="year"),
    text("modalidade", "PRE pregão, PRD dispensa, PRI inexigibilidade etc.", "CD_TIPO_MODALIDADE"),
    text("modalidade_nome", "Nome de `modalidade`; nulo se o Atlas não conhece o código"),
    text("orgao_nome", "Nome do órgão", "NM_ORGAO"),
)
_NUMBER = text("numero", "Número, que recomeça a cada ano", "NR_LICITACAO, NR_CONTRATO")
_OBJECT = text("objeto", "O que se compra", "DS_OBJETO")
_TENDER = (
    Column("competitiva", "BOOLEAN", "Se a modalidade tem disputa; nulo se ela é desconhecida"),
    text("fase", "Fase atual: PUB publicada, ADH adjudicada etc.", "CD_TIPO_FASE_ATUAL"),
    day("data_abertura", "Abertura", "DT_ABERTURA"),
    day("data_homologacao", "Homologação", "DT_HOMOLOGACAO"),
    money("valor_estimado", "Estimativa. Em registro de preços, pode ser um preço unitário", "VL_LICITACAO"),
    money("valor_homologado", "Valor homologado. Muitas vezes é nulo, o que não é zero", "VL_HOMOLOGADO"),
)
_BIDDER = (text("habilitacao", "Resultado da habilitação, raramente preenchido", "TP_RESULTADO_HABILITACAO"),)
_CONTRACT = (
    text("contrato_id", "Contrato: órgão, ano, instrumento e número, e depois os da licitação"),
    money("valor_global", "Valor do contrato. Não é valor pago", "VL_CONTRATO"),
    day("data_assinatura", "Assinatura", "DT_ASSINATURA"),
    day("data_vigencia_inicio", "Primeiro dia de vigência", "DT_INICIO_VIGENCIA"),
    day("data_vigencia_fim", "Último dia de vigência", "DT_FINAL_VIGENCIA"),
)
ROWS = Table(
    "atlas_licitacon",
    "Uma linha do LicitaCon antes de ser atribuída a um ente. "
    "Consulte atlas_licitacoes, atlas_licitantes e atlas_contratos_rs",
    (
        text("tipo", "licitacao, licitante, contrato ou empresa", required=True),
        text("orgao_codigo", "Código do órgão no tribunal", "CD_ORGAO"),
        *(*_SHARED, _NUMBER, _OBJECT, *_SUPPLIER, *_TENDER, *_BIDDER, *_CONTRACT, *PROVENANCE),
    ),
    key=("urn",),
    levels=("registro",),
)


def _table(name: str, description: str, key: str, *columns: Column) -> Table:
    buyer = (
        _ENTE,
        text("comprador", "Como as regras agrupam: código IBGE do município, senão `rs:` e o do órgão", required=True),
        text("codigo_ibge", "Onde fica o órgão. De quem é o gasto está em `ente_codigo`"),
        text("municipio_nome", "Nome de `codigo_ibge`"),
        _BODY_CODE,
        text("orgao_cnpj", "CNPJ do órgão, segundo o cadastro"),
    )
    return Table(name, description, (*_SHARED, *columns, *_SUPPLIER, *buyer, *PROVENANCE), (key,), ("registro", "ente"))


TENDERS = _table(
    "atlas_licitacoes",
    "Uma licitação ou contratação direta informada ao TCE-RS. Só tem fornecedor quando um venceu o todo",
    "licitacao_id", _NUMBER, _OBJECT, *_TENDER,
)  # fmt: skip
BIDDERS = _table("atlas_licitantes", "Um licitante em uma licitação informada ao TCE-RS", "urn", *_BIDDER)
CONTRACTS = _table(
    "atlas_contratos_rs",
    "Um contrato informado ao TCE-RS. Pode estar também em atlas_contratos: nunca some as duas tabelas",
    "contrato_id", _NUMBER, _OBJECT, *_CONTRACT,
)  # fmt: skip

_COPIED = [c for c in (*_SHARED, _OBJECT, *_TENDER, *_BIDDER, *_CONTRACT) if c.origin]
_MODALITIES = ", ".join(
    f"('{code}', {literal(name)}, {contest})" for code, (name, contest) in records.MODALITIES.items()
)


def _joined(columns: tuple[str, ...]) -> str:
    return " || ':' || ".join(f"p.{name}" for name in columns)


def _party(prefix: str) -> str:
    """The winner of the whole tender, else a direct purchase's supplier."""
    return f"""CASE WHEN p.NR_DOCUMENTO IS NOT NULL THEN p.{prefix}_DOCUMENTO
        WHEN p.NR_DOCUMENTO_VENCEDOR IS NOT NULL THEN p.{prefix}_DOCUMENTO_VENCEDOR
        ELSE p.{prefix}_DOCUMENTO_FORNECEDOR END"""


PROJECTIONS = (
    Projection(
        "domain_orgaos_rs",
        BODIES,
        "tce-rs",
        (records.BODY.name,),
        strings(*sorted(records.BODY.fields)),
        f"""SELECT {", ".join(f"p.{c.origin} AS {c.name}" for c in BODIES.columns if c.origin)},
            ente_codigo, evidence_uid, urn, content_hash FROM evidencias""",
    ),
    Projection(
        "domain_licitacon",
        ROWS,
        "tce-rs",
        (records.TENDER.name, records.BIDDER.name, records.CONTRACT.name, records.COMPANY.name),
        strings(
            *(*records.TENDER_KEY, *records.CONTRACT_KEY, *(str(c.origin) for c in _COPIED), "NM_PESSOA"),
            *(f"{part}_DOCUMENTO{who}" for part in ("TP", "NR") for who in ("", "_VENCEDOR", "_FORNECEDOR")),
        ),
        f"""SELECT tipo, p.CD_ORGAO AS orgao_codigo, {", ".join(f"p.{c.origin} AS {c.name}" for c in _COPIED)},
            {_joined(records.TENDER_KEY)} AS licitacao_id, year(dia) AS ano, modalidade_nome, competitiva,
            {_joined(records.CONTRACT_KEY)} || ':' || concat_ws(':', p.ANO_LICITACAO, p.CD_TIPO_MODALIDADE,
                p.NR_LICITACAO) AS contrato_id,
            coalesce(p.NR_CONTRATO, p.NR_LICITACAO) AS numero, p.NM_PESSOA AS fornecedor_nome,
            'P' || {_party("TP")} AS fornecedor_tipo, {_party("NR")} AS fornecedor_documento,
            CASE WHEN fornecedor_tipo = 'PJ' THEN {root_sql("fornecedor_documento")} END AS fornecedor_raiz,
            evidence_uid, urn, content_hash
        FROM evidencias LEFT JOIN (VALUES {_MODALITIES}) m (codigo, modalidade_nome, competitiva)
            ON codigo = p.CD_TIPO_MODALIDADE""",
    ),
)


def _attributed(kind: str, inputs: Inputs) -> "pa.Table":
    """A town hall or council that the register lacks is placed by its name, which is unique within the state."""
    hall = "regexp_extract(upper(nome), '^[PC]M DE (.+)', 1)"
    return inputs.arrow(f"""
        WITH nomeados AS (
            SELECT orgao_codigo, max(orgao_nome) AS nome FROM {ROWS.name} WHERE ano IS NOT NULL GROUP BY ALL
        ), cidades AS (
            SELECT {name_key_sql("nome")} AS chave, min(codigo_ibge) AS codigo, min(nome) AS cidade
            FROM atlas_municipios WHERE codigo_ibge LIKE '{records.STATE}%' GROUP BY ALL HAVING count(*) = 1
        ), orgaos AS (
            SELECT orgao_codigo, orgao_nome, orgao_cnpj, codigo_ibge, municipio_nome, ente_codigo FROM {BODIES.name}
            UNION ALL
            SELECT orgao_codigo, nome, NULL, codigo, cidade, codigo FROM nomeados
            ANTI JOIN {BODIES.name} USING (orgao_codigo) LEFT JOIN cidades ON chave = {name_key_sql(hall)}
        ), empresas AS (
            SELECT fornecedor_documento, max(fornecedor_nome) AS nome FROM {ROWS.name}
            WHERE tipo = '{records.COMPANY.name}' GROUP BY ALL
        )
        SELECT r.* REPLACE (coalesce(r.orgao_nome, o.orgao_nome) AS orgao_nome, e.nome AS fornecedor_nome),
            o.orgao_cnpj, o.codigo_ibge, o.municipio_nome, o.ente_codigo,
            CASE WHEN length(o.ente_codigo) = 7 THEN o.ente_codigo ELSE 'rs:' || orgao_codigo END AS comprador
        FROM {ROWS.name} r LEFT JOIN orgaos o USING (orgao_codigo) LEFT JOIN empresas e USING (fornecedor_documento)
        WHERE tipo = '{kind}' ORDER BY urn""")


DERIVATIONS = tuple(
    Derivation(
        table.name.replace("atlas", "domain"),
        table,
        "domain",
        Grain.YEAR,
        (ROWS.name,),
        partial(_attributed, kind.name),
        "1",
        (ROWS.name, BODIES.name, "atlas_municipios"),
    )
    for table, kind in ((TENDERS, records.TENDER), (BIDDERS, records.BIDDER), (CONTRACTS, records.CONTRACT))
)
