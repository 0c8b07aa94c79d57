"""Rule 7: a contract signed while its supplier was barred from contracting with that buyer."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any

from atlas_assets.metadata.model import by_buyer
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step, worst
from atlas_assets.rules.procurement.buyers import CONTRACTS, buyer_years
from atlas_assets.rules.procurement.cases import Case, beyond_collection, summary
from atlas_assets.rules.sanctions.acts import ACTS, Acts
from atlas_assets.rules.sanctions.parties import Buyer, Towns
from atlas_assets.rules.sanctions.reach import Occasion, assess
from atlas_assets.rules.sanctions.registers import PARAMETERS, SANCTIONS, SETTLED_SQL, Gap, Registers, known_towns

_REGISTERS = (SANCTIONS, "atlas_municipios", "atlas_entes")


def _identified(rows: str, root: str, people: str) -> str:
    """A company is its CNPJ root and a person a keyed hash. A name or a masked CPF identifies nobody."""
    return f"(SELECT t.*, coalesce({root}, pessoa) AS quem FROM {rows} t LEFT JOIN {people} USING (evidence_uid))"


# New files of a register bear on the buyers of suppliers whose sanctions changed, and on those with recent acts.
# An act with no date counts as the earliest, so a register's first complete file bears on every buyer.
_REACH = " UNION ALL ".join(
    f"""SELECT ano, comprador AS fatia FROM {_identified(acts.table, "fornecedor_raiz", "pessoas")}
    WHERE quem IN (SELECT quem FROM {_identified("mudadas", "cnpj_raiz", "pessoas")})
        OR coalesce({acts.latest}, DATE '{date.min}') > {SETTLED_SQL}"""
    for acts in ACTS
)


def _finding(
    facts: Facts, act: dict[str, Any], sanctions: Sequence[dict[str, Any]], registers: Registers, towns: Towns
) -> Comparison:
    buyer = Buyer(act["ente_codigo"], act["orgao_nome"] or "", act["municipio_nome"], act["uf"], act["poder"])
    day = act["data_assinatura"]
    steps = [Step("Fornecedor", act["fornecedor_documento"]), Step("Comprador", buyer.name), Step(act["marco"], day)]
    state, remedy = State.INS, ""
    reason = "O fornecedor consta de cadastro de sanções, mas o contrato não traz a data de assinatura."
    if day:
        found = []
        for sanction in sanctions:
            one = assess(
                sanction, Occasion(buyer, day, act["data_vigencia_fim"], registers.listed_until(sanction)), towns
            )
            text = one.reason
            if sanction["documento"] != act["fornecedor_documento"]:
                text += f" A sanção está em outro estabelecimento da mesma raiz de CNPJ ({sanction['documento']})."
            found.append((one.state, text))
            steps.append(Step(text, one.state.value))
        state = worst(one for one, _ in found)
        reason = next(text for one, text in found if one is state)
        if state is State.OK and (gap := registers.gap(day)):
            state, remedy = State.INS, gap.remedy
            reason += f" Outras sanções não podem ser descartadas: {gap.text}."
        elif state in (State.OUT, State.REV) and act["ressalva"]:
            state, reason = State.REV, f"{reason} {act['ressalva']}"
    return Comparison(
        act["ente_codigo"],
        act["ano"],
        state,
        reason,
        scope=act["escopo"],
        value=act["valor_global"],
        level="achado",
        buyer=act["comprador"],
        supplier=act["fornecedor_raiz"],
        parameters=[facts.always(parameter.name) for parameter in PARAMETERS],
        inputs=[act, *sanctions, *filter(None, [act["anterior"]])],
        steps=steps,
        remedy=remedy,
    )


@cache
def _unchecked(gap: Gap) -> Case:
    return Case(State.INS, f"sem conferência, pois {gap.text}", lambda buyer: gap.remedy)


def _cases(registers: Registers) -> dict[str, Case]:
    consulted = ", ".join(slug.upper() for slug, days in registers.readings.items() if days)
    return {
        "OUT": Case(State.OUT, "com sanção vigente que alcança o comprador"),
        "REV": Case(State.REV, "com sanção que pede revisão humana"),
        "anonimo": Case(State.INS, "sem a data ou o documento completo do fornecedor", beyond_collection),
        "OK": Case(State.OK, f"sem impedimento em {consulted}"),
        "NA": Case(State.NA, "com fornecedor estrangeiro ou sem CPF nem CNPJ"),
    }


def _matches(
    facts: Facts, acts: Acts, registers: Registers, done: str, listed: str, suppliers: list[str]
) -> Iterator[tuple[dict[str, Any], State, Comparison | None]]:
    """Each act with one of these listed suppliers, its state, and its finding unless the stored one stands."""
    facts.con.execute(
        f"""CREATE OR REPLACE TEMP TABLE devidos AS SELECT *, list_prepend(evidence_uid, sancoes) AS citados
        FROM {done} JOIN (SELECT quem, list(evidence_uid) AS sancoes FROM {listed} GROUP BY quem) USING (quem)
        WHERE quem IN (SELECT unnest(?))""",
        [suppliers],
    )
    # A PNCP contract's finding follows from the records that it cites, while the registers and towns are the same.
    if acts.table == CONTRACTS and facts.standing and facts.standing.changed.isdisjoint(_REGISTERS):
        facts.keep_findings("devidos")
        kept = facts.rows("SELECT comprador, ano, data_assinatura, estado FROM mantidos")
        yield from ((act, State(act["estado"]), None) for act in kept)
    rows = facts.rows(f"FROM {listed} WHERE quem IN (SELECT quem FROM devidos) ORDER BY quem, urn")
    sanctions = {who: list(own) for who, own in itertools.groupby(rows, lambda row: row["quem"])}
    towns = known_towns(facts)
    for act in facts.rows("SELECT * EXCLUDE (sancoes, citados) FROM devidos ORDER BY urn"):
        finding = _finding(facts, act, sanctions[act["quem"]], registers, towns)
        yield act, finding.state, finding


def _compare(facts: Facts, acts: Acts, registers: Registers) -> Iterator[Comparison]:
    done = _identified(f"({acts.sql})", "fornecedor_raiz", facts.people(acts.published))
    listed = _identified(SANCTIONS, "cnpj_raiz", facts.people(SANCTIONS))
    cases = _cases(registers)
    counts: dict[tuple[str, int], Counter[Case]] = defaultdict(Counter)

    @cache
    def unlisted(day: date | None) -> Case:
        if day is None:
            return cases["anonimo"]
        return _unchecked(gap) if (gap := registers.gap(day)) else cases["OK"]

    # The days between two edges share their case, so any one of them stands for the rest.
    edges = [f"data_assinatura < '{a}', data_assinatura > '{b}'" for a, b in registers.windows]
    grouped = f"""SELECT comprador, ano, listado, quem IS NULL AND fornecedor_tipo = 'PE' AS estrangeiro,
            min(data_assinatura) FILTER (quem IS NOT NULL), count(*)
        FROM {done} LEFT JOIN (SELECT DISTINCT quem, quem AS listado FROM {listed}) USING (quem)
        GROUP BY {", ".join(["comprador, ano, listado, estrangeiro, quem IS NULL, data_assinatura IS NULL", *edges])}"""
    matched = set()
    for buyer, year, who, foreign, day, count in facts.con.execute(grouped).fetchall():
        if who is not None:
            matched.add(who)
        else:
            counts[buyer, year][cases["NA"] if foreign else unlisted(day)] += count
    if matched:
        for act, state, finding in _matches(facts, acts, registers, done, listed, list(matched)):
            case = unlisted(act["data_assinatura"]) if state is State.INS else cases[state.name]
            counts[act["comprador"], act["ano"]][case] += 1
            if finding:
                yield finding
    for key, buyer in buyer_years(facts, acts.table).items():
        if key in counts:
            yield replace(summary(facts, buyer, acts.noun, counts[key]), scope={**buyer.scope, **acts.scope})


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    registers = Registers.of(facts)
    for acts in ACTS:
        if facts.of(acts.table):
            yield from _compare(facts, acts, registers)


SANCTIONED_SUPPLIER = Rule(
    slug="sancao-vigente-contrato",
    number=7,
    version=1,
    title="Sanção vigente na assinatura do contrato",
    method=(
        "Cruza cada contrato com os cadastros de sanções pela raiz do CNPJ, e decide por três fatos juntos: a data "
        "da assinatura, o tipo da sanção segundo a sua base legal, e o alcance que a lei dá a esse tipo. "
        "O primeiro e o último dia da sanção contam como vigentes, por critério do Atlas. Vale para os contratos "
        "do PNCP, os contratos e homologações do TCE-RS e os empenhos do TCE-SP. Um empenho vai no máximo a revisão, "
        "pois pode executar contrato anterior; liquidações e pagamentos não são comparados."
    ),
    legal_basis=(
        "Lei 14.133/2021, art. 14, III",
        "Lei 14.133/2021, art. 91, § 4º",
        "Lei 14.133/2021, art. 156",
    ),
    states=(State.NA, State.OK, State.INS, State.REV, State.OUT),
    parameters=PARAMETERS,
    evaluate=_evaluate,
    sources=("pncp", "ceis", "cnep"),
    driven_by=tuple(dict.fromkeys(table for acts in ACTS for table in (acts.table, acts.published))),
    also_reads=_REGISTERS,
    unit="BRL",
    slicing=by_buyer(*(acts.table for acts in ACTS), reach={SANCTIONS: _REACH}),
)
