"""Rule 11: additions to a contract, or reductions, beyond the legal share of its updated initial value."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.domain.names import plain_sql
from atlas_assets.metadata.model import by_buyer
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Parameter, Rule, State, Step
from atlas_assets.rules.procurement.buyers import CONTRACTS, CONTRACTS_OF_PURCHASES, PURCHASES, buyer_years, buyers_of
from atlas_assets.rules.procurement.cases import (
    NLL_START,
    Case,
    Classified,
    beyond_collection,
    dated_sql,
    reais,
    under_nll_sql,
    valid_on,
)

_AMENDMENTS = "atlas_aditivos"
_ADDITION, _REFURBISHING, _REDUCTION = _PARAMETERS = tuple(
    Parameter(name, Decimal(share), "Lei 14.133/2021, art. 125", NLL_START)
    for name, share in (("acrescimo_maximo", 25), ("acrescimo_maximo_em_reforma", 50), ("supressao_maxima", 25))
)
_CASES = {
    "outra_lei": Case(State.NA, "regido(s) por outra lei"),
    "sem_valor": Case(State.INS, "sem valor inicial, valor global ou data de assinatura", beyond_collection),
    "sem_termos": Case(State.INS, "com variação de valor acima do limite e sem termos aditivos que a expliquem"),
    "misto": Case(State.INS, "com termo que não separa o acréscimo do reajuste ou da prorrogação", beyond_collection),
    "estavel": Case(State.OK, "sem termos coletados e com variação de valor dentro do limite"),
    "dentro": Case(State.OK, "com acréscimos e supressões dentro do limite"),
    "acima": Case(State.REV, "com acréscimos ou supressões acima do limite"),
}
# A term counts as a change of quantity only when it is nothing else, since it gives one amount for all that it does.
_TERMS = f"""
    WITH termos AS (
        SELECT *, coalesce(valor_acrescido, 0) AS valor, altera_quantidade IS TRUE AS quantidade,
            altera_preco IS TRUE OR tipo_nome IS NOT DISTINCT FROM 'Termo de Apostilamento' AS preco,
            preco OR altera_vigencia IS TRUE AS licito,
            max(data_assinatura) FILTER (altera_quantidade) OVER (PARTITION BY numero_controle_pncp) AS ultima
        FROM {_AMENDMENTS}
    )
    SELECT numero_controle_pncp, list(evidence_uid) AS termos,
        sum(if(quantidade AND NOT licito, greatest(valor, 0), 0)) AS acrescimos,
        sum(if(quantidade AND NOT licito, greatest(-valor, 0), 0)) AS supressoes,
        sum(if(quantidade = licito, greatest(valor, 0), 0)) AS mistos,
        sum(if(quantidade AND licito, greatest(-valor, 0), 0)) AS mistos_negativos,
        sum(if(preco AND NOT quantidade AND altera_vigencia IS NOT TRUE AND (data_assinatura > ultima) IS NOT TRUE,
            valor, 0)) AS reajustes,
        sum(valor) AS declarado,
        bool_or(valor = 0 AND licito) AND NOT bool_or(valor = 0 AND quantidade) AS explica_sem_valor
    FROM termos GROUP BY ALL"""


def _sql(facts: Facts) -> str:
    addition, refurbishing, reduction = (dated_sql(facts, p.name, "c.data_assinatura") for p in _PARAMETERS)
    return f"""
        WITH contratos AS (
            SELECT c.*, t.* EXCLUDE (numero_controle_pncp),
                CASE WHEN t.numero_controle_pncp IS NOT NULL OR valor_global <> valor_inicial
                    THEN regexp_matches({plain_sql("c.objeto")}, '\\breformas?\\b') END AS reforma,
                if(reforma, {refurbishing}, {addition}) AS limite, {reduction} AS limite_de_supressao,
                valor_inicial + coalesce(reajustes, 0) AS base
            FROM {CONTRACTS} c LEFT JOIN ({_TERMS}) t USING (numero_controle_pncp)
        )
        SELECT comprador, ano, ente_codigo, numero_controle_pncp, fornecedor_raiz, data_assinatura, valor_inicial, base,
            acrescimos, supressoes, reajustes, limite, limite_de_supressao, reforma, numero_controle_compra,
            evidence_uid, termos,
            CASE WHEN numero_controle_compra IN (SELECT numero_controle_pncp FROM {PURCHASES} p
                WHERE NOT {under_nll_sql("p")}) OR data_assinatura < DATE '{NLL_START}' THEN 'outra_lei'
            WHEN (base > 0) IS NOT TRUE OR limite IS NULL THEN 'sem_valor'
            WHEN declarado IS NULL THEN CASE WHEN valor_global = base THEN 'estavel'
                WHEN (valor_global > 0) IS NOT TRUE THEN 'sem_valor'
                WHEN (valor_global - base) * 100 BETWEEN -limite_de_supressao * base AND limite * base THEN 'estavel'
                ELSE 'sem_termos' END
            WHEN acrescimos * 100 > limite * base OR supressoes * 100 > limite_de_supressao * base THEN 'acima'
            WHEN (acrescimos + mistos) * 100 > limite * base
                OR (supressoes + mistos_negativos) * 100 > limite_de_supressao * base THEN 'misto'
            WHEN NOT explica_sem_valor
                AND (acrescimos + valor_global - valor_inicial - declarado) * 100 > limite * base THEN 'sem_termos'
            ELSE 'dentro' END AS caso
        FROM contratos"""


def _finding(facts: Facts, contracts: Classified, row: dict[str, Any]) -> Comparison:
    added, removed = (row[name] * 100 / row["base"] for name in ("acrescimos", "supressoes"))
    shares = (("Os acréscimos", added, row["limite"]), ("As supressões", removed, row["limite_de_supressao"]))
    over = [(what, share, limit) for what, share, limit in shares if share > limit]
    said = [
        f"{what} somam {spelled(share, 2 if rounded(share) > limit else 6)}% do valor inicial atualizado, de "
        f"{reais(row['base'])}; o limite é {spelled(limit, 0)}%."
        for what, share, limit in over
    ]
    said.append("O texto da lei trata só de alterações unilaterais, e a classificação dos termos é a do órgão.")
    if added > 100:
        said.append("Confira se algum termo informa o novo valor total no lugar do acréscimo.")
    if row["nll"] is None:
        said.append("A contratação de origem não foi coletada: o contrato pode ser regido por outra lei.")
    addition = _REFURBISHING if row["reforma"] else _ADDITION
    return contracts.finding(
        row,
        " ".join(said),
        scope={"contrato": row["numero_controle_pncp"]},
        value=over[0][1],
        supplier=row["fornecedor_raiz"],
        parameters=valid_on(facts, [row["data_assinatura"]], addition.name, _REDUCTION.name),
        inputs=row["citados"],
        steps=[
            Step("Valor inicial", row["valor_inicial"], "BRL"),
            Step("Reajustes até a última alteração de quantidade", row["reajustes"], "BRL"),
            Step("Valor inicial atualizado", row["base"], "BRL"),
            Step("Acréscimos, sem compensar supressões", row["acrescimos"], "BRL"),
            Step("Acréscimos ÷ valor inicial atualizado × 100", rounded(added, 6), "%"),
            Step("Supressões", row["supressoes"], "BRL"),
            Step("Supressões ÷ valor inicial atualizado × 100", rounded(removed, 6), "%"),
        ],
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    contracts = Classified(facts, _CASES, _sql(facts))
    facts.con.execute(f"""CREATE OR REPLACE TEMP TABLE devidos AS
        SELECT d.*, {under_nll_sql("p")} AS nll, [d.evidence_uid, p.evidence_uid] || termos AS citados
        FROM devidos d LEFT JOIN {PURCHASES} p ON p.numero_controle_pncp = numero_controle_compra""")
    yield from (_finding(facts, contracts, row) for row in contracts.findings(CONTRACTS, PURCHASES, _AMENDMENTS))
    yield from contracts.summaries(buyer_years(facts), "contrato(s)")


AMENDMENT_LIMIT = Rule(
    slug="aditivo-acima-do-limite",
    number=11,
    version=1,
    title="Aditivos acima do limite",
    method=(
        "Soma os acréscimos dos termos aditivos, e à parte as supressões, e divide pelo valor inicial atualizado pelos "
        "reajustes. Acima de 25% (50% para acréscimos em reforma, reconhecida pelo objeto) vai a revisão; o valor "
        "exato fica dentro. Reajustes e prorrogações não contam. A variação do valor global serve só de triagem."
    ),
    legal_basis=("Lei 14.133/2021, art. 125", "Lei 14.133/2021, art. 136"),
    states=(State.NA, State.OK, State.INS, State.REV),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("pncp", "pncp-contratacoes"),
    driven_by=(CONTRACTS,),
    also_reads=(_AMENDMENTS, PURCHASES),
    unit="%",
    slicing=by_buyer(
        CONTRACTS,
        reach={
            _AMENDMENTS: buyers_of(CONTRACTS, "numero_controle_pncp", "numero_controle_pncp"),
            **CONTRACTS_OF_PURCHASES,
        },
    ),
)
