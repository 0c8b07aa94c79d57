"""ObrasGov's investment projects: each listing as the source gives it, and `atlas_obras`, which joins them."""

from typing import TYPE_CHECKING

from atlas_assets.domain.bodies import BUYERS, ENTES, RECIPIENTS, bodies_sql
from atlas_assets.domain.columns import day, ente, money, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Table

if TYPE_CHECKING:
    import pyarrow as pa

_ID = Column("id_projeto", "VARCHAR", "Identificador no ObrasGov", True, origin="id_projeto_investimento", level="obra")
_PERCENT = Column(
    "percentual_executado",
    "DECIMAL(18,4)",
    "Execução física; nulo é desconhecido, não zero",
    unit="%",
    origin="percentual_execucao_fisica",
)
_PROJECT_COLUMNS = (
    _ID,
    Column("ano", "INTEGER", "Ano do cadastro", True, unit="year", origin="dt_cadastro", level="ano"),
    text("nome", "Nome", "desc_nome"),
    text("situacao", "Cadastrada, Em execução, Concluída, Paralisada, Cancelada ou Inacabada", "situacao"),
    text("natureza", "Obra, Projeto, Estudo etc.: nem todo projeto é obra", "natureza_intervencao"),
    text("uf", "UF principal", "uf_principal"),
    day("data_inicio_prevista", "Início previsto", "dt_inicial_prevista"),
    day("data_fim_prevista", "Fim previsto", "dt_final_prevista"),
    day("data_fim_efetiva", "Fim efetivo; falta na maioria das obras concluídas", "dt_final_efetiva"),
    money(
        "valor_previsto",
        "Investimento previsto, de todas as origens. 0,01 só preenche o campo",
        "investimentos_previstos",
    ),
    text("responsavel", "Tomador dos recursos, senão o executor", "tomadores, executores"),
    Column("responsavel_cnpjs", "VARCHAR[]", "CNPJs de `responsavel`", origin="tomadores, executores"),
    day("visto_em", "Data da primeira leitura com esta versão"),
    *PROVENANCE,
)

