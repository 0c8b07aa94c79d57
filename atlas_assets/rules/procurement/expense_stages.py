"""Rule 14: a commitment paid beyond what was settled, or settled beyond what was committed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from atlas_assets.brazil.money import spelled
from atlas_assets.domain.names import name_key_sql
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step, policy
from atlas_assets.rules.procurement.buyers import SP_EXPENSES, SP_PUBLISHED, buyer_years
from atlas_assets.rules.procurement.cases import Case, Classified, beyond_collection, reais

_TOLERANCE = policy("tolerancia", "0.01", "diferença de arredondamento, em reais")
_CASES = {
    "restos": Case(State.NA, "de exercício anterior (restos a pagar)"),
    "sem_ano": Case(State.INS, "cujo número não traz o ano", beyond_collection),
    "sem_meses": Case(State.INS, "sem todos os meses desde janeiro"),
    "coerente": Case(State.OK, "com os estágios em ordem"),
    "excede": Case(State.REV, "com pago acima do liquidado, ou liquidado acima do empenhado"),
}
_EVENTS = {
    "empenho": "Empenhado",
    "reforco": "Reforços",
    "anulacao": "Anulações",
    "liquidacao": "Liquidado",
    "pagamento": "Pago",
}
_KEY = ("comprador", "ano", "orgao", "empenho")
_ROWS = f"(SELECT *, {name_key_sql('orgao_nome')} AS orgao FROM {SP_EXPENSES})"


def _sql(facts: Facts) -> str:
    """A body that skipped a month may have settled in it, so an excess of that body's decides nothing."""
    sums = ", ".join(f"sum(if(evento = '{event}', valor, 0)) AS total_{event}" for event in _EVENTS)
    return f"""
        WITH empenhos AS (
            SELECT {", ".join(_KEY)}, min(ente_codigo) AS ente_codigo, min(orgao_nome) AS orgao_nome, min(urn) AS urn,
                min(empenho_ano) AS empenho_ano, {sums}, total_empenho + total_reforco - total_anulacao AS liquido,
                greatest(total_pagamento - total_liquidacao, total_liquidacao - liquido) AS excesso,
                CASE WHEN min(fornecedor_raiz) = max(fornecedor_raiz) THEN min(fornecedor_raiz) END AS raiz
            FROM {_ROWS} GROUP BY {", ".join(_KEY)}
        ), orgaos AS (
            SELECT comprador, ano, orgao, count(DISTINCT mes) = max(right(mes, 2))::INTEGER AS sem_falhas
            FROM {_ROWS} GROUP BY ALL
        )
        SELECT *, CASE WHEN empenho_ano < ano THEN 'restos' WHEN empenho_ano IS DISTINCT FROM ano THEN 'sem_ano'
            WHEN lido IS NULL THEN 'sem_meses' WHEN excesso <= {facts.always(_TOLERANCE.name).value:f} THEN 'coerente'
            WHEN sem_falhas THEN 'excede' ELSE 'sem_meses' END AS caso
        FROM empenhos JOIN orgaos USING (comprador, ano, orgao)
        LEFT JOIN (SELECT unnest(anos) AS lido FROM completos) ON lido = comprador || ':' || ano"""


def _finding(facts: Facts, commitments: Classified, row: dict[str, Any], events: list[dict[str, Any]]) -> Comparison:
    tolerance = facts.always(_TOLERANCE.name)
    paid, settled, net = row["total_pagamento"], row["total_liquidacao"], row["liquido"]
    pairs = (("o pago", paid, "o liquidado", settled), ("o liquidado", settled, "o empenhado líquido", net))
    said = [f"{a}, {reais(x)}, supera {b}, {reais(y)}" for a, x, b, y in pairs if x - y > tolerance.value]
    return commitments.finding(
        row,
        f"No empenho {row['empenho']} ({row['orgao_nome']}), {', e '.join(said)}. Pode ser um lançamento enviado em "
        "duplicidade ao tribunal.",
        scope={"comprador": row["comprador"], "orgao": row["orgao"], "empenho": row["empenho"]},
        value=row["excesso"],
        supplier=row["raiz"],
        parameters=[tolerance],
        inputs=events,
        steps=[
            *(Step(label, row[f"total_{event}"], "BRL") for event, label in _EVENTS.items()),
            Step("Empenhado líquido: empenhado + reforços − anulações", net, "BRL"),
            Step("Pago − liquidado", paid - settled, "BRL"),
            Step("Liquidado − empenhado líquido", settled - net, "BRL"),
        ],
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    buyers = buyer_years(facts, SP_EXPENSES)
    whole = [f"{buyer.buyer}:{buyer.year}" for buyer in buyers.values() if buyer.coverage]
    facts.con.execute("CREATE TEMP TABLE completos AS SELECT ?::VARCHAR[] AS anos", [whole])
    commitments, key = Classified(facts, _CASES, _sql(facts)), ", ".join(_KEY)
    if found := facts.rows("FROM devidos ORDER BY urn"):
        events = defaultdict(list)
        for event in facts.rows(f"""SELECT {key}, urn, content_hash, evidence_uid FROM {_ROWS}
            SEMI JOIN devidos USING ({key})"""):
            events[*(event[name] for name in _KEY)].append(event)
        yield from (_finding(facts, commitments, row, events[*(row[name] for name in _KEY)]) for row in found)
    yield from commitments.summaries(buyers, "empenho(s)")


EXPENSE_STAGES = Rule(
    slug="despesa-estagios",
    number=14,
    version=1,
    title="Ordem dos estágios da despesa",
    method=(
        "Soma, desde janeiro, os lançamentos de cada empenho de cada órgão informados ao TCE-SP. Vai a revisão o "
        "empenho com pago acima do liquidado, ou liquidado acima do empenhado líquido, por mais de "
        f"R$ {spelled(_TOLERANCE.value)}. Restos a pagar ficam de fora."
    ),
    legal_basis=(
        "Lei 4.320/1964, art. 36",
        "Lei 4.320/1964, art. 60",
        "Lei 4.320/1964, art. 62",
        "Lei 14.133/2021, art. 145",
    ),
    states=(State.NA, State.OK, State.INS, State.REV),
    parameters=(_TOLERANCE,),
    evaluate=_evaluate,
    sources=("tce-sp",),
    driven_by=(SP_EXPENSES, SP_PUBLISHED),
    unit="BRL",
)
