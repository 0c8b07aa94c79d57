"""Whether the body that imposed a sanction is the buyer, or belongs to the buyer's government.

The registers give the sanctioner only as free text. Each answer is True, False, or None for
"cannot tell", and None always goes to a person.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold

Towns = Mapping[str, Collection[str]]  # the folded names of each state's known municipalities
_HALL = r"(?:prefeitura|pref|municipio)(?: municipal| mun)?"
_COUNCIL = r"camara(?: municipal)?(?: de vereadores)?"
_NAMED_TOWN = re.compile(rf"(?:{_HALL}|{_COUNCIL})(?: d[oa] (?:municipio|cidade|estancia(?: \w+)?))? d[eoa]s? (.+)")
_UF_SUFFIX = re.compile(r"[\s(/–-]+([A-Z]{2})\)?\s*$")
_FILLER = frozenset({"de", "do", "da", "dos", "das", "e", "d", "s", "a", "sa"})


@dataclass(frozen=True)
class Buyer:
    """With no `name`, the buyer is a whole government, as in a screening."""

    ente: str | None
    name: str | None = None
    town: str | None = None
    uf: str | None = None
    branch: str | None = None


@dataclass(frozen=True)
class Sanctioner:
    name: str  # folded, without its state
    sphere: str | None
    uf: str | None
    town: str | None  # only where the name is a town hall's or a council's

    @property
    def branch(self) -> str | None:
        return _branch(self.name)

    @property
    def is_government(self) -> bool:
        """A town hall or a state's government, as against a court that only passed the sentence."""
        return bool(self.town) or self.name.startswith("governo d")


def _branch(name: str) -> str | None:
    patterns = {
        "L": "camara|assembleia|senado|tribunal de contas",
        "J": "tribunal|justica",
        "E": f"{_HALL}|governo|secretaria|ministerio d",
    }
    return next((branch for branch, start in patterns.items() if re.match(start, name)), None)


@lru_cache(maxsize=1 << 14)
def sanctioner(name: str | None, sphere: str | None, uf: str | None) -> Sanctioner:
    text = (name or "").strip()
    if (suffix := _UF_SUFFIX.search(text)) and suffix[1] in ibge.STATE_CODES:
        text, uf = text[: suffix.start()], uf or suffix[1]
    first_part = fold(re.split(r" [-–] |[/(,]", text)[0])
    town = _NAMED_TOWN.fullmatch(first_part)
    inferred = "MUNICIPAL" if town else "ESTADUAL" if first_part.startswith("governo do estado") else None
    if sphere and inferred and sphere != inferred:
        return Sanctioner(fold(text), None, None, None)  # the row contradicts itself
    return Sanctioner(fold(re.sub(r"\(.*?\)", "", text)), sphere or inferred, uf, town[1] if town else None)


def _alike(one: str, other: str) -> bool:
    shared = (set(one.split()) & set(other.split())) - _FILLER
    return bool(shared) or SequenceMatcher(None, one, other).ratio() >= 0.6


def town_of(who: Sanctioner, towns: Towns) -> str | None:
    """The known municipality of its state that a municipal body names."""
    known = towns.get(who.uf or "", ())
    if who.town:
        return who.town if who.town in known else None
    endings = (who.name[match.end() :] for match in re.finditer(r"\bd[eoa]s? ", who.name))
    return next((ending for ending in endings if ending in known), None)


def same_ente(who: Sanctioner, buyer: Buyer, towns: Towns) -> bool | None:
    if who.sphere == "FEDERAL":
        return None if buyer.ente is None else buyer.ente == ibge.UNION
    if who.sphere not in ("ESTADUAL", "MUNICIPAL"):
        return None
    buyer_uf = ibge.uf_of(buyer.ente or "") or buyer.uf
    if buyer.ente == ibge.UNION or (who.uf and buyer_uf and who.uf != buyer_uf):
        return False
    if buyer.ente is None:
        return None
    if ibge.is_municipality(buyer.ente) != (who.sphere == "MUNICIPAL"):
        return False
    if who.sphere == "ESTADUAL":
        return True if who.uf else None
    if not buyer.town:
        return None
    ours, theirs = fold(buyer.town), town_of(who, towns)
    if ours in (who.town, theirs):
        return True if who.uf else None  # 232 names belong to more than one town
    return False if theirs or (who.town and not _alike(who.town, ours)) else None


def same_body(who: Sanctioner, buyer: Buyer, towns: Towns) -> bool | None:
    ente = same_ente(who, buyer, towns)
    if ente is False:
        return False
    name = fold(buyer.name or "prefeitura")
    for office in (_HALL, _COUNCIL):
        if re.match(office, name):
            is_same_office = bool(re.match(office, who.name))
            return ente if is_same_office else None if buyer.name is None or not who.name else False
    if set(name.split()) - _FILLER == set(who.name.split()) - _FILLER and (ente or buyer.ente is None):
        return True
    return None if _alike(name, who.name) or " " not in who.name else False


def same_branch(who: Sanctioner, buyer: Buyer) -> bool | None:
    ours = _branch(fold(buyer.name or "prefeitura")) or (buyer.branch if buyer.branch in ("E", "L", "J") else None)
    return ours == who.branch if ours and who.branch else None
