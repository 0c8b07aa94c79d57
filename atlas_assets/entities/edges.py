"""The relations between entities. Each derivation is one query over tables that already hold final ids."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.news import AGENCIES, BODIES
from atlas_assets.entities import parties
from atlas_assets.entities.registry import SITES_SQL
from atlas_assets.entities.tables import ALIASES, EDGES, GAZETTEER, IDENTIFIERS, MENTIONS, REDIRECTS
from atlas_assets.metadata.model import Derivation, Grain, Slicing

MIN_ARTICLES = 2
# An article that names more is a list, whose pairs would grow with the square of its length and mean little.
MAX_ENTITIES_IN_ARTICLE = 60


_MONTH = "strftime(data_publicacao, '%Y-%m')"
_BUYER, _SUPPLIER = "'cnpj:' || left(orgao_cnpj, 8)", "'cnpj:' || fornecedor_raiz"
_MONTH_AND_SUPPLIER = f"({_MONTH}, {parties.canonical(_SUPPLIER, IDENTIFIERS)})"
_BY_SUPPLIER = Slicing(
    "(mes, dst)",
    {"atlas_contratos": _MONTH_AND_SUPPLIER},
    {
        IDENTIFIERS.name: f"""
            SELECT mes, (mes, dst) AS fatia FROM (
                SELECT {_MONTH} AS mes, unnest([{parties.canonical(_SUPPLIER, IDENTIFIERS)}, id, entity_id]) AS dst
                FROM atlas_contratos LEFT JOIN mudadas ON id = {_SUPPLIER}
                WHERE id IS NOT NULL OR {_BUYER} IN (SELECT id FROM mudadas)
                UNION ALL -- a contract that has just gone may have had either as its supplier
                SELECT particao, unnest([id, entity_id]) FROM mudadas, particoes)"""
    },
)


def _contracted(inputs: Inputs) -> pa.Table:
    """A contract in which the government is paid is no purchase, and is left out."""
    return inputs.arrow(f"""
        SELECT coalesce(b.entity_id, buyer) AS src, coalesce(s.entity_id, supplier) AS dst, 'contracted' AS kind,
            mes, count(*) AS weight, sum(valor_global) AS valor, min(data_assinatura) AS first_seen,
            max(data_assinatura) AS last_seen, false AS por_modelo, list_sort(list(evidence_uid)) AS evidence_uids
        FROM (
            SELECT {_BUYER} AS buyer, {_SUPPLIER} AS supplier, {_MONTH} AS mes, valor_global, data_assinatura,
                evidence_uid
            FROM atlas_contratos WHERE fornecedor_raiz IS NOT NULL AND receita IS NOT true)
        LEFT JOIN {IDENTIFIERS.name} b ON b.id = buyer LEFT JOIN {IDENTIFIERS.name} s ON s.id = supplier
        WHERE src <> dst GROUP BY ALL""")


def _sanctioned_and_transferred(inputs: Inputs) -> pa.Table:
    return inputs.arrow(f"""
        SELECT src, dst, kind, count(*) AS weight, sum(valor) AS valor, min(dia) AS first_seen, max(dia) AS last_seen,
            false AS por_modelo, list_sort(list(evidence_uid)) AS evidence_uids
        FROM {parties.relations(inputs)} WHERE src <> dst GROUP BY ALL""")


def _hierarchy(inputs: Inputs) -> pa.Table:
    """SIORG's tree, the tree of sites, and each buyer or recipient under its government unless SIORG places it."""
    return inputs.arrow(f"""
        WITH sites AS {SITES_SQL}, links (src, dst, kind, uid) AS (
            SELECT 'siorg:' || codigo_siorg, 'siorg:' || codigo_pai, 'subordinate_to', evidence_uid FROM {BODIES.name}
                WHERE codigo_pai IN (SELECT codigo_siorg FROM {BODIES.name})
            UNION ALL SELECT site, acima, 'subordinate_to', evidence_uid FROM sites
            UNION ALL SELECT orgao, site, 'is_agency', evidence_uid FROM sites
            UNION ALL SELECT entity_id, 'ibge:' || ente_codigo, 'subordinate_to', evidence_uid FROM {ALIASES.name}
                WHERE starts_with(entity_id, 'cnpj:'))
        SELECT {parties.canonical("l.src")} AS src, {parties.canonical("l.dst")} AS dst, kind, 0 AS weight,
            false AS por_modelo, [min(uid)] AS evidence_uids
        FROM links l WHERE l.src <> l.dst GROUP BY 1, 2, 3""")


def _co_mentioned(inputs: Inputs) -> pa.Table:
    """Pairs are counted as integers, and only for entities that can reach the least weight."""
    inputs.con.execute(f"""
        CREATE TEMP TABLE articles AS
            SELECT (row_number() OVER (ORDER BY data NULLS FIRST, evidence_uid))::INTEGER AS a, data, evidence_uid
            FROM (SELECT data, evidence_uid FROM {MENTIONS.name} GROUP BY ALL
                HAVING count(*) <= {MAX_ENTITIES_IN_ARTICLE});
        CREATE TEMP TABLE nodes AS
            SELECT (row_number() OVER (ORDER BY entity_id))::INTEGER AS n, entity_id
            FROM (SELECT entity_id FROM {MENTIONS.name} GROUP BY ALL HAVING count(*) >= {MIN_ARTICLES});
        CREATE TEMP TABLE seen AS SELECT a, n, m.data, por_modelo
            FROM {MENTIONS.name} m JOIN articles USING (evidence_uid) JOIN nodes USING (entity_id)""")
    return inputs.arrow(f"""
        SELECT s.entity_id AS src, d.entity_id AS dst, 'co_mention' AS kind, weight, first_seen, data AS last_seen,
            without_model < {MIN_ARTICLES} AS por_modelo, [evidence_uid] AS evidence_uids
        FROM (
            SELECT x.n AS one, y.n AS other, count(*) AS weight, min(x.data) AS first_seen, max(a) AS a,
                count(*) FILTER (NOT (x.por_modelo OR y.por_modelo)) AS without_model
            FROM seen x JOIN seen y USING (a) WHERE x.n < y.n GROUP BY x.n, y.n HAVING weight >= {MIN_ARTICLES})
        JOIN articles USING (a) JOIN nodes s ON s.n = one JOIN nodes d ON d.n = other""")


def _edges(
    name: str, grain: Grain, reads: tuple[str, ...], compute: Callable[[Inputs], pa.Table], *also: str
) -> Derivation:
    return Derivation(f"entity_edges_{name}", EDGES, "entities", grain, reads, compute, "1", also, "entity_edges")


_TREES = (BODIES.name, AGENCIES.name, ALIASES.name, GAZETTEER.name, REDIRECTS.name)
DERIVATIONS = (
    replace(
        _edges("contracted", Grain.MONTH, ("atlas_contratos",), _contracted, IDENTIFIERS.name), slicing=_BY_SUPPLIER
    ),
    _edges("sanctioned_transferred", Grain.NONE, parties.READS, _sanctioned_and_transferred),
    _edges("hierarchy", Grain.NONE, _TREES, _hierarchy),
    _edges("co_mention", Grain.NONE, (MENTIONS.name,), _co_mentioned),
)
