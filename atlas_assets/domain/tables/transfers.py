"""TransfereGov: instruments, recipients and payments as listed, and `atlas_transferencias`, which joins them."""

from typing import TYPE_CHECKING

from atlas_assets.domain import bodies
from atlas_assets.domain.columns import bare_sql, day, ente, money, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Table

if TYPE_CHECKING:
    import pyarrow as pa

_INSTRUMENT_COLUMNS = (
    Column("tipo", "VARCHAR", "Módulo que o lista", True, values=("especial", "fundo-a-fundo", "convenio")),
    Column("codigo", "VARCHAR", "Id do plano, ou número do convênio", True, level="transferencia"),
    Column("ano", "INTEGER", "Ano do plano, ou da assinatura", unit="year", level="ano"),
    text("situacao", "Situação"),
    text("objeto", "O que financia"),
    text("concedente", "Ministério ou órgão que transfere"),
    text("emenda", "Número da emenda parlamentar de origem, quando conhecida"),
    text("parlamentar", "Autor dessa emenda"),
    day("data_assinatura", "Assinatura, ou aceite de transferência especial. Falta em convênio não assinado"),
    day("data_vigencia_inicio", "Primeiro dia de vigência"),
    day("data_vigencia_fim", "Último dia de vigência"),
    money("valor_repasse", "O que a União deve transferir. É previsto, não pago"),
    money("valor_global", "Com a contrapartida do recebedor"),
    money("valor_voluntario", "Parte de um plano fundo a fundo declarada voluntária"),
    money("valor_empenhado", "Empenhado, sem minutas; nulo é desconhecido"),
    money(
        "valor_liberado", "Desembolsado; em transferência especial, os documentos hábeis emitidos. Nulo é desconhecido"
    ),
    *PROVENANCE,
)
_SEAT = text("codigo_ibge", "Onde fica o recebedor. De quem é o dinheiro está em `ente_codigo`")
_GOVERNMENT = ente("ente_codigo", "Ente que recebe; nulo se não é um ente, ou se é desconhecido", False)

