"""Rule 10: waivers that are each below the limit, and reach it together."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from atlas_assets.domain.names import plain_sql
from atlas_assets.metadata.model import by_buyer
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step
from atlas_assets.rules.procurement.buyers import CONTRACTS, PURCHASES, PURCHASES_OF_CONTRACTS, buyer_years
from atlas_assets.rules.procurement.cases import Case, Classified, collecting, dated_sql, reais, valid_on
from atlas_assets.rules.procurement.waivers import LIMIT_NAMES, LIMITS, SET_ASIDE, VEHICLE_UPKEEP, declare_waivers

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


def _declare_sums(facts: Facts) -> None:
    """`parcelas` has a supplier's part of each purchase, where that supplier's parts reach the limit."""
    what = plain_sql("objeto")
    facts.con.execute(f"""
        CREATE TEMP TABLE dispensas AS
        SELECT numero_controle_pncp, comprador, ano, ente_codigo, orgao_cnpj, unidade_codigo, unidade_nome, inciso, dia,
            urn, content_hash, evidence_uid, year(dia) AS exercicio, limite * coalesce(fator, 1) AS teto, fornecedores,
            coalesce(homologado, nullif(contratado, 0)) AS total,
            CASE WHEN afastada IS NOT NULL THEN afastada WHEN total IS NULL THEN 'sem_valor'
                WHEN total >= teto THEN 'sozinha'
                WHEN total <= {dated_sql(facts, VEHICLE_UPKEEP[0].name, "dia")}
                    AND regexp_matches({what}, '{_UPKEEP}') AND regexp_matches({what}, '{_VEHICLE}') THEN 'veiculo'
            END AS fora
        FROM compras LEFT JOIN (
            SELECT numero_controle_pncp, sum(valor) AS contratado, count(DISTINCT fornecedor) AS fornecedores
            FROM assinados GROUP BY ALL) USING (numero_controle_pncp);
        CREATE TEMP TABLE parcelas AS
        WITH partes AS (
            SELECT numero_controle_pncp, {_UNIT}, fornecedor, min(teto) AS teto,
                min(CASE WHEN fornecedores = 1 THEN total END) AS inteiro, coalesce(inteiro, sum(valor), 0) AS parte
            FROM dispensas JOIN assinados USING (numero_controle_pncp)
            WHERE fora IS NULL AND fornecedor IS NOT NULL GROUP BY numero_controle_pncp, {_UNIT}, fornecedor
        )
        SELECT numero_controle_pncp, fornecedor, parte FROM partes WINDOW w AS (PARTITION BY {_UNIT}, fornecedor)
        QUALIFY count(*) OVER w > 1 AND sum(parte) OVER w >= max(teto) OVER w""")


_PARTS = """
    SELECT * FROM dispensas JOIN (
        SELECT numero_controle_pncp, fornecedor, parte, min(fornecedor_raiz) AS raiz, list(contrato) AS contratos
        FROM parcelas JOIN assinados USING (numero_controle_pncp, fornecedor) GROUP BY ALL) USING (numero_controle_pncp)
    ORDER BY dia, numero_controle_pncp, fornecedor"""
_SQL = f"""
    SELECT comprador, ano, CASE WHEN fora IS NOT NULL THEN fora
        WHEN numero_controle_pncp IN (SELECT numero_controle_pncp FROM parcelas) THEN 'somada'
        WHEN fornecedores > 0 OR sum(total) FILTER (fora IS NULL) OVER (PARTITION BY {_UNIT}) < teto THEN 'abaixo'
        ELSE 'sem_fornecedor' END AS caso
    FROM dispensas"""


def _finding(facts: Facts, parts: list[dict[str, Any]]) -> Comparison:
    first, total, limit = parts[0], Decimal(sum(part["parte"] for part in parts)), max(part["teto"] for part in parts)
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
            "fornecedor": first["raiz"] or min(contract["urn"] for contract in first["contratos"]),
        },
        value=total,
        level="achado",
        buyer=first["comprador"],
        supplier=first["raiz"],
        parameters=valid_on(facts, [p["dia"] for p in parts], LIMIT_NAMES[first["inciso"]], VEHICLE_UPKEEP[0].name),
        inputs=[row for part in parts for row in (part, *part["contratos"])],
        steps=[
            Step("Unidade gestora", first["unidade_nome"] or first["unidade_codigo"]),
            *(Step(f"Dispensa {part['numero_controle_pncp']}", part["parte"], "BRL") for part in parts),
            Step("Soma", total, "BRL"),
            Step(f"Limite do inciso {first['inciso']}", limit, "BRL"),
        ],
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    declare_waivers(facts)
    _declare_sums(facts)
    groups = defaultdict(list)
    for part in facts.rows(_PARTS):
        groups[*(part[name] for name in _UNIT.split(", ")), part["fornecedor"]].append(part)
    yield from (_finding(facts, parts) for parts in groups.values())
    yield from Classified(facts, _CASES, _SQL).summaries(buyer_years(facts, PURCHASES), "contratação(ões)")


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
    slicing=by_buyer(
        PURCHASES, reach={CONTRACTS: f"SELECT NULL AS ano, fatia FROM ({PURCHASES_OF_CONTRACTS[CONTRACTS]})"}
    ),
)
