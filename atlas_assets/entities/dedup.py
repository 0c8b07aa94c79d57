"""Finds the pairs worth comparing among many names, in time that grows with their number and not its square."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from atlas_assets.entities import ids
from atlas_assets.entities.matching import ACRONYM, Match, Name, Verdict, compare
from atlas_assets.progress import progress

NEIGHBOURS = 3  # how many of the next names in its block each one is compared with
LOOSE_BLOCK = 12  # a word left out of more names than this is what tells them apart: "Prefeitura de ..."


class Named(NamedTuple):
    entity_id: str
    tipo: str
    nome: str
    uses: int = 0


class Proposal(NamedTuple):
    loser: Named
    winner: Named
    match: Match


def _keys(name: Name) -> Iterator[tuple[bool, object]]:
    """Each block that a name falls in, and whether its members are the same but for spelling."""
    if name.law:
        yield True, name.law[:3]
        return
    yield True, name.sound
    if not name.is_public and (core := name.core):
        yield True, "".join(core)
    if name.acronym:
        yield False, (name.acronym,)
    yield False, name.words
    if len(name.words) > 2:
        for place in range(len(name.words)):
            yield False, name.words[:place] + name.words[place + 1 :]


def _pairs(entities: Sequence[Named], names: Sequence[Name]) -> set[tuple[int, int]]:
    blocks: dict[int, list[int]] = defaultdict(list)
    tight = set()
    for place in sorted(range(len(names)), key=lambda place: (names[place].sound, entities[place])):
        for is_tight, key in _keys(names[place]):
            blocks[block := hash((entities[place].tipo, names[place].years, key))].append(place)
            if is_tight:
                tight.add(block)
    return {
        (one, other)
        for block, members in blocks.items()
        if len(members) > 1 and (len(members) <= LOOSE_BLOCK or block in tight)
        for place, one in enumerate(members)
        for other in members[place + 1 : place + 1 + NEIGHBOURS]
    }


def _compared(entities: Sequence[Named], groups: ids.Groups) -> Iterator[Proposal]:
    names = [Name.of(entity.nome, entity.tipo) for entity in progress(entities, "names")]
    for one, other in progress(_pairs(entities, names), "pairs"):
        a, b = entities[one], entities[other]
        owners = {ids.owner_of(a.entity_id), ids.owner_of(b.entity_id)} - {""}
        if len(owners) < 2 and not groups.obstacle(a.entity_id, b.entity_id):
            found = compare(names[one], names[other], a.tipo)
            if found.verdict is not Verdict.DIFFERENT:
                winner, loser = sorted((a, b), key=lambda e: (ids.rank(e.entity_id), -e.uses, e.entity_id))
                yield Proposal(loser, winner, found)


def _doubt(proposal: Proposal, rivals: dict[str, set[str]]) -> str | None:
    """Why names that match are still not enough."""
    loser, winner, found = proposal
    if len(rivals[loser.entity_id]) > 1:
        return "the name fits more than one identifier"
    if ids.owner_of(loser.entity_id) != ids.owner_of(winner.entity_id):
        return "other bodies use this name too"
    if ids.scheme(winner.entity_id) == "ibge":
        return "a town shares its name with other places"
    if found.score == ACRONYM:
        return "an acronym may stand for other names"
    if ids.is_official(loser.entity_id):
        return "each has an official identifier of its own"
    if ids.scheme(winner.entity_id) == "cnpj" and found.score < ACRONYM:
        return "a company is not tied to a CNPJ by part of its name"
    return None


def propose(entities: Sequence[Named], groups: ids.Groups, settled: Iterable[frozenset[str]] = ()) -> list[Proposal]:
    """Merges, the surest first, and doubtful pairs. The merges are made in `groups`."""
    skipped = set(settled)
    found = [p for p in _compared(entities, groups) if frozenset((p.loser[0], p.winner[0])) not in skipped]
    found.sort(key=lambda p: (-p.match.score, p.winner, p.loser))
    rivals: dict[str, set[str]] = defaultdict(set)
    for loser, winner, match in found:
        if match.verdict is Verdict.SAME and ids.is_official(winner.entity_id):
            rivals[loser.entity_id].add(winner.entity_id)
    proposals = []
    absorbed: set[str] = set()
    for proposal in found:
        loser, winner, match = proposal
        if groups.head(loser.entity_id) == groups.head(winner.entity_id):
            continue
        if groups.obstacle(loser.entity_id, winner.entity_id):
            continue
        # Each merge rests on a direct match: A like B and B like C does not make A and C one.
        is_chain = match.score < ACRONYM and not absorbed.isdisjoint((loser.entity_id, winner.entity_id))
        doubt = "one of them was just merged into a third" if is_chain else _doubt(proposal, rivals)
        if match.verdict is Verdict.SAME and not doubt:
            groups.join(loser.entity_id, winner.entity_id)
            absorbed.add(loser.entity_id)
        elif match.verdict is Verdict.SAME:
            proposal = proposal._replace(match=Match(Verdict.REVIEW, match.score, f"{match.reason}, but {doubt}"))
        proposals.append(proposal)
    return proposals
