"""Rule 7: a contract signed while its supplier was barred from contracting with that buyer."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step, policy, worst
from atlas_assets.rules.procurement.buyers import CONTRACTS, BuyerYear, buyer_years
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
_LABELS = {
    State.OUT: "Assinados com sanção vigente que alcança o comprador",
    State.REV: "Com sanção que pede revisão humana",
    State.INS: "Que não puderam ser conferidos",
    State.OK: "Conferidos, sem impedimento",
    State.NA: "Com fornecedor estrangeiro, a que a regra não se aplica",
}


def _identified(facts: Facts, table: str, root: str) -> str:
    """A company is its CNPJ root and a person a keyed hash. A name or a masked CPF identifies nobody."""
    return f"""(SELECT t.*, coalesce({root}, pessoa) AS quem
        FROM {table} t LEFT JOIN {facts.people(table)} USING (evidence_uid))"""


def _gap(registers: Registers) -> str:
    if not registers.windows():
        return "o CEIS não foi coletado por completo"
    return "não há cópia do CEIS da época da assinatura, e o cadastro só lista as sanções atuais"


def _finding(
    facts: Facts,
    contract: dict[str, Any],
    sanctions: Sequence[dict[str, Any]],
    registers: Registers,
    towns: Towns,
) -> Comparison:
    buyer = Buyer(
        contract["ente_codigo"],
        contract["orgao_nome"] or "",
        contract["municipio_nome"],
        contract["uf"],
        contract["poder"],
    )
    day = contract["data_assinatura"]
    steps = [
        Step("Fornecedor", contract["fornecedor_documento"]),
        Step("Comprador", buyer.name),
        Step("Assinatura", day),
    ]
    state, reason = (
        State.INS,
        "O fornecedor consta de cadastro de sanções, mas o contrato não traz a data de assinatura.",
    )
    if day:
        found = []
        for sanction in sanctions:
            one = assess(
                sanction,
                Occasion(buyer, day, contract["data_vigencia_fim"], registers.listed_until(sanction)),
                towns,
            )
            branch = sanction["documento"] != contract["fornecedor_documento"]
            note = (
                f" A sanção está em outro estabelecimento da mesma raiz de CNPJ ({sanction['documento']})."
                if branch
                else ""
            )
            found.append((one.state, one.reason + note))
            steps.append(Step(one.reason + note, one.state.value))
        state = worst(one for one, _ in found)
        reason = next(text for one, text in found if one is state)
        if state is State.OK and not registers.vouches_for(day):
            state, reason = (
                State.INS,
                f"{reason} Outras sanções não podem ser descartadas: {_gap(registers)}.",
            )
    return Comparison(
        contract["ente_codigo"],
        contract["ano"],
        state,
        reason,
        scope={"contrato": contract["numero_controle_pncp"]},
        value=contract["valor_global"],
        level="achado",
        supplier=contract["fornecedor_raiz"],
        parameters=[facts.always(parameter.name) for parameter in PARAMETERS],
        inputs=[contract, *sanctions],
        steps=steps,
        remedy=_COLLECT,
    )


def _summary(facts: Facts, buyer: BuyerYear, counts: Counter[State], registers: Registers) -> Comparison:
    state = worst([*+counts, *([] if buyer.coverage else [State.INS])])
    total, flagged = buyer.contracts.records, counts[State.OUT] + counts[State.REV]
    said = [f"{flagged} de {total} contrato(s) têm fornecedor com sanção a examinar."] if flagged else []
    if counts[State.INS]:
        why = _gap(registers) + ("; ou faltam a data ou o documento do fornecedor" if registers.windows() else "")
        said.append(f"{counts[State.INS]} de {total} contrato(s) não puderam ser conferidos: {why}.")
    if not buyer.coverage:
        said.append(f"Os contratos de {buyer.year} não foram coletados por completo.")
    consulted = ", ".join(slug.upper() for slug, days in registers.readings.items() if days)
    return Comparison(
        buyer.ente,
        buyer.year,
        state,
        " ".join(said) or f"Nenhum dos {total} contrato(s){buyer.so_far} tem fornecedor impedido em {consulted}.",
        scope=buyer.scope,
        level="resumo",
        parameters=[facts.always(parameter.name) for parameter in PARAMETERS],
        sets=[buyer.contracts],
        steps=[
            Step("Cadastros coletados por completo", consulted or "nenhum"),
            Step("Contratos do ano", total),
            *(Step(label, counts[one]) for one, label in _LABELS.items()),
        ],
        remedy=_COLLECT if counts[State.INS] else buyer.remedy,
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    registers = Registers.of(facts, *(int(facts.always(parameter.name).value) for parameter in PARAMETERS))
    contracts, listed = (
        _identified(facts, CONTRACTS, "fornecedor_raiz"),
        _identified(facts, SANCTIONS, "cnpj_raiz"),
    )
    counts: dict[tuple[str, int], Counter[State]] = defaultdict(Counter)
    matched = facts.rows(f"FROM {listed} SEMI JOIN {contracts} USING (quem) ORDER BY quem, urn")
    sanctions = {who: list(rows) for who, rows in itertools.groupby(matched, lambda row: row["quem"])}
    if sanctions:
        towns = known_towns(facts)
        for contract in facts.rows(
            f"SELECT * EXCLUDE (objeto) FROM {contracts} SEMI JOIN {listed} USING (quem) ORDER BY urn"
        ):
            finding = _finding(facts, contract, sanctions[contract["quem"]], registers, towns)
            counts[contract["comprador"], contract["ano"]][finding.state] += 1
            yield finding
    vouched = " OR ".join(f"data_assinatura BETWEEN '{a}' AND '{b}'" for a, b in registers.windows()) or "false"
    unmatched = f"""SELECT comprador, ano, CASE WHEN quem IS NOT NULL AND ({vouched}) THEN 'OK'
            WHEN fornecedor_tipo = 'PE' THEN 'NA' ELSE 'INS' END, count(*)
        FROM {contracts} ANTI JOIN {listed} USING (quem) GROUP BY ALL"""
    for buyer, year, state, count in facts.con.execute(unmatched).fetchall():
        counts[buyer, year][State[state]] += count
    for key, buyer in buyer_years(facts).items():
        yield _summary(facts, buyer, counts[key], registers)


SANCTIONED_SUPPLIER = Rule(
    slug="sancao-vigente-contrato",
    number=7,
    version=1,
    title="Sanção vigente na assinatura do contrato",
    method=(
        "Cruza cada contrato com os cadastros de sanções pela raiz do CNPJ, e decide por três fatos juntos: a data "
        "da assinatura, o tipo da sanção segundo a sua base legal, e o alcance que a lei dá a esse tipo. "
        "O primeiro e o último dia da sanção contam como vigentes, por critério do Atlas."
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
    driven_by=(CONTRACTS,),
    also_reads=(SANCTIONS, "atlas_municipios", "atlas_entes"),
    unit="BRL",
)
