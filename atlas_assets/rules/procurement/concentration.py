"""Rule 8: how much of a buyer's contracted value goes to few suppliers. The law sets no limit."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.domain.names import plain_sql
from atlas_assets.metadata.model import by_buyer
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step, policy
from atlas_assets.rules.procurement.buyers import CONTRACTS, BuyerYear, buyer_years

# Suppliers that a buyer does not choose among competitors: other governments, and network monopolies.
_NOT_CHOSEN = (
    r"^(municipio|prefeitura|estado|governo|ministerio|secretaria|fundo (municipal|estadual))( municipal)? d[eoa]s? "
    r"|^consorcio (publico|intermunicipal|interfederativo)|empresa brasileira de correios|^imprensa (nacional|oficial)"
    r"|servico federal de processamento de dados|^caixa economica federal|^banco do brasil"
    r"|^(companhia|cia\.?) .*(saneamento|aguas? e esgotos?|eletricidade|energetica|forca e luz)"
    r"|^(servico|superintendencia|departamento) (autonomo |municipal )*de aguas?\b|distribuidora de energia"
    r"|^(celesc|cemig|copel|neoenergia|edp .*) distribuicao|^light servicos de eletricidade|^amazonas energia"
    r"|^(copasa|sabesp|serpro)\b|\bdataprev\b|^empresa brasil de comunicacao"
    r"|^(fundacao )?(universidade|instituto) (federal|estadual|do estado)\b"
)
_IS_NOT_CHOSEN = f"regexp_matches({plain_sql('fornecedor_nome')}, '{_NOT_CHOSEN}')"
_PARAMETERS = (
    policy("participacao_maxima", 50, "participação do maior fornecedor, em %"),
    policy("hhi_maximo", 2500, "índice Herfindahl-Hirschman"),
    policy("minimo_de_contratos", 10, "com menos contratos, a concentração não diz nada"),
    policy("valor_implausivel", 100_000_000_000, "um contrato acima disto é tratado como erro de digitação"),
)
_UNITS = 10_000  # PNCP's amounts have four decimals, so the sums below are exact integers


def _left_out(contracts: str) -> str:
    """SQL for each `ano` and `raiz` that these contracts take out of every buyer's sums, and how many `vezes`."""
    return f"""SELECT ano, raiz, sum(vezes) AS vezes FROM (
        SELECT ano, coalesce(left(orgao_cnpj, 8), if({_IS_NOT_CHOSEN}, fornecedor_raiz, NULL)) AS raiz,
            count(*) AS vezes
        FROM {contracts} GROUP BY GROUPING SETS ((ano, orgao_cnpj), (ano, fornecedor_raiz, fornecedor_nome)))
        WHERE raiz IS NOT NULL GROUP BY ALL"""


# The buyers from a root that a changed contract leaves out. If more contracts do so than changed, it was out before.
_NAMING = f"{CONTRACTS} WHERE left(orgao_cnpj, 8) IN (FROM raizes) OR fornecedor_raiz IN (FROM raizes)"
_REACH = f"""
    WITH clientes AS MATERIALIZED (
        SELECT DISTINCT c.ano, raiz, vezes AS mudaram, comprador AS fatia
        FROM {CONTRACTS} c JOIN ({_left_out("mudadas")}) m ON m.ano = c.ano AND raiz = fornecedor_raiz
    ), raizes AS (SELECT raiz FROM clientes)
    SELECT ano, fatia FROM clientes LEFT JOIN ({_left_out(_NAMING)}) USING (ano, raiz)
    WHERE coalesce(vezes, 0) <= mudaram"""


def _totals(facts: Facts) -> dict[tuple[str, int], dict[str, Any]]:
    """`anual` spreads a contract of more than a year over its term."""
    rows = facts.rows(
        f"""
        WITH fora AS ({_left_out(f"({facts.uncut[CONTRACTS]})")}), compras AS (
            SELECT comprador, ano, fornecedor_raiz, (valor_global * {_UNITS})::BIGINT AS valor,
                coalesce(fornecedor_raiz, pessoa, fornecedor_documento) AS fornecedor,
                greatest(coalesce(data_vigencia_fim - data_vigencia_inicio, 0), 366) AS dias
            FROM {CONTRACTS} LEFT JOIN {facts.people(CONTRACTS)} USING (evidence_uid)
            WHERE receita IS NOT TRUE AND valor_global > 0 AND valor_global <= $implausible
                AND fornecedor_documento IS NOT NULL AND NOT regexp_matches(coalesce(numero, ''), '^(ata|arp)\\b', 'i')
        ), fornecedores AS (
            SELECT comprador, ano, min(fornecedor_raiz) AS raiz, count(*) AS contratos, sum(valor) AS total,
                sum(valor * 366 // dias) AS anual
            FROM compras GROUP BY comprador, ano, fornecedor
        )
        SELECT comprador, ano, sum(contratos) AS contratos, count(*) AS fornecedores,
            sum(total) AS total, max(total) AS maior, sum(total * total) AS quadrados,
            sum(anual) AS total_anual, max(anual) AS maior_anual, sum(anual * anual) AS quadrados_anual,
            max((total, coalesce(raiz, ''), contratos)) AS primeiro
        FROM fornecedores ANTI JOIN fora USING (ano, raiz) GROUP BY ALL""",
        {"implausible": facts.always("valor_implausivel").value},
    )
    return {(row["comprador"], row["ano"]): row for row in rows}


