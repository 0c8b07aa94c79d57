"""The projects that lie in each municipality and state, whoever runs them. A partial collection gives no value."""

from typing import TYPE_CHECKING

from atlas_assets.brazil import ibge
from atlas_assets.domain.indicators.population import DERIVED, per_capita_sql, quotient_sql
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.places import OBSERVATIONS
from atlas_assets.domain.tables.works import PROJECTS, WORKS
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Derivation, Grain
from atlas_assets.sources.obrasgov import OBRASGOV

if TYPE_CHECKING:
    import pyarrow as pa

_SERIES = """
    ('obras_quantidade', 'projetos', 'Projetos de investimento não cancelados.'),
    ('obras_em_execucao', 'projetos', 'Projetos em execução.'),
    ('obras_paralisadas', 'projetos', 'Projetos paralisados ou inacabados.'),
    ('obras_paralisadas_pct', '%', 'Paralisados ou inacabados ÷ (esses + os em execução) × 100.'),
    ('obras_valor_previsto', 'BRL', 'Investimento previsto dos projetos não cancelados. Não é valor pago. '
        || 'Ficam de fora os valores de preenchimento e, num município, os projetos que também passam por outro.')"""


def _compute(inputs: Inputs) -> "pa.Table":
    """The register keeps no history, so a value describes the year of the last whole reading."""
    import pyarrow as pa

    states = ", ".join(f"('{uf}', '{code}')" for uf, code in ibge.STATE_CODES.items())
    totals = inputs.arrow(f"""
        SELECT lugar, count(*) FILTER (situacao IS DISTINCT FROM 'Cancelada') AS projetos,
            count(*) FILTER (situacao = 'Em execução') AS andando,
            count(*) FILTER (situacao IN ('Paralisada', 'Inacabada')) AS parados,
            sum(valor_previsto) FILTER (inteiro AND valor_previsto >= 1 AND situacao IS DISTINCT FROM 'Cancelada')
                AS soma,
            year(max(visto_em)) AS visto, sha256(array_to_string(list_sort(list(content_hash)), '')) AS hash_raw,
            min(urn) AS urn, arg_min(evidence_uid, urn) AS evidence_uid, arg_min(content_hash, urn) AS content_hash
        FROM (
            SELECT unnest(municipios) AS lugar, len(municipios) = 1 AS inteiro, * FROM {WORKS.name}
            UNION ALL SELECT code, true, o.* FROM {WORKS.name} o JOIN (VALUES {states}) states (uf, code) USING (uf)
        ) GROUP BY lugar""")
    projects, geometries = (inputs.coverage(PROJECTS.name, kind) for kind in ("projeto", "geometria"))

    def year_read(place: str) -> int | None:
        days = projects.readings(place)
        return days[-1].year if days and (place in ibge.STATES or geometries.readings(place)) else None

    years = pa.array(map(year_read, totals["lugar"].to_pylist()), pa.int32())
    inputs.con.register("totais", totals.append_column("lido", years))
    return inputs.arrow(f"""
        WITH somas AS (
            SELECT lugar AS codigo_ibge, indicador, unidade, coalesce(lido, visto) AS ano_base,
                CASE WHEN lido IS NOT NULL THEN CASE indicador WHEN 'obras_quantidade' THEN projetos
                    WHEN 'obras_em_execucao' THEN andando WHEN 'obras_paralisadas' THEN parados
                    WHEN 'obras_paralisadas_pct' THEN {quotient_sql("parados * 100", "nullif(parados + andando, 0)")}
                    ELSE soma END END::DECIMAL(24, 4) AS valor,
                {literal(OBRASGOV.name)} AS fonte_nome, {literal(OBRASGOV.homepage)} AS fonte_url, {DERIVED},
                hash_raw, evidence_uid, urn, content_hash,
                concat_ws(' ', CASE WHEN lido IS NULL THEN 'Sem valor: a coleta é parcial.'
                        WHEN valor IS NULL THEN 'Sem valor: nenhum projeto entra na conta.' END,
                    nota, 'Conta o que fica no território, de qualquer governo, na situação da última leitura.',
                    '`hash_raw` é o SHA-256 dos `content_hash` desses projetos, em ordem.') AS nota_metodologica
            FROM totais, (VALUES {_SERIES}) series (indicador, unidade, nota)
        )
        FROM somas UNION ALL BY NAME ({per_capita_sql("(FROM somas WHERE indicador = 'obras_valor_previsto')")})""")


LOCATED = Derivation(
    "indicators_obrasgov",
    OBSERVATIONS,
    "domain",
    Grain.NONE,
    (WORKS.name,),
    _compute,
    "1",
    (PROJECTS.name, OBSERVATIONS.name),
)
