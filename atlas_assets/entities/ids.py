"""Entity ids, and which one survives when several turn out to name the same thing."""

import hashlib
import re
from collections.abc import Iterable, Sequence

from atlas_assets.brazil.names import fold

TYPES = ("ORG", "PER", "LOC", "LAW", "POLICY", "EVENT")
MAX_LENGTH, _MAX_OWNER = 64, 36
REGISTERS = ("ibge", "siorg", "cnpj", "norma")  # official identifiers, the strongest first
# A person's name, a bare acronym and what may be a company's name are only words until something links them.
FIRM = "firma"
UNRESOLVED_SQL = "(starts_with({0}, 'per:') OR starts_with({0}, 'sigla:') OR starts_with({0}, 'firma:'))"
_WIKIDATA = "wikidata"
_RANKS = {name: place for place, name in enumerate((*REGISTERS, _WIKIDATA))} | {"per": 8, "sigla": 9, FIRM: 9}


def internal(prefix: str, words: Iterable[str], owner: str = "") -> str:
    """`org:banco-mundial`, or `org:anm.ouvidoria` for a name that means something only within its owner.

    One that would be too long is cut, and ends in a hash of the whole.
    """
    within = fold(owner).replace(" ", "-")[:_MAX_OWNER]
    whole = f"{prefix.lower()}:{within}{'.' if within else ''}{'-'.join(words)}"
    if len(whole) <= MAX_LENGTH:
        return whole
    return f"{whole[: MAX_LENGTH - 11]}_{hashlib.sha256(whole.encode()).hexdigest()[:10]}"


def owner_of(entity_id: str) -> str:
    return entity_id.partition(":")[2].rpartition(".")[0]


def is_qid(entity_id: str) -> bool:
    return bool(re.fullmatch(r"Q[1-9]\d{0,17}", entity_id))


def scheme(entity_id: str) -> str:
    prefix, colon, _ = entity_id.partition(":")
    return prefix if colon else _WIKIDATA


def is_official(entity_id: str) -> bool:
    return scheme(entity_id) in REGISTERS


def rank(entity_id: str) -> int:
    """The lower wins a merge: an official identifier, then a QID, then an internal id."""
    return _RANKS.get(scheme(entity_id), 7)


class Groups:
    """Ids joined into entities. A join never overrides an identifier, or a decision that two ids differ."""

    def __init__(self, apart: Iterable[Sequence[str]] = ()) -> None:
        self._heads: dict[str, str] = {}
        self._members: dict[str, list[str]] = {}
        self._apart: dict[str, set[str]] = {}
        for one, other in apart:
            self._apart.setdefault(one, set()).add(other)
            self._apart.setdefault(other, set()).add(one)

    def head(self, entity_id: str) -> str:
        return self._heads.get(entity_id, entity_id)

    def members(self, entity_id: str) -> list[str]:
        head = self.head(entity_id)
        return self._members.get(head, [head])

    def obstacle(self, one: str, other: str) -> str | None:
        """Why two entities cannot be one."""
        ours, theirs = self.members(one), self.members(other)
        codes = {scheme(member): member for member in ours if rank(member) <= _RANKS[_WIKIDATA]}
        if clash := next((member for member in theirs if scheme(member) in codes), None):
            return f"{codes[scheme(clash)]} and {clash} are different entries of one register"
        if any(not self._apart.get(member, set()).isdisjoint(theirs) for member in ours):
            return "they were decided to be different"
        return None

    def join(self, loser: str, winner: str) -> str:
        """Returns the id given up. `winner` stays unless the other's id is of a stronger kind."""
        kept, dropped = sorted((self.head(winner), self.head(loser)), key=rank)
        if kept != dropped:
            moved = self._members.pop(dropped, [dropped])
            self._members.setdefault(kept, [kept]).extend(moved)
            self._heads.update(dict.fromkeys(moved, kept))
        return dropped
