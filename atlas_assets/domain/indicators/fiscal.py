"""Revenue, spending and debt of each Executive, from the latest report of each year."""

from typing import TYPE_CHECKING, NamedTuple

from atlas_assets.domain import accounts
from atlas_assets.domain.indicators.population import DERIVED, SO_FAR, per_capita_sql, quotient_sql
from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.fiscal import CELLS
from atlas_assets.domain.tables.places import OBSERVATIONS
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Derivation, Grain, by_ente

if TYPE_CHECKING:
    import pyarrow as pa


class _Series(NamedTuple):
    """An empty `coluna` is the column of the report's own period. What `acumula` grows through the year."""

    indicador: str
    anexo: str
    cod_conta: str
    coluna: str
    acumula: bool
    nota: str
    unidade: str = "BRL"


def _expense(stage: str, letter: str) -> _Series:
    column = f"DESPESAS {stage.upper()}S ATÉ O BIMESTRE ({letter})"
    note = f"Despesa {stage} desde janeiro, sem a intraorçamentária. Os estágios da despesa não se somam."
    return _Series(f"despesa_{stage}", accounts.BUDGET_ANNEX, accounts.EXPENSE, column, True, note)


def _applied(name: str, code: str, system: str) -> _Series:
    note = f"Percentual da receita de impostos aplicado desde janeiro. O {system} prevalece."
    return _Series(f"aplicacao_{name}_pct", accounts.SUMMARY_ANNEX, code, accounts.APPLIED_SHARE, True, note, "%")


_SERIES = (
    _Series("receita_corrente_liquida", accounts.PERSONNEL_ANNEX, accounts.PERSONNEL_RCL, "Valor", False,
            "Receita corrente líquida de 12 meses."),
    _Series("receita_corrente_liquida_ajustada", accounts.PERSONNEL_ANNEX, accounts.PERSONNEL_ADJUSTED_RCL, "Valor",
            False, "Receita corrente líquida de 12 meses, ajustada para o limite de pessoal."),
    _Series("despesa_pessoal", accounts.PERSONNEL_ANNEX, accounts.PERSONNEL, "Valor", False,
            "Despesa com pessoal do Poder Executivo em 12 meses."),
    _Series("divida_consolidada", accounts.DEBT_ANNEX, accounts.GROSS_DEBT, "", False,
            "Dívida bruta no fim do período."),
    _Series("divida_consolidada_liquida", accounts.DEBT_ANNEX, accounts.NET_DEBT, "", False,
            "Dívida menos caixa e haveres no fim do período; pode ser negativa."),
    _Series("operacoes_credito", accounts.CREDIT_ANNEX, accounts.CREDIT, "VALOR", True,
            "Operações de crédito sujeitas ao limite, desde janeiro."),
    _Series("receita_realizada", accounts.BUDGET_ANNEX, accounts.REVENUE, "Até o Bimestre (c)", True,
            "Receita arrecadada desde janeiro, sem a intraorçamentária."),
    _expense("empenhada", "f"), _expense("liquidada", "h"), _expense("paga", "j"),
    _applied("saude", accounts.HEALTH, "SIOPS"), _applied("educacao", accounts.EDUCATION, "SIOPE"),
    _Series("receita_bruta_anual", "DCA-Anexo I-C", accounts.REVENUE, "Receitas Brutas Realizadas", True,
            "Receita do balanço anual, antes das deduções e sem a intraorçamentária."),
)  # fmt: skip
_PER_CAPITA = "'receita_realizada', 'despesa_paga', 'despesa_pessoal', 'divida_consolidada_liquida'"


def _compute(inputs: Inputs) -> "pa.Table":
    """A cell that repeats with two values gives no indicator. The API's record is preferred to an export."""
    series = ", ".join(f"({', '.join(literal(str(value)) for value in one)})" for one in _SERIES)
    return inputs.arrow(f"""
        WITH celulas AS (
            SELECT c.*, indicador, acumula::BOOLEAN AS acumula, nota, unidade,
                coalesce(periodo * CASE periodicidade WHEN 'B' THEN 2 WHEN 'Q' THEN 4 ELSE 6 END, 12) AS mes,
                periodo || 'º ' || CASE periodicidade WHEN 'B' THEN 'bimestre' WHEN 'Q' THEN 'quadrimestre'
                    ELSE 'semestre' END AS quando
            FROM {CELLS.name} c JOIN (VALUES {series}) s ({", ".join(_Series._fields)}) USING (anexo, cod_conta)
            WHERE coalesce(poder, 'E') = 'E' AND {accounts.OWN_CELL_SQL}
                AND lower(c.coluna) = lower(if(s.coluna = '', 'Até o ' || quando, s.coluna))
            QUALIFY count(DISTINCT valor) OVER (PARTITION BY urn, indicador) = 1
        ), declarados AS (
            SELECT codigo_ibge, indicador || if(acumula AND mes < 12, '{SO_FAR}', '') AS indicador, valor, unidade,
                ano, ano AS ano_base, 'Tesouro Nacional, SICONFI, ' || anexo AS fonte_nome, fonte_url, metodo_coleta,
                snapshot_sha256 AS hash_raw, 'alta' AS confianca, evidence_uid, urn, content_hash,
                nota || ' Valor autodeclarado' || coalesce(' no ' || quando || ' de ' || ano, '') || '.'
                    || if(acumula AND mes < 12, ' Não é o total do ano.', '') AS nota_metodologica
            FROM celulas
            QUALIFY row_number() OVER (PARTITION BY codigo_ibge, ano, celulas.indicador
                ORDER BY mes DESC, leiaute, urn) = 1
        )
        FROM declarados
        UNION ALL BY NAME ({per_capita_sql(f"(FROM declarados WHERE indicador IN ({_PER_CAPITA}))")})
        UNION ALL BY NAME
        SELECT d.* REPLACE ('despesa_pessoal_pct_rcl' AS indicador, '%' AS unidade, {DERIVED},
            {quotient_sql("d.valor * 100", "r.valor")} AS valor,
            'Calculado pelo Atlas: `despesa_pessoal` ÷ `' || r.indicador || '` × 100, do mesmo relatório. '
                || d.nota_metodologica AS nota_metodologica)
        FROM declarados d JOIN declarados r USING (urn)
        WHERE d.indicador = 'despesa_pessoal' AND r.valor > 0 AND r.indicador = 'receita_corrente_liquida'
            || if(d.ano >= {accounts.PERSONNEL_ADJUSTED_SINCE}, '_ajustada', '')""")


FISCAL = Derivation(
    "indicators_siconfi",
    OBSERVATIONS,
    "domain",
    Grain.YEAR,
    (CELLS.name,),
    _compute,
    "1",
    (OBSERVATIONS.name,),
    slicing=by_ente(CELLS.name),
)
