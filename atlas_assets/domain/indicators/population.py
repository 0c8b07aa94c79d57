"""Per-capita values, and GDP per capita. Each names the population that it was divided by."""

from typing import TYPE_CHECKING

from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.places import OBSERVATIONS
from atlas_assets.metadata.model import Derivation, Grain

if TYPE_CHECKING:
    import pyarrow as pa

MAX_YEARS_APART = 2
SO_FAR = "_ano_incompleto"  # ends the name of a value that covers only part of its year
DERIVED = "'derivado' AS metodo_coleta, 'media' AS confianca"


def quotient_sql(dividend: str, divisor: str) -> str:
    """To two places, half away from zero. DuckDB's own division would go through a float."""
    top, bottom = (f"(({value}) * 10000)::HUGEINT" for value in (dividend, divisor))
    return f"(sign({top}) * ((abs({top}) * 200 + {bottom}) // ({bottom} * 2)))::DECIMAL(30, 0) * 0.01"


def per_capita_sql(amounts: str) -> str:
    """`amounts` has the table's columns. The nearest year's population is used; on a tie, the earlier, and a census."""
    return f"""
        SELECT a.* REPLACE (a.indicador || '_per_capita' AS indicador, {quotient_sql("a.valor", "p.valor")} AS valor,
            'BRL por habitante' AS unidade, {DERIVED}, a.fonte_nome || '; ' || p.fonte_nome AS fonte_nome,
            format('Calculado pelo Atlas: `{{}}` de {{}} ÷ população de {{}} ({{}}, {{}} pessoas, {{}}). {{}}',
                a.indicador, a.ano_base, p.ano_base, if(p.indicador = 'populacao_censo', 'Censo', 'estimativa'),
                p.valor::BIGINT, p.urn, a.nota_metodologica) AS nota_metodologica)
        FROM {amounts} a JOIN {OBSERVATIONS.name} p ON p.codigo_ibge = a.codigo_ibge AND p.valor > 0
            AND p.indicador IN ('populacao_censo', 'populacao_estimada')
            AND abs(p.ano_base - a.ano_base) <= {MAX_YEARS_APART}
        WHERE a.valor IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY a.codigo_ibge, a.indicador, a.ano_base
            ORDER BY abs(p.ano_base - a.ano_base), p.ano_base, p.indicador) = 1"""


def _gdp_per_capita(inputs: Inputs) -> "pa.Table":
    return inputs.arrow(per_capita_sql(f"(FROM {OBSERVATIONS.name} WHERE indicador = 'pib')"))


GDP = Derivation("indicators_ibge", OBSERVATIONS, "domain", Grain.NONE, (OBSERVATIONS.name,), _gdp_per_capita, "1")
