"""Every name that a source uses for an entity, and from those, the entities."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pyarrow as pa

from atlas_assets.brazil import ibge
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.news import AGENCIES, BODIES
from atlas_assets.entities import parties
from atlas_assets.entities.mentions import RESOLVED_SQL
from atlas_assets.entities.tables import ALIASES, ENTITIES, GAZETTEER, IDENTIFIERS, REDIRECTS, SPANS
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Derivation, Grain, Slicing

# Whose spelling an entity is shown under, the most trusted first.
_ROLES = ["municipio", "ente", "orgao", "agencia", "norma", "sede", "comprador", "fornecedor", "sancionado"]
_GOVERNMENTS = {ibge.UNION: "União"} | {code: name for code, (_, name) in ibge.STATES.items()}
_GOVERNMENTS_SQL = "(VALUES {}) governos (id, governo)".format(
    ", ".join(f"('ibge:{code}', {literal(name)})" for code, name in _GOVERNMENTS.items())
)
# The Receita names a sole trader after its owner, with the CPF at the end or the CNPJ's root in front.
_SOLE_TRADER = r"\*\*\*\.|^\d\d\.?\d{3}\.?\d{3} \D"
_NORM_KINDS = "MAP {'LEI': 'lei', 'LCP': 'lc', 'DEC': 'decreto', 'DEL': 'decreto-lei', 'MPV': 'mp', 'EMC': 'ec'}"
# Each site's own node and the body behind it. The root of the tree is only ever named as a parent.
SITES_SQL = f"""(
    SELECT 'agencia:' || agencia AS site, coalesce(a.nome, agencia) AS nome, 'agencia:' || pai AS acima,
        {parties.canonical("g.id")} AS orgao, g.tipo, evidence_uid
    FROM {AGENCIES.name} a LEFT JOIN (
        SELECT nome, min(id) AS id, min(tipo) AS tipo FROM {GAZETTEER.name} WHERE tipo <> 'LOC' GROUP BY nome
        HAVING count(DISTINCT id) = 1) g USING (nome))"""
_SUPPLIERS = """
    SELECT 'cnpj:' || fornecedor_raiz, coalesce(fornecedor_nome, fornecedor_documento) AS nome, fornecedor_documento,
        'fornecedor', NULL, min(evidence_uid)
    FROM atlas_contratos WHERE fornecedor_raiz IS NOT NULL GROUP BY fornecedor_raiz, nome, fornecedor_documento"""
_BUYERS = f"""
    WITH buyers AS MATERIALIZED (
        SELECT orgao_cnpj, orgao_nome, ente_codigo, codigo_ibge, municipio_nome, min(evidence_uid) AS uid
        FROM atlas_contratos GROUP BY ALL)
    SELECT 'cnpj:' || left(orgao_cnpj, 8), coalesce(orgao_nome, orgao_cnpj), orgao_cnpj, 'comprador',
        CASE WHEN count(DISTINCT ente_codigo) = 1 THEN min(ente_codigo) END, min(uid)
    FROM buyers GROUP BY 1, 2, 3
    UNION ALL
    SELECT id, coalesce(governo, nome, id), NULL, 'sede', NULL, min(uid) FROM (
        SELECT 'ibge:' || codigo_ibge AS id, municipio_nome AS nome, uid FROM buyers
        UNION ALL SELECT 'ibge:' || ente_codigo, NULL, uid FROM buyers WHERE length(ente_codigo) < 7
    ) LEFT JOIN {_GOVERNMENTS_SQL} USING (id) WHERE id IS NOT NULL GROUP BY 1, 2"""
_BY_ROOT = Slicing(
    "left(documento, 8)",
    {"atlas_contratos": "fornecedor_raiz"},
    {IDENTIFIERS.name: "SELECT NULL AS ano, id[6:] AS fatia FROM mudadas"},
)
_BY_ENTITY = Slicing("entity_id", dict.fromkeys((ALIASES.name, REDIRECTS.name), "entity_id"))


def _from_contracts(names: str, inputs: Inputs) -> pa.Table:
    return inputs.arrow(f"""
        SELECT coalesce(entity_id, id) AS entity_id, names.* EXCLUDE (id), 'ORG' AS tipo, false AS por_modelo
        FROM ({names}) names (id, nome, documento, papel, ente_codigo, evidence_uid)
        LEFT JOIN {IDENTIFIERS.name} USING (id)""")


def _from_registers(inputs: Inputs) -> pa.Table:
    return inputs.arrow(f"""
        WITH relations AS MATERIALIZED {parties.relations(inputs)}, sites AS {SITES_SQL},
        names (id, nome, documento, papel, tipo, evidence_uid) AS (
            SELECT 'ibge:' || codigo_ibge, nome, NULL, 'municipio', 'LOC', evidence_uid FROM atlas_municipios
            UNION ALL SELECT 'ibge:' || codigo_ibge, coalesce(nome, codigo_ibge), cnpj, 'ente', 'LOC', evidence_uid
                FROM atlas_entes
            UNION ALL SELECT 'siorg:' || codigo_siorg, unnest([nome, sigla]), NULL, 'orgao', 'ORG', evidence_uid
                FROM {BODIES.name}
            UNION ALL SELECT unnest([site, orgao]), nome, NULL, 'agencia', unnest(['ORG', tipo]), evidence_uid
                FROM sites
            UNION ALL SELECT acima, acima[9:], NULL, 'agencia', 'ORG', evidence_uid FROM sites
                WHERE acima NOT IN (SELECT site FROM sites)
            UNION ALL SELECT 'norma:' || {_NORM_KINDS}[tipo] || ':' || numero || ':' || ano, nome, NULL, 'norma', 'LAW',
                evidence_uid FROM atlas_normas
            UNION ALL SELECT src, src_nome, NULL, if(kind = 'sanctioned', 'sancionador', 'concedente'), 'ORG',
                evidence_uid FROM relations
            UNION ALL SELECT named, unnest(dst_nomes), documento, if(kind = 'sanctioned', 'sancionado', 'recebedor'),
                'ORG', evidence_uid FROM relations
            UNION ALL SELECT dst, coalesce(governo, ente_codigo), NULL, 'recebedor', 'LOC', evidence_uid
                FROM relations LEFT JOIN {_GOVERNMENTS_SQL} ON id = dst
                WHERE ente_codigo NOT IN (SELECT codigo_ibge FROM atlas_municipios) AND ente_codigo IS NOT NULL
        ), owners AS (SELECT documento, min(ente_codigo) AS ente_codigo FROM relations GROUP BY ALL
            HAVING count(DISTINCT ente_codigo) = 1)
        SELECT coalesce(r.entity_id, id) AS entity_id, nome, documento, papel, min(tipo) AS tipo, false AS por_modelo,
            min(ente_codigo) AS ente_codigo, min(evidence_uid) AS evidence_uid
        FROM names LEFT JOIN {REDIRECTS.name} r USING (id) LEFT JOIN owners USING (documento)
        WHERE id IS NOT NULL AND nome IS NOT NULL GROUP BY ALL""")


def _from_news(inputs: Inputs) -> pa.Table:
    return inputs.arrow(f"""
        SELECT entity_id, nome, 'noticia' AS papel, min(tipo) AS tipo, count(DISTINCT evidence_uid) AS artigos,
            bool_and(por_modelo) AS por_modelo, min(evidence_uid) AS evidence_uid
        FROM (SELECT * REPLACE (unnest([nome, sigla]) AS nome) FROM {RESOLVED_SQL})
        WHERE nome IS NOT NULL GROUP BY ALL""")


def _entities(inputs: Inputs) -> pa.Table:
    """A full name comes before an acronym, then the most used, then the longest."""
    return inputs.arrow(f"""
        WITH named AS (
            SELECT entity_id, bool_and(por_modelo) AS por_modelo,
                bool_or(documento IS NOT NULL AND regexp_matches(nome, '{_SOLE_TRADER}')) AS individual,
                min((coalesce(list_position({_ROLES}, papel), 99), NOT contains(nome, ' ') AND nome = upper(nome),
                    -coalesce(artigos, 0), -length(nome), nome, tipo, evidence_uid)) AS best
            FROM {ALIASES.name} GROUP BY entity_id
        ), items AS (
            SELECT entity_id, min(id) AS qid FROM {REDIRECTS.name} WHERE starts_with(id, 'Q') GROUP BY ALL)
        SELECT entity_id, CASE WHEN starts_with(entity_id, 'ibge:') THEN 'LOC' ELSE best[6] END AS tipo,
            coalesce(governo, best[5]) AS nome, best[7] AS evidence_uid, individual, por_modelo,
            CASE WHEN starts_with(entity_id, 'Q') THEN entity_id ELSE qid END AS wikidata_id,
            CASE WHEN starts_with(entity_id, 'agencia:') THEN entity_id[9:] END AS agencia
        FROM named LEFT JOIN items USING (entity_id) LEFT JOIN {_GOVERNMENTS_SQL} ON id = entity_id""")


def _aliases(name: str, reads: tuple[str, ...], compute: Callable[[Inputs], pa.Table]) -> Derivation:
    return Derivation(
        f"entity_aliases_{name}", ALIASES, "entities", Grain.NONE, reads, compute, "1", asset="entity_aliases"
    )


_CONTRACTS = ("atlas_contratos", IDENTIFIERS.name)
_REGISTERS = ("atlas_municipios", "atlas_entes", "atlas_normas", BODIES.name, AGENCIES.name, *parties.READS)
DERIVATIONS = (
    replace(_aliases("suppliers", _CONTRACTS, partial(_from_contracts, _SUPPLIERS)), slicing=_BY_ROOT),
    _aliases("buyers", _CONTRACTS, partial(_from_contracts, _BUYERS)),
    _aliases("registers", _REGISTERS, _from_registers),
    _aliases("news", (SPANS.name, REDIRECTS.name), _from_news),
    Derivation("entities", ENTITIES, "entities", Grain.NONE, tuple(_BY_ENTITY.cut), _entities, "1", slicing=_BY_ENTITY),
)
