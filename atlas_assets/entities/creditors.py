"""The companies in the state audit courts' records, which may be in no other source."""

import pyarrow as pa

from atlas_assets.domain.inputs import Inputs
from atlas_assets.entities.tables import ALIASES, IDENTIFIERS
from atlas_assets.metadata.model import Derivation, Grain

_TABLES = ("atlas_contratos_rs", "atlas_despesas")


def _aliases(inputs: Inputs) -> pa.Table:
    names = " UNION ALL ".join(
        f"""SELECT 'cnpj:' || fornecedor_raiz AS id, coalesce(fornecedor_nome, fornecedor_documento) AS nome,
            fornecedor_documento AS documento, evidence_uid FROM {table} WHERE fornecedor_raiz IS NOT NULL"""
        for table in _TABLES
    )
    return inputs.arrow(f"""
        SELECT coalesce(entity_id, id) AS entity_id, nome, documento, 'credor' AS papel, 'ORG' AS tipo,
            false AS por_modelo, min(evidence_uid) AS evidence_uid
        FROM ({names}) LEFT JOIN {IDENTIFIERS.name} USING (id) GROUP BY ALL""")


DERIVATION = Derivation(
    "entity_aliases_courts", ALIASES, "entities", Grain.NONE, _TABLES, _aliases, "1", (IDENTIFIERS.name,),
    asset="entity_aliases",
)  # fmt: skip