PROJECTS = Table(
    "atlas_obras_projetos", "Um projeto, como o ObrasGov o lista", _PROJECT_COLUMNS, ("id_projeto",), ("obra", "ano")
)
LOCATIONS = Table(
    "atlas_obras_locais",
    "Um local em que fica um projeto",
    (_ID, ente(description="Município; nulo se o ObrasGov não informa", required=False), *PROVENANCE),
    key=("urn",),
    levels=("obra", "ente"),
)
EXECUTION = Table(
    "atlas_obras_execucoes",
    "Um informe de execução física, ou um empenho, de um projeto",
    (
        _ID,
        Column("tipo", "VARCHAR", "De qual dos dois vem", True, values=("execucao-fisica", "empenho")),
        day("data", "Última atualização do informe, ou emissão do empenho"),
        _PERCENT,
        text("numero_empenho", "Número do empenho; nulo em minuta", "nr_empenho"),
        text("situacao_empenho", "ENVIADO, PENDENTE ou EM ALTERAÇÃO", "nome_situacao_minuta"),
        money("valor_empenhado", "Empenhado", "valor_empenho"),
        money("valor_pago", "Pago no ano do empenho; nulo é desconhecido, não zero", "pago"),
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("obra",),
)
LOADS = Table(
    "atlas_obras_cargas",
    "A carga do ObrasGov de que um lugar foi lido por último",
    (
        Column("escopo", "VARCHAR", "Código de município, UF ou `geral`", True, level="escopo"),
        day("data_carga", "Data da carga do ObrasGov", "data_ultima_atualizacao"),
        *PROVENANCE,
    ),
    key=("escopo",),
    levels=("escopo",),
)
WORKS = Table(
    "atlas_obras",
    "Um projeto federal de investimento: onde fica, de quem é e quanto avançou",
    (
        *_PROJECT_COLUMNS,
        text("codigo_ibge", "Onde fica, se em um só município. De quem é está em `ente_codigo`"),
        Column("municipios", "VARCHAR[]", "Todos os municípios em que fica. O valor não é repartido entre eles"),
        ente("ente_codigo", "Ente de `responsavel_cnpjs`; nulo se eles não indicam um só", False),
        text("grupo", "Como as regras resumem: `ente_codigo`, senão a UF principal, senão `BR`", required=True),
        _PERCENT,
        money("valor_empenhado", "Soma dos empenhos emitidos; nulo se nenhum é conhecido"),
        Column("evidence_uids", "VARCHAR[]", "Registros do ObrasGov que compõem a linha", True, digest=True),
    ),
    key=("id_projeto",),
    levels=("obra", "ente", "ano"),
)

_COMMON = "p.id_projeto_investimento AS id_projeto, evidence_uid, urn, content_hash"


def _cnpjs(role: str) -> str:
    """The field may also hold a short SIAFI code."""
    return f"[n FOR n IN [translate(b.cnpj_{role}, './-', '') FOR b IN p.{role}es] IF length(n) = 14]"


PROJECTIONS = (
    Projection(
        "domain_obras_projetos",
        PROJECTS,
        "obrasgov",
        ("projeto",),
        {
            **strings(
                """id_projeto_investimento desc_nome situacao natureza_intervencao uf_principal dt_inicial_prevista
                dt_final_prevista dt_final_efetiva"""
            ),
            "investimentos_previstos": [strings("vl_investimento_previsto")],
            "tomadores": [strings("organizacao_tomador cnpj_tomador")],
            "executores": [strings("organizacao_executor cnpj_executor")],
        },
        f"""SELECT {_COMMON}, year(dia) AS ano, p.desc_nome AS nome, p.situacao, p.natureza_intervencao AS natureza,
            p.uf_principal AS uf, p.dt_inicial_prevista AS data_inicio_prevista, visto_em,
            p.dt_final_prevista AS data_fim_prevista, p.dt_final_efetiva AS data_fim_efetiva,
            list_sum([i.vl_investimento_previsto::DECIMAL(24, 4) FOR i IN p.investimentos_previstos]) AS valor_previsto,
            nullif(array_to_string(CASE WHEN len(p.tomadores) > 0 THEN [b.organizacao_tomador FOR b IN p.tomadores]
                ELSE [b.organizacao_executor FOR b IN p.executores] END, '; '), '') AS responsavel,
            CASE WHEN len(p.tomadores) > 0 THEN {_cnpjs("tomador")} ELSE {_cnpjs("executor")} END AS responsavel_cnpjs
        FROM evidencias""",
    ),
    Projection(
        "domain_obras_locais",
        LOCATIONS,
        "obrasgov",
        ("geometria",),
        strings("id_projeto_investimento"),
        f"SELECT {_COMMON}, ente_codigo AS codigo_ibge FROM evidencias",
    ),
    Projection(
        "domain_obras_execucoes",
        EXECUTION,
        "obrasgov",
        ("execucao-fisica", "empenho"),
        strings(
            """id_projeto_investimento dt_atualizacao_execucao dt_cadastro_execucao data_emissao nr_empenho
            percentual_execucao_fisica nome_situacao_minuta valor_empenho pago"""
        ),
        f"""SELECT {_COMMON}, tipo, coalesce(p.dt_atualizacao_execucao, p.dt_cadastro_execucao, p.data_emissao) AS data,
            p.percentual_execucao_fisica AS percentual_executado, p.nr_empenho AS numero_empenho,
            p.nome_situacao_minuta AS situacao_empenho, p.valor_empenho AS valor_empenhado, p.pago AS valor_pago
        FROM evidencias""",
    ),
    Projection(
        "domain_obras_cargas",
        LOADS,
        "obrasgov",
        ("carga",),
        strings("data_ultima_atualizacao"),
        """SELECT split_part(urn, ':', -1) AS escopo, left(p.data_ultima_atualizacao, 10) AS data_carga,
            evidence_uid, urn, content_hash FROM evidencias""",
    ),
)


def _works(inputs: Inputs) -> "pa.Table":
    return inputs.arrow(f"""
        WITH locais AS (
            SELECT id_projeto, list_sort(list_distinct(list(codigo_ibge))) AS municipios, list(evidence_uid) AS uids
            FROM {LOCATIONS.name} GROUP BY ALL
        ), fisica AS (
            SELECT id_projeto, percentual_executado, [evidence_uid] AS uids FROM {EXECUTION.name}
            WHERE tipo = 'execucao-fisica'
            QUALIFY row_number() OVER (PARTITION BY id_projeto ORDER BY data DESC, length(urn) DESC, urn DESC) = 1
        ), empenhos AS (
            SELECT id_projeto, sum(valor_empenhado) AS valor_empenhado, list(evidence_uid) AS uids FROM {EXECUTION.name}
            WHERE numero_empenho IS NOT NULL AND situacao_empenho IS DISTINCT FROM 'PENDENTE' GROUP BY ALL
        ), donos AS (
            SELECT id_projeto, min(ente_codigo) AS ente_codigo
            FROM (SELECT id_projeto, left(unnest(responsavel_cnpjs), 8) AS raiz FROM {PROJECTS.name})
            LEFT JOIN ({bodies_sql(*BUYERS)}) USING (raiz)
            GROUP BY ALL HAVING count(ente_codigo) = count(*) AND count(DISTINCT ente_codigo) = 1
        )
        SELECT projetos.*, municipios, CASE WHEN len(municipios) = 1 THEN municipios[1] END AS codigo_ibge,
            ente_codigo, coalesce(ente_codigo, uf, 'BR') AS grupo, percentual_executado, valor_empenhado,
            list_sort(list_concat([evidence_uid], locais.uids, fisica.uids, empenhos.uids)) AS evidence_uids
        FROM {PROJECTS.name} projetos LEFT JOIN locais USING (id_projeto) LEFT JOIN fisica USING (id_projeto)
        LEFT JOIN empenhos USING (id_projeto) LEFT JOIN donos USING (id_projeto) ORDER BY id_projeto""")


JOINED = Derivation(
    "domain_obras",
    WORKS,
    "domain",
    Grain.NONE,
    (PROJECTS.name,),
    _works,
    "1",
    also_reads=(LOCATIONS.name, EXECUTION.name, ENTES, RECIPIENTS, *BUYERS),
)
