"""Whether the body that imposed a sanction is the buyer, or belongs to the buyer's government.

The registers give the sanctioner only as free text. Each answer is True, False, or None for
"cannot tell", and None always goes to a person.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.entities.sanctioners import COUNCIL, HALL, Sanctioner, Towns, branch_of, sanctioner, town_of

__all__ = ["Buyer", "Sanctioner", "Towns", "same_body", "same_branch", "same_ente", "sanctioner"]

_FILLER = frozenset({"de", "do", "da", "dos", "das", "e", "d", "s", "a", "sa"})
_IN_MANY_TOWNS = _FILLER | {"sao", "santa", "santo", "nova", "novo", "sul", "norte", "oeste"}


@dataclass(frozen=True)
class Buyer:
    """With no `name`, the buyer is a whole government, as in a screening."""

    ente: str | None
    name: str | None = None
    town: str | None = None
    uf: str | None = None
    branch: str | None = None


def _alike(one: str, other: str, common: frozenset[str] = _FILLER) -> bool:
    """Whether one name may be the other, shortened or mistyped."""
    ours, theirs = ([word for word in name.split() if word not in common] for name in (one, other))
    return bool(set(ours) & set(theirs)) or SequenceMatcher(None, " ".join(ours), " ".join(theirs)).ratio() >= 0.6


def _same_town(who: Sanctioner, town: str, towns: Towns) -> bool | None:
    ours, theirs = fold(town), town_of(who, towns)
    if ours == theirs or (not theirs and ours.replace(" ", "") == (who.town or "").replace(" ", "")):
        return True if who.uf else None  # 232 names belong to more than one town
    return False if theirs or (who.town and not _alike(who.town, ours, _IN_MANY_TOWNS)) else None


def same_ente(who: Sanctioner, buyer: Buyer, towns: Towns) -> bool | None:
    if who.sphere == "FEDERAL":
        return None if buyer.ente is None else buyer.ente == ibge.UNION
    buyer_uf = ibge.uf_of(buyer.ente or "") or buyer.uf
    elsewhere = who.uf and buyer_uf and who.uf != buyer_uf
    if who.sphere not in ("ESTADUAL", "MUNICIPAL"):  # of whatever sphere, a body in another state is not a local one
        return False if elsewhere and ibge.uf_of(buyer.ente or "") else None
    if buyer.ente == ibge.UNION or elsewhere:
        return False
    if buyer.ente is None:
        return None
    if ibge.is_municipality(buyer.ente) != (who.sphere == "MUNICIPAL"):
        return False
    if who.sphere == "ESTADUAL":
        return True if who.uf else None
    return _same_town(who, buyer.town, towns) if buyer.town else None


def same_body(who: Sanctioner, buyer: Buyer, towns: Towns) -> bool | None:
    ente = same_ente(who, buyer, towns)
    if ente is False:
        return False
    name = fold(buyer.name or "prefeitura")
    for office in (HALL, COUNCIL):
        if re.match(office, name):
            is_same_office = bool(re.match(office, who.name))
            return ente if is_same_office else None if buyer.name is None or not who.name else False
    if set(name.split()) - _FILLER == set(who.name.split()) - _FILLER:
        # Many towns have a body of the same name, such as SERVIÇO AUTÔNOMO DE ÁGUA E ESGOTO.
        unique = (
            who.sphere in ("FEDERAL", "ESTADUAL") or "consorcio" in name or (buyer.town and fold(buyer.town) in name)
        )
        return True if ente or (buyer.ente is None and unique) else None
    return None if _alike(name, who.name) or " " not in who.name else False


def same_branch(who: Sanctioner, buyer: Buyer) -> bool | None:
    ours = branch_of(fold(buyer.name or "prefeitura")) or (buyer.branch if buyer.branch in ("E", "L", "J") else None)
    return ours == who.branch if ours and who.branch else None