INSTRUMENTS = Table(
    "atlas_transferencias_instrumentos",
    "Um plano de ação ou convênio, como o Transferegov o lista",
    (*_INSTRUMENT_COLUMNS, text("recebedor", "A sua linha em atlas_transferencias_recebedores, por `chave`")),
    key=("tipo", "codigo"),
    levels=("transferencia", "ano"),
)
RECIPIENTS = Table(
    bodies.RECIPIENTS,
    "Um registro que diz quem recebe: beneficiário, executor, plano fundo a fundo ou proposta",
    (
        Column("chave", "VARCHAR", "Tipo de registro, e o id pelo qual é achado", True, level="recebedor"),
        text("cnpj", "CNPJ do recebedor"),
        text("nome", "Nome"),
        text("natureza_juridica", "Natureza jurídica do proponente", "NATUREZA_JURIDICA"),
        text("modalidade", "CONVENIO, CONTRATO DE REPASSE etc.", "MODALIDADE"),
        text("objeto", "O que a proposta ou o executor deve fazer"),
        text("concedente", "Ministério a que a proposta se dirige", "DESC_ORGAO_SUP"),
        _SEAT,
        _GOVERNMENT,
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("recebedor", "ente"),
)
FUNDING = Table(
    "atlas_transferencias_recursos",
    "Um empenho ou documento hábil de transferência especial, ou uma emenda que financia uma proposta",
    (
        Column("tipo", "VARCHAR", "De qual dos três vem", True, values=("empenho", "documento-habil", "emenda")),
        Column("codigo", "VARCHAR", "Id do registro, ou número da emenda", level="recurso"),
        text("pai", "Plano de um empenho, empenho de um documento, ou proposta de uma emenda"),
        Column("minuta", "BOOLEAN", "Verdadeiro em minuta, que não se soma ao resto", True),
        Column("a_municipio", "BOOLEAN", "Se o empenho é classificado como transferência a município"),
        text("parlamentar", "Autor da emenda", "NOME_PARLAMENTAR"),
        day("data", "Emissão"),
        money("valor", "Valor"),
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("recurso",),
)
TRANSFERS = Table(
    "atlas_transferencias",
    "Uma transferência federal (especial, fundo a fundo ou convênio), com quem a recebe",
    (
        *_INSTRUMENT_COLUMNS,
        text("modalidade", "Forma jurídica de um convênio: CONVENIO, CONTRATO DE REPASSE etc.", "MODALIDADE"),
        text("recebedor_cnpj", "CNPJ do recebedor"),
        text("recebedor_nome", "Nome do recebedor"),
        _SEAT,
        _GOVERNMENT,
        Column("evidence_uids", "VARCHAR[]", "Registros do Transferegov que compõem a linha", True, digest=True),
    ),
    key=("tipo", "codigo"),
    levels=("transferencia", "ente", "ano"),
)

_CITED = "evidence_uid, urn, content_hash"


def _day(field: str) -> str:
    return f"strptime(p.{field}, '%d/%m/%Y')::DATE::VARCHAR"


PROJECTIONS = (
    Projection(
        "domain_transferencias_instrumentos",
        INSTRUMENTS,
        "transferegov",
        ("plano-especial", "plano-fundo-a-fundo", "convenio"),
        strings(
            """id_plano_acao ano_plano_acao situacao_plano_acao nome_objeto data_aceite_plano_acao id_beneficiario
            numero_emenda_parlamentar_plano_acao nome_parlamentar_emenda_plano_acao valor_custeio_plano_acao
            valor_investimento_plano_acao objetivos_plano_acao nome_orgao_repassador_plano_acao
            data_inicio_vigencia_plano_acao data_fim_vigencia_plano_acao valor_total_repasse_plano_acao
            valor_total_plano_acao valor_repasse_voluntario_plano_acao NR_CONVENIO ID_PROPOSTA SIT_CONVENIO
            DIA_ASSIN_CONV IND_ASSINADO DIA_INIC_VIGENC_CONV DIA_FIM_VIGENC_CONV VL_REPASSE_CONV VL_GLOBAL_CONV
            VL_EMPENHADO_CONV VL_DESEMBOLSADO_CONV"""
        ),
        f"""SELECT 'especial' AS tipo, p.id_plano_acao AS codigo, year(dia) AS ano, p.situacao_plano_acao AS situacao,
            p.nome_objeto AS objeto, p.numero_emenda_parlamentar_plano_acao AS emenda,
            p.nome_parlamentar_emenda_plano_acao AS parlamentar, p.data_aceite_plano_acao AS data_assinatura,
            list_sum([p.valor_custeio_plano_acao, p.valor_investimento_plano_acao]::DECIMAL(24, 4)[])::VARCHAR
                AS valor_repasse, 'beneficiario:' || p.id_beneficiario AS recebedor, {_CITED}
        FROM evidencias e WHERE e.tipo = 'plano-especial'
        UNION ALL BY NAME
        SELECT 'fundo-a-fundo' AS tipo, p.id_plano_acao AS codigo, year(dia) AS ano, p.situacao_plano_acao AS situacao,
            p.objetivos_plano_acao AS objeto, p.nome_orgao_repassador_plano_acao AS concedente,
            p.data_inicio_vigencia_plano_acao AS data_vigencia_inicio,
            p.data_fim_vigencia_plano_acao AS data_vigencia_fim, p.valor_total_repasse_plano_acao AS valor_repasse,
            p.valor_total_plano_acao AS valor_global, p.valor_repasse_voluntario_plano_acao AS valor_voluntario,
            'plano-fundo-a-fundo:' || p.id_plano_acao AS recebedor, {_CITED}
        FROM evidencias e WHERE e.tipo = 'plano-fundo-a-fundo'
        UNION ALL BY NAME
        SELECT 'convenio' AS tipo, p.NR_CONVENIO AS codigo, p.SIT_CONVENIO AS situacao,
            CASE WHEN p.IND_ASSINADO IS DISTINCT FROM 'NÃO' THEN {_day("DIA_ASSIN_CONV")} END AS data_assinatura,
            year(data_assinatura::DATE) AS ano, {_day("DIA_INIC_VIGENC_CONV")} AS data_vigencia_inicio,
            {_day("DIA_FIM_VIGENC_CONV")} AS data_vigencia_fim, p.VL_REPASSE_CONV AS valor_repasse,
            p.VL_GLOBAL_CONV AS valor_global, p.VL_EMPENHADO_CONV AS valor_empenhado,
            p.VL_DESEMBOLSADO_CONV AS valor_liberado, 'proposta:' || p.ID_PROPOSTA AS recebedor, {_CITED}
        FROM evidencias e WHERE e.tipo = 'convenio'""",
    ),
    Projection(
        "domain_transferencias_recebedores",
        RECIPIENTS,
        "transferegov",
        ("beneficiario", "executor", "plano-fundo-a-fundo", "proposta"),
        strings(
            """id_beneficiario cnpj_beneficiario nome_beneficiario id_plano_acao cnpj_executor nome_executor
            objeto_executor cnpj_ente_recebedor_plano_acao nome_ente_recebedor_plano_acao
            codigo_ibge_municipio_ente_recebedor_plano_acao ID_PROPOSTA IDENTIF_PROPONENTE NM_PROPONENTE
            NATUREZA_JURIDICA MODALIDADE OBJETO_PROPOSTA DESC_ORGAO_SUP COD_MUNIC_IBGE"""
        ),
        f"""SELECT tipo || ':' || coalesce(p.id_beneficiario, p.id_plano_acao, p.ID_PROPOSTA) AS chave,
            coalesce(p.cnpj_beneficiario, p.cnpj_executor, p.cnpj_ente_recebedor_plano_acao, p.IDENTIF_PROPONENTE)
                AS documento, {bare_sql("documento")} AS cnpj,
            coalesce(p.nome_beneficiario, p.nome_executor, p.nome_ente_recebedor_plano_acao, p.NM_PROPONENTE) AS nome,
            p.NATUREZA_JURIDICA AS natureza_juridica, p.MODALIDADE AS modalidade, p.DESC_ORGAO_SUP AS concedente,
            coalesce(p.objeto_executor, p.OBJETO_PROPOSTA) AS objeto, ente_codigo,
            coalesce(p.codigo_ibge_municipio_ente_recebedor_plano_acao, p.COD_MUNIC_IBGE) AS codigo_ibge, {_CITED}
        FROM evidencias""",
    ),
    Projection(
        "domain_transferencias_recursos",
        FUNDING,
        "transferegov",
        ("empenho", "documento-habil", "emenda"),
        strings(
            """id_dh id_empenho id_plano_acao numero_empenho numero_documento_habil descricao_situacao_empenho
            descricao_situacao_dh modalidade_despesa_empenho data_emissao_empenho data_emissao_dh valor_empenho
            valor_dh NR_EMENDA ID_PROPOSTA NOME_PARLAMENTAR VALOR_REPASSE_PROPOSTA_EMENDA"""
        ),
        f"""SELECT tipo, coalesce(p.id_dh, p.id_empenho, p.NR_EMENDA) AS codigo,
            coalesce(p.id_plano_acao, p.id_empenho, p.ID_PROPOSTA) AS pai,
            tipo <> 'emenda' AND (coalesce(p.numero_empenho, p.numero_documento_habil) IS NULL
                OR coalesce(p.descricao_situacao_empenho, p.descricao_situacao_dh, '') ILIKE 'minuta%') AS minuta,
            p.modalidade_despesa_empenho = '40' AS a_municipio, p.NOME_PARLAMENTAR AS parlamentar,
            coalesce(p.data_emissao_empenho, p.data_emissao_dh) AS data,
            coalesce(p.valor_empenho, p.valor_dh, p.VALOR_REPASSE_PROPOSTA_EMENDA) AS valor, {_CITED}
        FROM evidencias""",
    ),
)


def _joined(names: str) -> str:
    return f"nullif(array_to_string(list_sort(list_distinct(list({names}))), '; '), '')"


def _transfers(inputs: Inputs) -> "pa.Table":
    """With no beneficiary record, a plan committed as a transfer to a municipality is its sole executor's."""
    return inputs.arrow(f"""
        WITH recebedores AS (
            SELECT r.* REPLACE (CASE WHEN chave LIKE 'proposta:%' THEN r.ente_codigo
                ELSE coalesce(orgaos.ente_codigo, r.ente_codigo) END AS ente_codigo)
            FROM {RECIPIENTS.name} r LEFT JOIN ({bodies.bodies_sql()}) orgaos ON raiz = left(cnpj, 8)
        ), executores AS (
            SELECT chave, {_joined("objeto")} AS objeto, list(evidence_uid) AS uids, CASE WHEN count(ente_codigo)
                = count(*) AND count(DISTINCT ente_codigo) = 1 THEN min(ente_codigo) END AS ente_codigo
            FROM recebedores WHERE chave LIKE 'executor:%' GROUP BY ALL
        ), documentos AS (
            SELECT pai AS codigo, sum(valor) AS liberado, list(evidence_uid) AS uids FROM {FUNDING.name}
            WHERE tipo = 'documento-habil' AND NOT minuta GROUP BY ALL
        ), empenhos AS (
            SELECT pai, sum(valor) AS empenhado, sum(liberado) AS liberado, bool_and(a_municipio) AS a_municipio,
                flatten(list(list_concat([evidence_uid], uids))) AS uids
            FROM {FUNDING.name} LEFT JOIN documentos USING (codigo) WHERE tipo = 'empenho' AND NOT minuta GROUP BY ALL
        ), emendas AS (
            SELECT 'proposta:' || pai AS chave, {_joined("codigo")} AS emenda, {_joined("parlamentar")} AS parlamentar,
                list(evidence_uid) AS uids
            FROM {FUNDING.name} WHERE tipo = 'emenda' AND codigo IS NOT NULL GROUP BY ALL
        )
        SELECT * REPLACE (coalesce(codigo_ibge, CASE WHEN length(ente_codigo) = 7 THEN ente_codigo END) AS codigo_ibge)
        FROM (
            SELECT i.* REPLACE (
                    coalesce(i.objeto, r.objeto, x.objeto) AS objeto,
                    coalesce(i.concedente, r.concedente) AS concedente,
                    coalesce(i.emenda, m.emenda) AS emenda, coalesce(i.parlamentar, m.parlamentar) AS parlamentar,
                    coalesce(valor_empenhado, empenhado) AS valor_empenhado,
                    coalesce(valor_liberado, liberado) AS valor_liberado),
                r.modalidade, r.cnpj AS recebedor_cnpj, r.nome AS recebedor_nome, r.codigo_ibge,
                CASE WHEN r.chave IS NOT NULL THEN r.ente_codigo
                    WHEN a_municipio AND length(x.ente_codigo) = 7 THEN x.ente_codigo END AS ente_codigo,
                list_sort(list_distinct(list_concat([i.evidence_uid, r.evidence_uid], x.uids, e.uids, m.uids)))
                    AS evidence_uids
            FROM {INSTRUMENTS.name} i LEFT JOIN recebedores r ON r.chave = i.recebedor
            LEFT JOIN emendas m ON m.chave = i.recebedor
            LEFT JOIN executores x ON x.chave = CASE i.tipo WHEN 'especial' THEN 'executor:' || i.codigo END
            LEFT JOIN empenhos e ON e.pai = CASE i.tipo WHEN 'especial' THEN i.codigo END
        ) ORDER BY urn""")


JOINED = Derivation(
    "domain_transferencias",
    TRANSFERS,
    "domain",
    Grain.NONE,
    (INSTRUMENTS.name,),
    _transfers,
    "1",
    also_reads=(RECIPIENTS.name, FUNDING.name, bodies.ENTES),
)
