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

_BODY_CODE = Column("orgao_codigo", "VARCHAR", "The court's code for the body", True, origin="CD_ORGAO", level="orgao")
_ENTE = ente(
    "ente_codigo", "The town or state whose body it is; null for a consortium, or a body that no list places", False
)
BODIES = Table(
    "atlas_orgaos_rs",
    "One body in TCE-RS's register. One that has left it stays, with `ausente_desde`",
    (
        _BODY_CODE,
        text("orgao_nome", "Its name", "NOME_ORGAO"),
        text("orgao_cnpj", "Its CNPJ", "CNPJ"),
        text("esfera", "MUNICIPAL or ESTADUAL", "ESFERA"),
        text("setor", "EXECUTIVO, LEGISLATIVO, AUTARQUIA, CONSÓRCIO ADMINISTRATIVO, and so on", "SETOR_GOVERNAMENTAL"),
        text("codigo_ibge", "Where it sits. For whose it is, use `ente_codigo`", "CD_MUNICIPIO_IBGE"),
        text("municipio_nome", "The name of `codigo_ibge`", "NOME_MUNICIPIO"),
        _ENTE,
        *PROVENANCE,
    ),
    key=("orgao_codigo",),
    levels=("orgao", "ente"),
    shows="absent",
)

_SUPPLIER = (
    text("fornecedor_tipo", "PJ company, PF person, PE foreign", "TP_DOCUMENTO"),
    text("fornecedor_documento", "The CNPJ, or a masked CPF", "NR_DOCUMENTO"),
    text("fornecedor_raiz", "The CNPJ's root, which head office and branches share", "NR_DOCUMENTO"),
    Column("fornecedor_nome", "VARCHAR", "A company's name, from the ZIP's pessoas.csv", sensitive=True),
)
_SHARED = (
    text("licitacao_id", "The tender: body, year, modality and number, joined by `:`"),
    Column("ano", "INTEGER", "The year in the record's own number", unit="year"),
    text("modalidade", "PRE pregão, PRD dispensa, PRI inexigibilidade, and so on", "CD_TIPO_MODALIDADE"),
    text("modalidade_nome", "The name of `modalidade`; null for a code that Atlas does not know"),
    text("orgao_nome", "The body's name", "NM_ORGAO"),
)
_NUMBER = text("numero", "Its number, which restarts each year", "NR_LICITACAO, NR_CONTRATO")
_OBJECT = text("objeto", "What is bought", "DS_OBJETO")
_TENDER = (
    Column("competitiva", "BOOLEAN", "Whether the modality is a contest; null for an unknown one"),
    text("fase", "The current phase: PUB published, ADH awarded, and so on", "CD_TIPO_FASE_ATUAL"),
    day("data_abertura", "Opening", "DT_ABERTURA"),
    day("data_homologacao", "Approval of the award", "DT_HOMOLOGACAO"),
    money("valor_estimado", "The estimate. In a price registration it may be a unit price", "VL_LICITACAO"),
    money("valor_homologado", "The award. It is often null, which is not zero", "VL_HOMOLOGADO"),
)
_BIDDER = (text("habilitacao", "The result of qualification, seldom filled", "TP_RESULTADO_HABILITACAO"),)
_CONTRACT = (
    text("contrato_id", "The contract: body, year, instrument and number, then its tender's"),
    money("valor_global", "The contract's value. It is not an amount paid", "VL_CONTRATO"),
    day("data_assinatura", "Signature", "DT_ASSINATURA"),
    day("data_vigencia_inicio", "First day in force", "DT_INICIO_VIGENCIA"),
    day("data_vigencia_fim", "Last day in force", "DT_FINAL_VIGENCIA"),
)
ROWS = Table(
    "atlas_licitacon",
    "One LicitaCon row before it is attributed to a government. atlas_licitacoes, atlas_licitantes and "
    "atlas_contratos_rs are the tables to query",
    (
        text("tipo", "licitacao, licitante, contrato or empresa", required=True),
        text("orgao_codigo", "The court's code for the body", "CD_ORGAO"),
        *(*_SHARED, _NUMBER, _OBJECT, *_SUPPLIER, *_TENDER, *_BIDDER, *_CONTRACT, *PROVENANCE),
    ),
    key=("urn",),
    levels=("registro",),
)


def _table(name: str, description: str, key: str, *columns: Column) -> Table:
    buyer = (
        _ENTE,
        text("comprador", "What rules group by: a town's IBGE code, else `rs:` and the body's code", required=True),
        text("codigo_ibge", "Where the body sits. For whose spending it is, use `ente_codigo`"),
        text("municipio_nome", "The name of `codigo_ibge`"),
        _BODY_CODE,
        text("orgao_cnpj", "The body's CNPJ, from the register"),
    )
    return Table(name, description, (*_SHARED, *columns, *_SUPPLIER, *buyer, *PROVENANCE), (key,), ("registro", "ente"))


TENDERS = _table(
    "atlas_licitacoes",
    "One tender or direct purchase reported to TCE-RS. It has a supplier only when one won the whole of it",
    "licitacao_id", _NUMBER, _OBJECT, *_TENDER,
)  # fmt: skip
BIDDERS = _table("atlas_licitantes", "One bidder in one tender reported to TCE-RS", "urn", *_BIDDER)
CONTRACTS = _table(
    "atlas_contratos_rs",
    "One contract reported to TCE-RS. It may be in atlas_contratos too, so never add the two tables",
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
