"""The SQL of what the index holds: each stored record, and a summary of each ente."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Table
from atlas_assets.rules.facts import SET_SUMMARY_SQL
from atlas_assets.rules.model import State

INLINE_MEMBERS = 25
FINDINGS_A_RULE, PERIODS_A_RULE = 10, 40
SEVERITY_SQL = f"list_position([{', '.join(literal(state.value) for state in State)}], estado)"
MEMBER_SQL = "{'evidence_uid': evidence_uid, 'urn': urn, 'content_hash': content_hash}"
SPENDING_SQL = "receita IS NOT TRUE"
BUYER_ROOT_SQL, RECIPIENT_ROOT_SQL = "left(orgao_cnpj, 8)", "left(recebedor_cnpj, 8)"
# The keys by which pages ask for a few rows of a large table.
SLICED: Mapping[str, tuple[str, ...]] = {
    "atlas_contratos": ("ente_codigo", "fornecedor_raiz", "comprador", BUYER_ROOT_SQL),
    "atlas_contratacoes": ("ente_codigo", "comprador"),
    "atlas_contratos_rs": ("ente_codigo", "fornecedor_raiz"),
    "atlas_despesas": ("ente_codigo", "fornecedor_raiz"),
    "atlas_obras": ("ente_codigo",),
    "atlas_transferencias": ("ente_codigo", RECIPIENT_ROOT_SQL),
    "atlas_sancoes": ("cnpj_raiz",),
    "atlas_entity_aliases": ("entity_id",),
    "atlas_comparison_runs": ("codigo_ibge", "fornecedor_raiz"),
}


class Summary(NamedTuple):
    """The first column of `sql` is a key. Its rows come only from those of each table whose `by` equals that key.

    With no `by`, it is made anew whenever a table that it reads changes.
    """

    sql: str
    by: Mapping[str, str]


def utc(column: str) -> str:
    return f"strftime({column}, '%Y-%m-%dT%H:%M:%SZ')"


def declared(table: Table, scan: str) -> str:
    """Stored rows. A column declared since they were written reads as null."""
    return f"FROM ({table.empty()} UNION ALL BY NAME FROM {scan})"


def records(table: Table, scan: str) -> str:
    columns = (f'{utc(c.name) if c.type == "TIMESTAMP" else c.name} AS "{c.name}"' for c in table.columns)
    return f"SELECT {', '.join(columns)} {declared(table, scan)}"


def retired(scan: str) -> str:
    return f"SELECT chave, {utc('ausente_desde::TIMESTAMP')} AS ausente_desde FROM {scan}"


def set_shapes(scan: str) -> str:
    """The tables and columns by which one file's comparisons cite many inputs at once."""
    return f"""SELECT 'formas' AS chave, list(DISTINCT [conjunto ->> 'tabela'] || json_keys(conjunto, 'filtro')) formas
        FROM (SELECT unnest(json_extract(manifesto::VARCHAR, '$.conjuntos[*]')) AS conjunto FROM {scan})"""


def input_sets(table: str, columns: Sequence[str]) -> Summary:
    """Each group's hash, as a manifest pins it, with its first members. Its key is its values, joined by `|`."""
    names = ", ".join(f'"{column}"' for column in columns)
    key = f"concat_ws('|', {names})"
    # `min_by` would reserve 40 KB for each group, however small.
    sql = f"""SELECT chave, {{'sha256': sha256, 'membros': membros}} AS linhas FROM (
        SELECT {key}, {SET_SUMMARY_SQL}, list_sort(list({MEMBER_SQL}) FILTER (ordem <= {INLINE_MEMBERS}))
        FROM (SELECT *, row_number() OVER (PARTITION BY {names} ORDER BY evidence_uid) AS ordem FROM {table})
        GROUP BY {names}) grupos (chave, registros, sha256, membros)"""
    return Summary(sql, {table: key})


def ente_column(table: Table) -> str | None:
    """Whose record it is, in preference to where it sits."""
    return next((name for name in ("ente_codigo", "codigo_ibge") if name in table.names), None)


def row_count(table: Table, column: str) -> Summary:
    sql = f"SELECT {column}, count(*) AS linhas FROM {table.name} WHERE {column} IS NOT NULL GROUP BY {column}"
    return Summary(sql, {table.name: column})


