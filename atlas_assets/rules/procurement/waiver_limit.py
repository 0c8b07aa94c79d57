"""Rule 9: a purchase that skipped the tender for its low value, and is not below the limit."""

from collections.abc import Iterator
from typing import Any

from atlas_assets.metadata.model import by_buyer
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step
from atlas_assets.rules.procurement.buyers import CONTRACTS, PURCHASES, PURCHASES_OF_CONTRACTS, buyer_years
from atlas_assets.rules.procurement.cases import Case, Classified, reais, valid_on
from atlas_assets.rules.procurement.waivers import LIMIT_NAMES, LIMITS, SET_ASIDE, declare_waivers, limit_sql

_CASES = {
    **SET_ASIDE,
    "abaixo": Case(State.OK, "com valor homologado abaixo do limite"),
    "sem_valor": Case(State.INS, "ainda sem valor homologado"),
    "estimativa": Case(State.REV, "só com valor estimado, que não fica abaixo do limite"),
    "dois_anos": Case(State.REV, "cujo resultado depende de valer o limite do ano da compra ou o da assinatura"),
    "dobro": Case(State.REV, "abaixo do dobro do limite, em órgão que pode ter direito a ele"),
    "plurianual": Case(State.REV, "plurianual(is), abaixo do limite só em valor anual"),
    "acima": Case(State.OUT, "com valor homologado igual ou superior ao limite"),
}
_UNSIGNED = "Nenhum contrato dela foi coletado, de modo que o prazo não foi considerado."
_DOUBTS = {
    "estimativa": "Ainda não há valor homologado, que é o que conta.",
    "dois_anos": "A compra atravessa a virada do ano, e o valor fica abaixo do limite mais recente.",
    "dobro": "O limite dobra para consórcios públicos e agências executivas, e o PNCP não diz se o órgão é um deles.",
    "plurianual": "O contrato dura mais de um ano, e o valor de cada ano fica abaixo do limite.",
}


def _sql(facts: Facts) -> str:
    return f"""
        WITH contratos AS (
            SELECT numero_controle_pncp, min(data_assinatura) AS primeira, max(data_assinatura) AS ultima,
                max(dias) AS dias, list(contrato) AS contratos,
                CASE WHEN count(DISTINCT fornecedor) = 1 THEN min(fornecedor_raiz) END AS fornecedor_raiz
            FROM assinados GROUP BY ALL
        ), limites AS (
            SELECT *, least(limite, {limit_sql(facts, "primeira")}) * coalesce(fator, 1) AS menor,
                {limit_sql(facts, "greatest(dia, coalesce(ultima, data_publicacao))")} * coalesce(fator, 1) AS maior,
                maior * CASE WHEN fator IS NULL THEN 2 ELSE 1 END AS maximo
            FROM compras LEFT JOIN contratos USING (numero_controle_pncp)
        )
        SELECT comprador, ano, ente_codigo, numero_controle_pncp, fornecedor_raiz, homologado, valor_total_estimado,
            dia, data_publicacao, primeira, ultima, dias, inciso, fator, menor, maximo,
            list_concat([evidence_uid], contratos) AS citados,
            CASE WHEN afastada IS NOT NULL THEN afastada
            WHEN homologado IS NULL THEN CASE WHEN valor_total_estimado >= menor THEN 'estimativa' ELSE 'sem_valor' END
            WHEN homologado < menor THEN 'abaixo'
            WHEN maior IS NULL THEN 'sem_limite'
            WHEN homologado < maior THEN 'dois_anos'
            WHEN homologado < maximo THEN 'dobro'
            WHEN dias > 366 AND homologado * 365 < maximo * dias THEN 'plurianual'
            ELSE 'acima' END AS caso
        FROM limites"""


def _finding(facts: Facts, purchases: Classified, row: dict[str, Any]) -> Comparison:
    value = row["homologado"] or row["valor_total_estimado"]
    which, signed = "homologado" if row["homologado"] else "estimado", filter(None, (row["primeira"], row["ultima"]))
    days = sorted({row["dia"], row["ultima"] or row["data_publicacao"], *signed})
    steps = [
        Step("Data da compra", row["dia"]),
        *([Step("Assinatura do contrato", row["ultima"])] if row["ultima"] else []),
        Step(f"Valor {which}", value, "BRL"),
        Step(f"Limite do inciso {row['inciso']}{', em dobro (§ 2º)' * (row['fator'] == 2)}", row["menor"], "BRL"),
        Step("Valor − limite", value - row["menor"], "BRL"),
    ]
    if row["maximo"] and row["maximo"] != row["menor"]:
        steps.append(Step("Maior limite que pode valer", row["maximo"], "BRL"))
    if row["caso"] == "plurianual":
        steps.append(Step(f"Valor × 365 ÷ {row['dias']} dias de vigência", round(value * 365 / row["dias"], 2), "BRL"))
    unsigned = "" if row["citados"][1:] else _UNSIGNED
    reason = (
        f"Dispensa pelo art. 75, {row['inciso']}, com valor {which} de {reais(value)}; a lei pede valor inferior a "
        f"{reais(row['menor'])}. {_DOUBTS.get(row['caso'], unsigned)}"
    )
    return purchases.finding(
        row,
        reason.strip(),
        scope={"contratacao": row["numero_controle_pncp"]},
        value=value,
        supplier=row["fornecedor_raiz"],
        parameters=valid_on(facts, days, LIMIT_NAMES[row["inciso"]]),
        inputs=row["citados"],
        steps=steps,
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    lowest = min(p.value for p in facts.parameters)  # below every limit, no contract can change the case
    declare_waivers(facts, f"greatest(valor_total_homologado, valor_total_estimado) >= {lowest:f}")
    purchases = Classified(facts, _CASES, _sql(facts))
    yield from (_finding(facts, purchases, row) for row in purchases.findings(PURCHASES, CONTRACTS))
    yield from purchases.summaries(buyer_years(facts, PURCHASES), "contratação(ões)")


WAIVER_LIMIT = Rule(
    slug="dispensa-acima-do-limite",
    number=9,
    version=1,
    title="Dispensa por valor acima do limite",
    method=(
        "Compara o valor homologado de cada dispensa do art. 75, I ou II, com o limite da data da compra. A lei diz "
        "“inferior a”: o valor igual ao limite fica fora. Vão a revisão a compra só com estimativa, a que cruza a "
        "virada do ano, a plurianual e a de órgão que pode ter o limite em dobro."
    ),
    legal_basis=("Lei 14.133/2021, art. 75, I e II", "Lei 14.133/2021, art. 75, § 2º", "Lei 14.133/2021, art. 182"),
    states=(State.NA, State.OK, State.INS, State.REV, State.OUT),
    parameters=LIMITS,
    evaluate=_evaluate,
    sources=("pncp-contratacoes", "pncp"),
    driven_by=(PURCHASES,),
    also_reads=(CONTRACTS,),
    unit="BRL",
    slicing=by_buyer(PURCHASES, reach=PURCHASES_OF_CONTRACTS),
)
