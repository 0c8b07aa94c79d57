"""Rule 7: a contract signed while its supplier was barred from contracting with that buyer."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step, policy, worst
from atlas_assets.rules.procurement.buyers import buyer_years
from atlas_assets.rules.procurement.cases import Case, summary
from atlas_assets.rules.sanctions.acts import ACTS, Acts
from atlas_assets.rules.sanctions.parties import Buyer, Towns
from atlas_assets.rules.sanctions.reach import Occasion, assess
from atlas_assets.rules.sanctions.registers import SANCTIONS, Registers, known_towns

PARAMETERS = (
    policy(
        "dias_de_validade_do_cadastro",
        4,
        "por quantos dias o arquivo diário responde por assinaturas posteriores",
    ),
    policy(
        "dias_de_alcance_retroativo",
        90,
        "até quantos dias depois da assinatura um arquivo ainda responde por ela",
    ),
)
_COLLECT = "atlas collect ceis cnep"


def _identified(facts: Facts, rows: str, root: str, people: str) -> str:
    """A company is its CNPJ root and a person a keyed hash. A name or a masked CPF identifies nobody."""
    return f"""(SELECT t.*, coalesce({root}, pessoa) AS quem
        FROM {rows} t LEFT JOIN {facts.people(people)} USING (evidence_uid))"""


def _gap(registers: Registers) -> str:
    if not registers.windows():
        return "o CEIS não foi coletado por completo"
    return "não há cópia do CEIS da época da assinatura, e o cadastro só lista as sanções atuais"


def _finding(
    facts: Facts, act: dict[str, Any], sanctions: Sequence[dict[str, Any]], registers: Registers, towns: Towns
) -> Comparison:
    buyer = Buyer(act["ente_codigo"], act["orgao_nome"] or "", act["municipio_nome"], act["uf"], act["poder"])
    day = act["data_assinatura"]
    steps = [Step("Fornecedor", act["fornecedor_documento"]), Step("Comprador", buyer.name), Step(act["marco"], day)]
    state, reason = (
        State.INS,
        "O fornecedor consta de cadastro de sanções, mas o contrato não traz a data de assinatura.",
    )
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
        if state is State.OK and not registers.vouches_for(day):
            state, reason = State.INS, f"{reason} Outras sanções não podem ser descartadas: {_gap(registers)}."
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
        supplier=act["fornecedor_raiz"],
        parameters=[facts.always(parameter.name) for parameter in PARAMETERS],
        inputs=[act, *sanctions, *filter(None, [act["anterior"]])],
        steps=steps,
        remedy=_COLLECT,
    )


def _cases(registers: Registers) -> dict[str, Case]:
    consulted = ", ".join(slug.upper() for slug, days in registers.readings.items() if days)
    return {
        "OUT": Case(State.OUT, "com sanção vigente que alcança o comprador"),
        "REV": Case(State.REV, "com sanção que pede revisão humana"),
        "INS": Case(State.INS, f"sem conferência, pois {_gap(registers)}", lambda buyer: _COLLECT),
        "anonimo": Case(State.INS, "sem a data ou o documento completo do fornecedor"),
        "OK": Case(State.OK, f"sem impedimento em {consulted}"),
        "NA": Case(State.NA, "com fornecedor estrangeiro ou sem CPF nem CNPJ"),
    }


def _compare(facts: Facts, acts: Acts, registers: Registers) -> Iterator[Comparison]:
    done = _identified(facts, f"({acts.sql})", "fornecedor_raiz", acts.published)
    listed = _identified(facts, SANCTIONS, "cnpj_raiz", SANCTIONS)
    cases = _cases(registers)
    counts: dict[tuple[str, int], Counter[Case]] = defaultdict(Counter)
    matched = facts.rows(f"FROM {listed} SEMI JOIN {done} USING (quem) ORDER BY quem, urn")
    sanctions = {who: list(rows) for who, rows in itertools.groupby(matched, lambda row: row["quem"])}
    if sanctions:
        towns = known_towns(facts)
        for act in facts.rows(f"FROM {done} SEMI JOIN {listed} USING (quem) ORDER BY urn"):
            finding = _finding(facts, act, sanctions[act["quem"]], registers, towns)
            counts[act["comprador"], act["ano"]][
                cases[finding.state.name if act["data_assinatura"] else "anonimo"]
            ] += 1
            yield finding
    vouched = " OR ".join(f"data_assinatura BETWEEN '{a}' AND '{b}'" for a, b in registers.windows()) or "false"
    unmatched = f"""SELECT comprador, ano, CASE WHEN quem IS NULL AND fornecedor_tipo = 'PE' THEN 'NA'
            WHEN quem IS NULL OR data_assinatura IS NULL THEN 'anonimo' WHEN {vouched} THEN 'OK' ELSE 'INS' END,
            count(*)
        FROM {done} ANTI JOIN {listed} USING (quem) GROUP BY ALL"""
    for buyer, year, case, count in facts.con.execute(unmatched).fetchall():
        counts[buyer, year][cases[case]] += count
    for key, buyer in buyer_years(facts, acts.table).items():
        if key in counts:
            yield replace(summary(facts, buyer, acts.noun, counts[key]), scope={**buyer.scope, **acts.scope})


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    registers = Registers.of(facts, *(int(facts.always(parameter.name).value) for parameter in PARAMETERS))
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
    also_reads=(SANCTIONS, "atlas_municipios", "atlas_entes"),
    unit="BRL",
)