# Readings of adjoining periods are merged into one span.
_COVERAGE = f"""
    WITH marcados AS (
        SELECT *, coalesce(inicio > max(fim) OVER (PARTITION BY ente_codigo, fonte, tipo, estado ORDER BY inicio, fim
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) + 1, false) AS abre FROM atlas_coverage
    ), trechos AS (
        SELECT ente_codigo AS ente, {{'fonte': fonte, 'tipo': tipo, 'inicio': min(inicio), 'fim': max(fim),
            'estado': estado, 'motivo': arg_max(motivo, observado_em), 'observado_em': {utc("max(observado_em)")}}} t
        FROM (SELECT *, count(*) FILTER (abre) OVER (
            PARTITION BY ente_codigo, fonte, tipo, estado ORDER BY inicio, fim) AS trecho FROM marcados)
        GROUP BY ente_codigo, fonte, tipo, estado, trecho
    )
    SELECT ente, list(t ORDER BY t) AS linhas FROM trechos GROUP BY ente"""

_INDICATORS = """SELECT codigo_ibge AS ente, list(o ORDER BY indicador, ano_base) AS linhas
    FROM (SELECT * EXCLUDE (urn, content_hash) FROM atlas_observations) o GROUP BY ente"""

# A rule's headline is the worst of its latest results: in the last year, each body's last period.
_RULES = f"""
    WITH c AS (
        SELECT * EXCLUDE (manifesto, evidence_uids), {SEVERITY_SQL} AS peso, nivel = 'achado' AS achado
        FROM atlas_comparison_runs WHERE codigo_ibge IS NOT NULL
    ), ordenadas AS (
        SELECT *, {{'uid': uid, 'regra': regra, 'regra_versao': regra_versao, 'ano': ano, 'periodo': periodo,
                'estado': estado, 'motivo': motivo, 'valor': valor, 'faixa': faixa, 'nivel': nivel,
                'escopo': escopo::JSON, 'fornecedor_raiz': fornecedor_raiz, 'comando': comando,
                'desatualizada': desatualizada}} AS linha,
            row_number() OVER (PARTITION BY codigo_ibge, regra, achado ORDER BY CASE WHEN achado THEN peso END DESC,
                ano DESC, periodo DESC, peso DESC, valor DESC, uid) AS ordem,
            periodo IS NOT DISTINCT FROM max(periodo) OVER (PARTITION BY codigo_ibge, regra,
                json_merge_patch(escopo, '{{"periodo": null}}')::VARCHAR) AS ultima
        FROM c
    ), regras AS (
        SELECT codigo_ibge AS ente, regra, histogram(estado) AS contagem,
            first(linha ORDER BY ano DESC, ultima DESC, peso DESC, achado, ordem) AS destaque,
            list(linha ORDER BY achado, ordem)
                FILTER (ordem <= CASE WHEN achado THEN {FINDINGS_A_RULE} ELSE {PERIODS_A_RULE} END) AS comparacoes
        FROM ordenadas GROUP BY ente, regra
    )
    SELECT ente, list(r ORDER BY regra) AS linhas FROM regras r GROUP BY ente"""

_CONTRACTS = f"""
    SELECT ente, list(a ORDER BY ano) AS linhas FROM (
        SELECT ente_codigo AS ente, {{'ano': ano, 'contratos': count(*), 'valor_global': sum(valor_global),
            'sem_valor': count(*) - count(valor_global)}} AS a, ano
        FROM atlas_contratos WHERE ente_codigo IS NOT NULL AND {SPENDING_SQL} GROUP BY ente, ano
    ) GROUP BY ente"""

# Each has its key, and then the column `linhas`.
SUMMARIES: Mapping[str, Summary] = {
    "cobertura": Summary(_COVERAGE, {}),
    "indicadores": Summary(_INDICATORS, {"atlas_observations": "codigo_ibge"}),
    "regras": Summary(_RULES, {"atlas_comparison_runs": "codigo_ibge"}),
    "contratos": Summary(_CONTRACTS, {"atlas_contratos": "ente_codigo"}),
    "desvios": Summary("SELECT id, entity_id AS linhas FROM atlas_entity_redirects", {"atlas_entity_redirects": "id"}),
    "absorvidos": Summary(
        "SELECT entity_id, list(id ORDER BY id) AS linhas FROM atlas_entity_redirects GROUP BY entity_id",
        {"atlas_entity_redirects": "entity_id"},
    ),
}
