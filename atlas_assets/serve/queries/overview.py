"""Rankings and counts: an ente's suppliers, a state's municipalities, and the release as a whole."""

from collections.abc import Sequence

from atlas_assets.rules import all_rules
from atlas_assets.rules.parameters import applied
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.serve.index.contents import SEVERITY_SQL, SPENDING_SQL
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.index.slices import Slice

_FIRST = f"{SEVERITY_SQL} DESC, ano DESC, periodo DESC, valor DESC, uid"


def top_suppliers(edition: Edition, code: str, limit: int = 8) -> list[Row]:
    """Companies only, by root. `participacao` is of everything collected, people and foreigners included."""
    return edition.rows(
        f"""SELECT * FROM (
            SELECT fornecedor_raiz AS raiz, min(fornecedor_nome) AS nome, count(*) AS contratos,
                sum(valor_global) AS valor, valor * 100 / nullif(sum(valor) OVER (), 0) AS participacao
            FROM atlas_contratos WHERE ente_codigo = ? AND {SPENDING_SQL} GROUP BY raiz
        ) WHERE raiz IS NOT NULL ORDER BY valor DESC, raiz LIMIT {limit}""",
        [code],
        Slice("atlas_contratos", "ente_codigo", [code]),
    )


def compared_entes(edition: Edition) -> list[Row]:
    """Each ente that has a comparison, with how many are in each state. In order of code, never a league table."""
    sql = """SELECT codigo_ibge, histogram(estado) AS contagem FROM atlas_comparison_runs
        WHERE codigo_ibge IS NOT NULL GROUP BY codigo_ibge ORDER BY codigo_ibge"""
    return edition.once("compared entes", lambda: edition.rows(sql))


def _rule_counts(edition: Edition) -> dict[str, dict[str, int]]:
    sql = "SELECT regra, histogram(estado) AS contagem FROM atlas_comparison_runs GROUP BY regra"
    return edition.once("rule counts", lambda: {row["regra"]: row["contagem"] for row in edition.rows(sql)})


def comparisons_where(
    edition: Edition, condition: str, parameters: list[object], limit: int | None = None, *slices: Slice
) -> list[Row]:
    """Current comparisons without their manifests, those to look at first coming first."""
    return edition.rows(
        f"""SELECT * EXCLUDE (manifesto) FROM atlas_comparison_runs WHERE {condition}
        ORDER BY {_FIRST} LIMIT ?""",
        [*parameters, limit],
        *slices,
    )


def comparisons_of(edition: Edition, key: str, values: Sequence[str], limit: int | None = None) -> list[Row]:
    """Those of some entes or suppliers."""
    wanted = Slice(COMPARISONS.name, key, values)
    return comparisons_where(edition, f"{key} IN ?", [values], limit, wanted) if edition.may_have(wanted) else []


def findings(edition: Edition, code: str, states: Sequence[str], limit: int) -> list[Row]:
    """The latest few, taking turns among the rules. A summary would only repeat its own findings."""
    return edition.rows(
        f"""SELECT * EXCLUDE (manifesto) FROM atlas_comparison_runs WHERE codigo_ibge = ? AND estado IN ?
        QUALIFY nivel <> 'resumo' OR count(*) FILTER (nivel = 'achado') OVER (PARTITION BY regra, ano) = 0
        ORDER BY row_number() OVER (PARTITION BY regra ORDER BY ano DESC, periodo DESC, {_FIRST}),
            ano DESC, {_FIRST} LIMIT {limit}""",
        [code, list(states)],
        Slice(COMPARISONS.name, "codigo_ibge", [code]),
    )


def rules(edition: Edition) -> list[Row]:
    """With the parameters that the operator added."""
    added = applied(edition.lake)
    return [
        {
            "regra": rule.slug, "numero": rule.number, "versao": rule.version, "titulo": rule.title,
            "metodo": rule.method, "base_legal": rule.legal_basis, "fontes": rule.sources,
            "parametros": [
                {"nome": p.name, "valor": p.value, "base": p.basis, "de": p.start, "ate": p.end,
                 "criterio_do_atlas": p.policy}
                for p in (*rule.parameters, *added.get(rule.slug, ()))
            ],
            "contagem": _rule_counts(edition).get(rule.slug, {}),
        }
        for rule in all_rules().values()
    ]  # fmt: skip
