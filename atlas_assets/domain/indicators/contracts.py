"""What each municipality and state contracted in a year. A partial collection gives no value."""

from typing import TYPE_CHECKING

from atlas_assets.domain.columns import SET_HASH_SQL
from atlas_assets.domain.indicators.population import DERIVED, SO_FAR, per_capita_sql
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.places import OBSERVATIONS
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Derivation, Grain, by_ente
from atlas_assets.sources.pncp import CONTRACTS as PNCP

if TYPE_CHECKING:
    import pyarrow as pa

_TABLE = "atlas_contratos"
_SERIES = """
    ('contratos_quantidade', 'contratos', 'Contratos de despesa assinados no ano.'),
    ('contratos_fornecedores', 'empresas', 'Raízes de CNPJ com contrato de despesa assinado no ano.'),
    ('contratos_valor', 'BRL', 'Soma do valor global dos contratos de despesa assinados no ano. Não é valor pago.')"""


def _compute(inputs: Inputs) -> "pa.Table":
    """No one file holds a sum, so `hash_raw` pins the set of contracts, and the record cited is the first of them."""
    import pyarrow as pa

    totals = inputs.arrow(f"""
        SELECT ente_codigo AS codigo_ibge, ano, count(*) AS contratos, count(DISTINCT fornecedor_raiz) AS empresas,
            sum(valor_global) AS soma, max(valor_global) AS maior, count(*) - count(valor_global) AS sem_valor,
            {SET_HASH_SQL} AS hash_raw, min(urn) AS urn,
            arg_min(evidence_uid, urn) AS evidence_uid, arg_min(content_hash, urn) AS content_hash
        FROM {_TABLE} WHERE length(ente_codigo) > 1 AND receita IS NOT TRUE GROUP BY ALL""")
    years = map(inputs.coverage(_TABLE, "contrato").year, totals["codigo_ibge"].to_pylist(), totals["ano"].to_pylist())
    inputs.con.register("totais", totals.append_column("cobertura", pa.array(years, pa.string())))
    return inputs.arrow(f"""
        WITH somas AS (
            SELECT codigo_ibge, nome || if(cobertura = 'em curso', '{SO_FAR}', '') AS indicador, unidade, ano,
                ano AS ano_base, CASE WHEN cobertura IS NULL THEN NULL WHEN unidade = 'BRL' THEN soma
                    WHEN unidade = 'empresas' THEN empresas ELSE contratos END::DECIMAL(24, 4) AS valor,
                {literal(PNCP.name)} AS fonte_nome, {literal(PNCP.homepage)} AS fonte_url, {DERIVED},
                hash_raw, evidence_uid, urn, content_hash,
                concat_ws(' ', CASE WHEN cobertura IS NULL THEN 'Sem valor: a coleta do ano é parcial.'
                        WHEN cobertura = 'em curso' THEN 'Ano em curso: não é o total do ano.' END,
                    nota, 'Só conta o que o ente e os seus órgãos publicaram no PNCP.',
                    CASE WHEN unidade = 'BRL' AND sem_valor > 0 THEN sem_valor || ' contrato(s) não trazem valor.' END,
                    CASE WHEN unidade = 'BRL' AND maior * 2 > soma AND contratos > 1
                        THEN 'Um só contrato responde por mais da metade: confira o seu valor.' END,
                    '`hash_raw` é o SHA-256 dos `content_hash` desses contratos, em ordem.') AS nota_metodologica
            FROM totais, (VALUES {_SERIES}) series (nome, unidade, nota)
        )
        FROM somas UNION ALL BY NAME ({per_capita_sql("(FROM somas WHERE indicador = 'contratos_valor')")})""")


CONTRACTED = Derivation(
    "indicators_pncp",
    OBSERVATIONS,
    "domain",
    Grain.YEAR,
    (_TABLE,),
    _compute,
    "1",
    (OBSERVATIONS.name,),
    slicing=by_ente(_TABLE, ente="ente_codigo"),
)
