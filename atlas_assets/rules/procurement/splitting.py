"""Rule 10: waivers that are each below the limit, and reach it together."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from atlas_assets.domain.names import mentions_sql
from atlas_assets.metadata.model import by_buyer
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step
from atlas_assets.rules.procurement.buyers import CONTRACTS, PURCHASES, buyer_years
from atlas_assets.rules.procurement.cases import Case, Classified, collecting, dated_sql, reais, valid_on
from atlas_assets.rules.procurement.waivers import (
    DAY_SQL,
    LIMIT_NAMES,
    LIMITS,
    SET_ASIDE,
    VEHICLE_UPKEEP,
    declare_waivers,
)

_CASES = {
    **SET_ASIDE,
    "sozinha": Case(State.NA, "que sozinha(s) já atinge(m) o limite, assunto da regra 9"),
    "veiculo": Case(State.NA, "de pequena manutenção de veículos, fora da soma (§ 7º)"),
    "sem_valor": Case(State.INS, "ainda sem valor homologado"),
    "sem_fornecedor": Case(State.INS, "sem contrato coletado que identifique o fornecedor", collecting("pncp")),
    "abaixo": Case(State.OK, "cuja soma fica abaixo do limite"),
    "somada": Case(State.REV, "cuja soma, com o mesmo fornecedor, atinge o limite"),
}
_UPKEEP = "manutenc|consert|repar|revis|mecanic|funilaria|pecas"
_VEHICLE = "veicul|frota|automov|onibus|caminh|ambulancia|viatura|motocicleta"
_UNIT = "comprador, orgao_cnpj, unidade_codigo, exercicio, inciso"


def _declare_sums(facts: Facts, needed: str) -> None:
    """`parcelas` has a supplier's part of each purchase, where that supplier's parts reach the limit."""
    facts.con.execute(f"""
        CREATE TEMP TABLE dispensas AS
        SELECT numero_controle_pncp, comprador, ano, ente_codigo, orgao_cnpj, unidade_codigo, unidade_nome, inciso, dia,
            evidence_uid, year(dia) AS exercicio, limite * coalesce(fator, 1) AS teto, fornecedores,
            coalesce(homologado, nullif(contratado, 0)) AS total,
            CASE WHEN afastada IS NOT NULL THEN afastada WHEN total IS NULL THEN 'sem_valor'
                WHEN total >= teto THEN 'sozinha'
                WHEN total <= {dated_sql(facts, VEHICLE_UPKEEP[0].name, "dia")}
                    AND {mentions_sql("objeto", _VEHICLE)} AND {mentions_sql("objeto", _UPKEEP)} THEN 'veiculo'
            END AS fora
        FROM compras LEFT JOIN (
            SELECT numero_controle_pncp, sum(valor) AS contratado, count(DISTINCT fornecedor) AS fornecedores
            FROM assinados GROUP BY ALL) USING (numero_controle_pncp)
        WHERE {needed};
        CREATE TEMP TABLE parcelas AS
        WITH partes AS (
            SELECT numero_controle_pncp, {_UNIT}, fornecedor, min(teto) AS teto,
                min(CASE WHEN fornecedores = 1 THEN total END) AS inteiro, coalesce(inteiro, sum(valor), 0) AS parte
            FROM dispensas JOIN assinados USING (numero_controle_pncp)
            WHERE fora IS NULL AND fornecedor IS NOT NULL GROUP BY numero_controle_pncp, {_UNIT}, fornecedor
        )
        SELECT numero_controle_pncp, fornecedor, parte FROM partes WINDOW w AS (PARTITION BY {_UNIT}, fornecedor)
        QUALIFY count(*) OVER w > 1 AND sum(parte) OVER w >= max(teto) OVER w""")


_SUMS = f"""
    SELECT comprador, max(ano) AS ano, flatten(list(list_prepend(evidence_uid, contratos))) AS citados,
        list_sort(list(struct_pack(dia, numero_controle_pncp, parte, teto, ano, ente_codigo, unidade_nome, raiz,
            contratos, {_UNIT}))) AS partes
    FROM dispensas JOIN (
        SELECT numero_controle_pncp, fornecedor, parte, min(fornecedor_raiz) AS raiz, list(contrato) AS contratos
        FROM parcelas JOIN assinados USING (numero_controle_pncp, fornecedor) GROUP BY ALL) USING (numero_controle_pncp)
    GROUP BY {_UNIT}, fornecedor"""
# A part also depends on whether its purchase has other suppliers, whose contracts are not cited.
_SAME_PARTS = """try_cast((manifesto ->> '$.calculo[*].valor')[2:-3] AS DECIMAL(24, 4)[])
    = [p.parte::DECIMAL(24, 4) FOR p IN partes]"""
_SQL = f"""
    SELECT comprador, ano, CASE WHEN fora IS NOT NULL THEN fora
        WHEN numero_controle_pncp IN (SELECT numero_controle_pncp FROM parcelas) THEN 'somada'
        WHEN fornecedores > 0 OR sum(total) FILTER (fora IS NULL) OVER (PARTITION BY {_UNIT}) < teto THEN 'abaixo'
        ELSE 'sem_fornecedor' END AS caso
    FROM dispensas"""


def _finding(facts: Facts, parts: list[dict[str, Any]], cited: list[dict[str, Any]]) -> Comparison:
    first, total, limit = parts[0], Decimal(sum(part["parte"] for part in parts)), max(part["teto"] for part in parts)
    contracts = (row["urn"] for row in cited if row["evidence_uid"] in first["contratos"])
    return Comparison(
        first["ente_codigo"],
        max(part["ano"] for part in parts),
        State.REV,
        f"{len(parts)} dispensas do art. 75, {first['inciso']}, da mesma unidade e com o mesmo fornecedor, somam "
        f"{reais(total)} em {first['exercicio']}; o limite é {reais(limit)}. A lei manda somar por ramo de atividade, "
        "que as fontes não informam: o fornecedor é um substituto, por critério do Atlas.",
        scope={
            **{name: first[name] for name in ("orgao_cnpj", "unidade_codigo", "exercicio", "inciso")},
            # A person is named by a contract, since what tells people apart is never published.
            "fornecedor": first["raiz"] or min(contracts),
        },
        value=total,
        level="achado",
        buyer=first["comprador"],
        supplier=first["raiz"],
        parameters=valid_on(facts, [p["dia"] for p in parts], LIMIT_NAMES[first["inciso"]], VEHICLE_UPKEEP[0].name),
        inputs=cited,
        steps=[
            Step("Unidade gestora", first["unidade_nome"] or first["unidade_codigo"]),
            *(Step(f"Dispensa {part['numero_controle_pncp']}", part["parte"], "BRL") for part in parts),
            Step("Soma", total, "BRL"),
            Step(f"Limite do inciso {first['inciso']}", limit, "BRL"),
        ],
    )


_OF_CHANGED_CONTRACTS = f"{PURCHASES} WHERE numero_controle_pncp IN (SELECT numero_controle_compra FROM mudadas)"


def _added_to(purchases: str) -> str:
    """SQL for the years and buyers of all that these purchases may be added to."""
    return f"""SELECT ano, comprador AS fatia FROM {PURCHASES}
        WHERE (comprador, year({DAY_SQL})) IN (SELECT (comprador, year({DAY_SQL})) FROM {purchases})"""


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    years = f"ano IN ({', '.join(str(int(year)) for year in facts.partitions)})"
    facts.con.execute(f"""CREATE TEMP TABLE exercicios AS
        SELECT DISTINCT comprador, year({DAY_SQL}) AS exercicio FROM {PURCHASES} WHERE {years}""")
    needed = f"(comprador, year({DAY_SQL})) IN (FROM exercicios)"
    declare_waivers(facts, needed)
    _declare_sums(facts, needed)
    purchases = Classified(facts, _CASES, _SQL)
    facts.con.execute(f"""CREATE TEMP TABLE somas AS FROM ({_SUMS}) WHERE {years};
        DROP TABLE dispensas; DROP TABLE assinados""")
    facts.keep_findings("somas", _SAME_PARTS)
    for row in facts.citing("somas", PURCHASES, CONTRACTS):
        yield _finding(facts, row["partes"], row["citados"])
    yield from purchases.summaries(buyer_years(facts, PURCHASES), "contratação(ões)")


SPLITTING = Rule(
    slug="fracionamento-despesa",
    number=10,
    version=1,
    title="Dispensas que somadas atingem o limite",
    method=(
        "Soma as dispensas do art. 75, I, e à parte as do inciso II, por unidade gestora, exercício e fornecedor. Duas "
        "ou mais, cada uma abaixo do limite, com soma igual ou superior a ele, vão a revisão. O fornecedor substitui "
        "o ramo de atividade, por critério do Atlas. A pequena manutenção de veículos, reconhecida pelo objeto, fica "
        "fora da soma."
    ),
    legal_basis=("Lei 14.133/2021, art. 75, § 1º", "Lei 14.133/2021, art. 75, § 7º"),
    states=(State.NA, State.OK, State.INS, State.REV),
    parameters=(*LIMITS, *VEHICLE_UPKEEP),
    evaluate=_evaluate,
    sources=("pncp-contratacoes", "pncp"),
    driven_by=(PURCHASES,),
    also_reads=(PURCHASES, CONTRACTS),  # a year's last purchases are published in the next
    unit="BRL",
    slicing=by_buyer(PURCHASES, reach={PURCHASES: _added_to("mudadas"), CONTRACTS: _added_to(_OF_CHANGED_CONTRACTS)}),
)
