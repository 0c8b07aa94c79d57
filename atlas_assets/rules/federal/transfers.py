"""Rule 16: a voluntary transfer signed while the recipient's own fiscal reports barred it."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from atlas_assets.brazil.names import fold
from atlas_assets.domain.tables.transfers import INSTRUMENTS, RECIPIENTS, TRANSFERS
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.federal.standing import PARAMETERS, Standing, Verdict, end_of
from atlas_assets.rules.fiscal.filing import DELIVERIES
from atlas_assets.rules.fiscal.reports import CELLS
from atlas_assets.rules.model import Comparison, Rule, State, Step, collect_command, worst
from atlas_assets.rules.tally import tally

_EXEMPT_MINISTRY = re.compile("saude|educacao|assistencia social|desenvolvimento social")
_CAUSES = {
    State.REV: "assinada(s) com limite excedido e o prazo de recondução terminado",
    State.INS: "sem os RGF da época da assinatura",
    State.OK: "assinada(s) sem restrição de pessoal ou de dívida",
}
Transfer = dict[str, Any]


def _untested(transfer: Transfer) -> tuple[State, str] | None:
    """Why the fiscal reports need not, or cannot, be consulted."""
    if transfer["tipo"] == "especial" or transfer["emenda"]:
        return State.NA, "de emenda parlamentar"
    if _EXEMPT_MINISTRY.search(fold(transfer["concedente"] or "")):
        return State.NA, "de saúde, educação ou assistência social"
    by_fund = transfer["tipo"] == "fundo-a-fundo"
    if (by_fund and not transfer["valor_voluntario"]) or "compromisso" in fold(transfer["modalidade"] or ""):
        return State.NA, "de transferência obrigatória ou legal"
    return None if transfer["data_assinatura"] else (State.INS, "sem data de assinatura na fonte")


def _remedy(ente: str, year: int) -> str:
    return collect_command(["siconfi", "transferegov"], ente, year, min(year - 2, 2021))


def _finding(transfer: Transfer, state: State, verdicts: dict[str, Verdict], amendments_read: bool) -> Comparison:
    signed, reports = transfer["data_assinatura"], [report for v in verdicts.values() for report in v.reports]
    shown = "; ".join(f"a {name} {verdict.text}" for name, verdict in verdicts.items())
    said = f"Convênio {transfer['codigo']}, assinado em {signed:%d/%m/%Y}. Pelo último RGF então disponível, {shown}."
    if state is State.REV:
        said += " Pode haver liminar, dispensa na lei de diretrizes orçamentárias ou prazo suspenso por calamidade."
        said += "" if amendments_read else " Confira também se o recurso é de emenda: elas não foram coletadas."
    steps = [Step("Assinatura", signed), Step("Concedente", transfer["concedente"])]
    for name, verdict in verdicts.items():
        steps += [Step(f"{name.capitalize()} em {end_of(r):%d/%m/%Y}", r.value, "%") for r in verdict.reports]
    used = [p for verdict in verdicts.values() for p in verdict.parameters] + [p for r in reports for p in r.parameters]
    return Comparison(
        transfer["ente_codigo"],
        transfer["ano"],
        state,
        said,
        scope={"convenio": transfer["codigo"]},
        value=transfer["valor_repasse"],
        level="achado",
        parameters=list(dict.fromkeys(used)),
        inputs=[transfer, transfer["proposta"], *(row for report in reports for row in report.inputs)],
        steps=steps,
        remedy=_remedy(transfer["ente_codigo"], transfer["ano"]),
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    transfers = facts.rows(f"""
        SELECT t.* EXCLUDE (objeto, evidence_uids), proposta FROM {TRANSFERS.name} t
        JOIN {INSTRUMENTS.name} i USING (evidence_uid)
        LEFT JOIN (SELECT chave, struct_pack(urn, content_hash, evidence_uid) AS proposta FROM {RECIPIENTS.name})
            ON chave = i.recebedor
        WHERE t.ente_codigo IS NOT NULL ORDER BY t.ente_codigo, t.ano, t.urn""")
    standing, sets = cache(lambda: Standing.of(facts)), facts.input_sets(TRANSFERS.name, "ente_codigo", "ano")
    read = {kind: facts.coverage(INSTRUMENTS.name, kind).readings for kind in ("convenio", "proposta", "emenda")}
    for (ente, year), members in itertools.groupby(transfers, lambda row: (row["ente_codigo"], row["ano"])):
        outcomes = []
        for transfer in members:
            if not (outcome := _untested(transfer)):
                verdicts = standing().on(ente, transfer["data_assinatura"])
                state = worst(verdict.state for verdict in verdicts.values())
                outcome = state, _CAUSES[state]
                if any(verdict.reports for verdict in verdicts.values()):
                    yield _finding(transfer, state, verdicts, bool(read["emenda"](ente)))
            outcomes.append(outcome)
        gap = None if read["convenio"](ente) and read["proposta"](ente) else "O SICONV não foi coletado por completo."
        result = tally(frozenset(Counter(outcomes).items()), f"transferência(s) de {year}", gap)
        yield Comparison(
            ente,
            year,
            result.state,
            result.reason,
            level="resumo",
            sets=[sets[ente, year]],
            steps=result.steps,
            remedy=_remedy(ente, year) if gap or (State.INS, _CAUSES[State.INS]) in outcomes else "",
        )


RESTRICTED_TRANSFER = Rule(
    slug="transferencia-voluntaria-restricao",
    number=16,
    version=1,
    title="Transferência voluntária sob restrição fiscal",
    method=(
        "Para cada convênio de um governo, toma o último RGF do Executivo disponível na assinatura (desde a sua "
        "homologação ou, sem ela, desde o prazo legal), nos valores que o SICONFI serve hoje. Vai a exame se pessoal "
        "ou dívida excediam o limite e o prazo de recondução tinha terminado. Ficam de fora saúde, educação e "
        "assistência social, pelo ministério concedente; as transferências obrigatórias; e as emendas parlamentares."
    ),
    legal_basis=(
        "LC 101/2000, art. 25, § 1º, IV, c, e § 3º",
        "LC 101/2000, art. 23, § 3º",
        "LC 101/2000, art. 31, § 2º",
        "Constituição, arts. 166, § 16, e 166-A",
    ),
    states=(State.NA, State.OK, State.INS, State.REV),
    parameters=PARAMETERS,
    evaluate=_evaluate,
    sources=("transferegov", "siconfi"),
    driven_by=(TRANSFERS.name,),
    also_reads=(INSTRUMENTS.name, RECIPIENTS.name, CELLS, DELIVERIES),
    unit="BRL",
)
