"""ObrasGov's investment projects: each listing as the source gives it, and `atlas_obras`, which joins them."""

from typing import TYPE_CHECKING

from atlas_assets.domain.bodies import BUYERS, ENTES, RECIPIENTS, bodies_sql
from atlas_assets.domain.columns import day, ente, money, strings, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.metadata.model import PROVENANCE, Column, Derivation, Grain, Projection, Table

if TYPE_CHECKING:
    import pyarrow as pa

_ID = Column("id_projeto", "VARCHAR", "ObrasGov's identifier", True, origin="id_projeto_investimento", level="obra")
_PERCENT = Column(
    "percentual_executado",
    "DECIMAL(18,4)",
    "Physical execution; null is unknown, not zero",
    unit="%",
    origin="percentual_execucao_fisica",
)
_PROJECT_COLUMNS = (
    _ID,
    Column("ano", "INTEGER", "The year of registration", True, unit="year", origin="dt_cadastro", level="ano"),
    text("nome", "Its name", "desc_nome"),
    text("situacao", "Cadastrada, Em execução, Concluída, Paralisada, Cancelada or Inacabada", "situacao"),
    text("natureza", "Obra, Projeto, Estudo and so on: not every project is a work", "natureza_intervencao"),
    text("uf", "Its main state", "uf_principal"),
    day("data_inicio_prevista", "Planned start", "dt_inicial_prevista"),
    day("data_fim_prevista", "Planned end", "dt_final_prevista"),
    day("data_fim_efetiva", "Actual end; most finished works have none", "dt_final_efetiva"),
    money("valor_previsto", "Planned investment from all origins. 0.01 is a filler", "investimentos_previstos"),
    text("responsavel", "Who takes the money, else who executes", "tomadores, executores"),
    Column("responsavel_cnpjs", "VARCHAR[]", "The CNPJs of `responsavel`", origin="tomadores, executores"),
    day("visto_em", "The date of the first reading that had this version"),
    *PROVENANCE,
)

PROJECTS = Table(
    "atlas_obras_projetos", "One project as ObrasGov lists it", _PROJECT_COLUMNS, ("id_projeto",), ("obra", "ano")
)
LOCATIONS = Table(
    "atlas_obras_locais",
    "One place where a project lies",
    (_ID, ente(description="The municipality; null when ObrasGov gives none", required=False), *PROVENANCE),
    key=("urn",),
    levels=("obra", "ente"),
)
EXECUTION = Table(
    "atlas_obras_execucoes",
    "One report of physical progress, or one budget commitment, of a project",
    (
        _ID,
        Column("tipo", "VARCHAR", "Which of the two", True, values=("execucao-fisica", "empenho")),
        day("data", "The report's last update, or the commitment's issue"),
        _PERCENT,
        text("numero_empenho", "The commitment's number; null in a draft", "nr_empenho"),
        text("situacao_empenho", "ENVIADO, PENDENTE or EM ALTERAÇÃO", "nome_situacao_minuta"),
        money("valor_empenhado", "Committed", "valor_empenho"),
        money("valor_pago", "Paid in the commitment's year; null is unknown, not zero", "pago"),
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("obra",),
)
LOADS = Table(
    "atlas_obras_cargas",
    "The load of ObrasGov that one place was last read from",
    (
        Column("escopo", "VARCHAR", "A municipality's code, a state, or `geral`", True, level="escopo"),
        day("data_carga", "When ObrasGov was loaded", "data_ultima_atualizacao"),
        *PROVENANCE,
    ),
    key=("escopo",),
    levels=("escopo",),
)
WORKS = Table(
    "atlas_obras",
    "One federal investment project, with where it lies, whose it is and how far it has come",
    (
        *_PROJECT_COLUMNS,
        text("codigo_ibge", "Where it lies, when that is one municipality. For whose it is, use `ente_codigo`"),
        Column("municipios", "VARCHAR[]", "Every municipality where it lies. Its value is not split among them"),
        ente("ente_codigo", "The government behind `responsavel_cnpjs`; null when they do not show one", False),
        text("grupo", "What rules summarise by: `ente_codigo`, else the main state, else `BR`", required=True),
        _PERCENT,
        money("valor_empenhado", "The sum of its issued commitments; null when none is known"),
        Column("evidence_uids", "VARCHAR[]", "Every ObrasGov record that the row is made from", True, digest=True),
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