def _compare(facts: Facts, buyer: BuyerYear, row: dict[str, Any] | None) -> Comparison:
    top, hhi, minimum, _ = used = [facts.always(parameter.name) for parameter in _PARAMETERS]
    result = partial(buyer.comparison, remedy=buyer.remedy)
    if not buyer.coverage:
        return result(State.INS, f"Os contratos de {buyer.year} não foram coletados por completo.")
    count = row["contratos"] if row else 0
    steps = [
        Step("Contratos do ano", buyer.records.records),
        Step("Contratos de despesa com fornecedor privado e valor utilizável", count),
    ]
    result = partial(result, steps=steps, parameters=used)
    if not row or count < minimum.value:
        few = f"Há {count} contrato(s) comparáveis{buyer.so_far}; são precisos {minimum.value}."
        return result(State.INS, few, remedy=buyer.remedy if buyer.so_far else "")

    def measures(suffix: str) -> tuple[Decimal, Decimal, bool]:
        total, largest, squares = (row[name + suffix] for name in ("total", "maior", "quadrados"))
        over = largest * 100 > top.value * total or squares * 10_000 > int(hhi.value) * total**2
        return Decimal(largest * 100) / max(total, 1), Decimal(squares * 10_000) / max(total, 1) ** 2, over

    share, index, over = measures("")
    _, root, its_contracts = row["primeiro"]
    steps += [
        Step("Fornecedores, com matriz e filiais contadas como um", row["fornecedores"]),
        Step("Valor total", Decimal(row["total"]) / _UNITS, "BRL"),
        Step(
            f"Valor do maior fornecedor, em {its_contracts} contrato(s)",
            Decimal(row["maior"]) / _UNITS,
            "BRL",
        ),
        Step("Maior fornecedor ÷ total × 100", rounded(share, 6), "%"),
        Step("HHI: soma dos quadrados das participações", rounded(index)),
    ]
    said = f"O maior fornecedor tem {spelled(share)}% do valor contratado, e o HHI é {spelled(index, 0)}{buyer.so_far}"
    result = partial(result, value=rounded(share))
    if not over:
        return result(State.OK, f"{said}.")
    yearly_share, yearly_index, still_over = measures("_anual")
    if (yearly_share, yearly_index) != (share, index):
        steps.append(
            Step(
                "Maior participação, com os contratos plurianuais em valor anual",
                rounded(yearly_share, 6),
                "%",
            )
        )
        steps.append(Step("HHI, com os contratos plurianuais em valor anual", rounded(yearly_index)))
    if not still_over:
        return result(State.OK, f"{said}, mas só por contratos plurianuais: em valor anual, fica dentro do critério.")
    single = " Um único contrato responde por essa parcela: confira o seu valor." if its_contracts == 1 else ""
    return result(
        State.REV,
        f"{said}, acima do critério do Atlas. A lei não fixa limite.{single}",
        supplier=root or None,
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    buyers = buyer_years(facts)
    totals = _totals(facts) if any(buyer.coverage for buyer in buyers.values()) else {}
    return (_compare(facts, buyer, totals.get(key)) for key, buyer in buyers.items())


CONCENTRATION = Rule(
    slug="concentracao-fornecedores",
    number=8,
    version=1,
    title="Concentração de fornecedores",
    method=(
        "Soma o valor dos contratos de um ano por raiz de CNPJ, e mede a participação do maior fornecedor e o HHI. "
        "Ficam de fora contratos de receita, atas de registro de preços, órgãos públicos e monopólios de rede. "
        "Os limites são critérios do Atlas."
    ),
    legal_basis=("Lei 14.133/2021, art. 5º (competitividade)", "Lei 14.133/2021, art. 11, II"),
    states=(State.OK, State.INS, State.REV),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("pncp",),
    driven_by=(CONTRACTS,),
    unit="%",
    slicing=by_buyer(CONTRACTS, reach={CONTRACTS: _REACH}),
)
