"""One sanction against one buyer on one date: its dates, its kind and its legal reach, together."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.rules.model import State
from atlas_assets.rules.sanctions import parties
from atlas_assets.rules.sanctions.kinds import Kind, kind_of
from atlas_assets.rules.sanctions.parties import Buyer, Sanctioner, Towns


class Assessment(NamedTuple):
    state: State
    reason: str
    kind: Kind


@dataclass(frozen=True)
class Occasion:
    """A signature. `listed_until` is the last day on which the sanction may be taken to be still listed."""

    buyer: Buyer
    day: date
    contract_end: date | None = None
    listed_until: date | None = None


def _by_law(kind: Kind, who: Sanctioner, buyer: Buyer, towns: Towns) -> bool | None:
    match kind.reach:
        case "todos":
            return True
        case "ente":
            return parties.same_ente(who, buyer, towns)
        case "orgao":
            return parties.same_body(who, buyer, towns)
        case "uniao":
            return buyer.ente == ibge.UNION
        case "lesado" if who.is_government:
            return parties.same_ente(who, buyer, towns)
    return None


def _conflicts(declared: str | None, inside: bool, who: Sanctioner, buyer: Buyer, towns: Towns) -> bool:
    """Whether the register's own scope field, when it is filled, may say the opposite of the law."""
    scope = fold(declared or "")
    if scope in ("", "sem informacao"):
        return False
    if scope.startswith("todas as esferas"):
        return not inside
    ente = bool(parties.same_ente(who, buyer, towns))
    if scope.startswith("em todos os poderes"):
        return inside != ente
    if scope.startswith("na esfera e no poder"):
        return inside != (ente and parties.same_branch(who, buyer) is not False)
    if scope.startswith("no orgao"):
        return inside != bool(parties.same_body(who, buyer, towns))
    return True


def _reach(sanction: Mapping[str, Any], kind: Kind, buyer: Buyer, towns: Towns) -> tuple[State, str]:
    who = parties.sanctioner(sanction["orgao_sancionador"], sanction["orgao_esfera"], sanction["orgao_uf"])
    inside = _by_law(kind, who, buyer, towns)
    if inside is None:
        return State.REV, "não é possível dizer se ela alcança este comprador"
    if _conflicts(sanction["abrangencia"], inside, who, buyer, towns):
        return State.REV, f"a abrangência declarada, “{sanction['abrangencia']}”, diverge do alcance previsto em lei"
    if inside:
        return State.OUT, "ela alcança este comprador"
    if kind.outside is State.OK:
        return State.OK, "ela não alcança este comprador"
    return (
        State.REV,
        "o seu alcance sobre este comprador é controverso ou depende de fatos que o cadastro não traz",
    )


def assess(sanction: Mapping[str, Any], occasion: Occasion, towns: Towns) -> Assessment:
    """`sanction` is a row of `atlas_sancoes`. Its first and last days are both in force."""
    kind = kind_of(sanction["categoria"], sanction["fundamentacao"])
    start, end, day = sanction["data_inicio"], sanction["data_fim"], occasion.day
    removed = sanction["ausente_desde"] and sanction["ausente_desde"].date()
    ended = end and day > end and not (start and start > end)

    def result(state: State, text: str) -> Assessment:
        by = f", aplicada por {sanction['orgao_sancionador']}" if sanction["orgao_sancionador"] else ""
        return Assessment(state, f"{sanction['cadastro']} {sanction['codigo_sancao']}, {kind.name}{by}: {text}.", kind)

    if kind.reach == "ninguem":
        return result(State.OK, f"consta como “{sanction['categoria']}”")
    if ended and not kind.open_ended:
        return result(State.OK, f"terminou em {end:%d/%m/%Y}, antes da assinatura")
    if removed and removed <= day:
        return result(State.OK, f"já não constava do cadastro em {removed:%d/%m/%Y}")
    if ended:
        return result(
            State.REV,
            f"o prazo mínimo terminou em {end:%d/%m/%Y}, mas ela dura até a reabilitação, que o cadastro não mostra",
        )
    state, reach = _reach(sanction, kind, occasion.buyer, towns)
    if start and day < start:
        if state is State.OUT and occasion.contract_end and start <= occasion.contract_end:
            return result(
                State.REV,
                f"começou em {start:%d/%m/%Y}, com o contrato em vigor; uma prorrogação exige nova consulta",
            )
        return result(State.OK, f"começou em {start:%d/%m/%Y}, depois da assinatura")
    if state is State.OK:
        return result(state, reach)
    doubts = (
        (not start or (end and start > end), "o cadastro não traz datas utilizáveis"),
        (not end and not kind.open_ended, "o cadastro não traz a data final"),
        (
            not end and occasion.listed_until and day > occasion.listed_until,
            "ela não tem data final, e o cadastro coletado é anterior à assinatura",
        ),
        (
            sanction["data_publicacao"] and sanction["data_publicacao"] > day,
            "ela só foi publicada depois da assinatura",
        ),
        (
            removed and (not end or removed <= end),
            "ela saiu do cadastro antes do seu término, e pode ter sido anulada",
        ),
    )
    if doubt := next((text for applies, text in doubts if applies), None):
        return result(State.REV, f"{reach}; {doubt}")
    return result(state, f"vigorava na data da assinatura, e {reach}")
