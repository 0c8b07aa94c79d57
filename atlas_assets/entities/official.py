"""Entities by official identifier: a CNPJ root is one legal person, and an IBGE code one government."""

import pyarrow as pa

from atlas_assets.brazil import ibge
from atlas_assets.domain.columns import day, money, text
from atlas_assets.domain.inputs import Inputs
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Column, Derivation, Grain, Table, evidence_uid

_ID = Column("entity_id", "VARCHAR", "`cnpj:` and a CNPJ root, or `ibge:` and an IBGE code", True, level="entidade")
ALIASES = Table(
    "atlas_entity_aliases",
    "One name under which a source mentions an entity",
    (
        _ID,
        text("nome", "The name", required=True),
        text("documento", "The full CNPJ beside it"),
        text("papel", "`ente`, `comprador`, `fornecedor` or `sancionado`", required=True),
        evidence_uid("A record that uses the name"),
    ),
    key=("entity_id", "nome", "documento", "papel"),
    levels=("entidade",),
)
ENTITIES = Table(
    "atlas_entities",
    "One government, public body or company",
    (
        _ID,
        text("tipo", "LOC for a government's territory, ORG for a legal person", required=True),
        text("nome", "Its preferred name", required=True),
        evidence_uid("A record that uses that name"),
    ),
    key=("entity_id",),
    levels=("entidade",),
)
EDGES = Table(
    "atlas_entity_edges",
    "One relation between two entities, as seen in one month",
    (
        Column("src", "VARCHAR", "Where the relation starts", True, level="relacao"),
        text("dst", "Where it ends", required=True),
        text("kind", "`contracted` or `sanctioned`", required=True),
        text("mes", "The month of the records' publication"),
        Column("weight", "INTEGER", "How many records show it", True),
        money("valor", "Their total value"),
        day("first_seen", "The earliest of their dates"),
        day("last_seen", "The latest of their dates"),
        Column("evidence_uids", "VARCHAR[]", "Those records", True, digest=True),
    ),
    key=("src", "dst", "kind", "mes"),
    levels=("relacao",),
)
_STATE_NAMES = ", ".join(f"({literal(uf)}, {literal(code)})" for uf, code in ibge.STATE_CODES.items())


def _aliases(inputs: Inputs) -> pa.Table:
    return inputs.arrow("""
        SELECT entity_id, nome, documento, papel, min(evidence_uid) AS evidence_uid FROM (
            SELECT 'ibge:' || codigo_ibge, nome, NULL, 'ente', evidence_uid FROM atlas_municipios
            UNION ALL SELECT 'ibge:' || codigo_ibge, nome, cnpj, 'ente', evidence_uid FROM atlas_entes
            UNION ALL SELECT 'ibge:' || codigo_ibge, municipio_nome, NULL, 'ente', evidence_uid FROM atlas_contratos
            UNION ALL SELECT 'cnpj:' || left(orgao_cnpj, 8), orgao_nome, orgao_cnpj, 'comprador', evidence_uid
                FROM atlas_contratos
            UNION ALL SELECT 'cnpj:' || fornecedor_raiz, fornecedor_nome, fornecedor_documento, 'fornecedor',
                evidence_uid FROM atlas_contratos
            UNION ALL SELECT 'cnpj:' || cnpj_raiz, unnest([nome, razao_social, nome_fantasia]), documento,
                'sancionado', evidence_uid FROM atlas_sancoes
        ) names (entity_id, nome, documento, papel, evidence_uid)
        WHERE entity_id IS NOT NULL AND nome IS NOT NULL GROUP BY ALL""")


def _entities(inputs: Inputs) -> pa.Table:
    return inputs.arrow("""
        SELECT entity_id, CASE WHEN entity_id LIKE 'ibge:%' THEN 'LOC' ELSE 'ORG' END AS tipo, nome, evidence_uid
        FROM atlas_entity_aliases
        QUALIFY row_number() OVER (PARTITION BY entity_id ORDER BY papel, length(nome) DESC, nome, evidence_uid) = 1""")


def _contracted(inputs: Inputs) -> pa.Table:
    return inputs.arrow("""
        SELECT 'cnpj:' || left(orgao_cnpj, 8) AS src, 'cnpj:' || fornecedor_raiz AS dst, 'contracted' AS kind,
            strftime(data_publicacao, '%Y-%m') AS mes, count(*) AS weight, sum(valor_global) AS valor,
            min(data_assinatura) AS first_seen, max(data_assinatura) AS last_seen,
            list_sort(list(evidence_uid)) AS evidence_uids
        FROM atlas_contratos WHERE fornecedor_raiz IS NOT NULL GROUP BY ALL""")


def _sanctioned(inputs: Inputs) -> pa.Table:
    return inputs.arrow(f"""
        SELECT coalesce('ibge:' || CASE orgao_esfera WHEN 'FEDERAL' THEN '1' WHEN 'ESTADUAL' THEN code END,
                'cadastro:' || lower(cadastro)) AS src,
            'cnpj:' || cnpj_raiz AS dst, 'sanctioned' AS kind, count(*) AS weight, sum(valor_multa) AS valor,
            min(data_inicio) AS first_seen, max(data_fim) AS last_seen, list_sort(list(evidence_uid)) AS evidence_uids
        FROM atlas_sancoes LEFT JOIN (VALUES {_STATE_NAMES}) states (uf, code) ON uf = orgao_uf
        WHERE cnpj_raiz IS NOT NULL GROUP BY ALL""")


_NAMED = ("atlas_municipios", "atlas_entes", "atlas_contratos", "atlas_sancoes")
DERIVATIONS = (
    Derivation("entity_aliases", ALIASES, "entities", Grain.NONE, _NAMED, _aliases, "1"),
    Derivation("entities", ENTITIES, "entities", Grain.NONE, (ALIASES.name,), _entities, "1"),
    Derivation("entity_edges_contracted", EDGES, "entities", Grain.MONTH, ("atlas_contratos",), _contracted, "1"),
    Derivation("entity_edges_sanctioned", EDGES, "entities", Grain.NONE, ("atlas_sancoes",), _sanctioned, "1"),
)
