"""Decisions about the entities of the latest release. They take effect in the next one."""

from collections.abc import Sequence

from atlas_assets.entities import decisions, ids
from atlas_assets.entities.decisions import DIFFERENT, SAME, Decision, Doubt
from atlas_assets.entities.dedup import Named, Proposal, propose
from atlas_assets.entities.matching import Verdict
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.publish.graph import spelled
from atlas_assets.publish.reader import Reader


def groups_of(reader: Reader) -> ids.Groups:
    """The release's entities, with the decisions made since."""
    decided = decisions.in_force(reader.lake)
    groups = ids.Groups(decided[DIFFERENT])
    for row in reader.rows("SELECT id, entity_id FROM atlas_entity_redirects ORDER BY id"):
        groups.join(row["id"], row["entity_id"])
    for old, new, _ in decided[SAME]:
        if not groups.obstacle(old, new):
            groups.join(old, new)
    return groups


def _known(reader: Reader, text: str) -> str:
    """A QID may be new. A person's name and a bare acronym are known although they are no entity."""
    sql = """SELECT 1 FROM (SELECT entity_id FROM atlas_entities UNION ALL SELECT id FROM atlas_entity_redirects
        UNION ALL SELECT id FROM atlas_mention_spans) WHERE entity_id = ? LIMIT 1"""
    if not (ids.is_qid(entity_id := spelled(text)) or reader.rows(sql, [entity_id])):
        raise NotFound(f"no entity has the id {text[:80]!r}: see atlas_entities")
    return entity_id


def _types(reader: Reader, members: Sequence[str]) -> set[str]:
    sql = "SELECT tipo FROM atlas_entities WHERE list_contains(?, entity_id)"
    found = {row["tipo"] for row in reader.rows(sql, [list(members)])}
    return found | {"PER" for member in members if ids.scheme(member) == "per"}


def merge(lake: Lake, one: str, other: str, by: str, reason: str = "") -> Decision:
    """The second id stays, unless the first is of a stronger kind."""
    reader = Reader(lake)
    groups = groups_of(reader)
    loser, winner = sorted((groups.head(_known(reader, text)) for text in (one, other)), key=ids.rank, reverse=True)
    if loser == winner:
        raise UsageError(f"they are already one entity, {winner}")
    if obstacle := groups.obstacle(loser, winner):
        raise UsageError(f"they cannot be merged: {obstacle}")
    types = _types(reader, [*groups.members(loser), *groups.members(winner)])
    if "PER" in types and (types != {"PER"} or not ids.is_qid(winner)):
        raise UsageError("a person is never merged by name: merge the name into that person's Wikidata QID")
    if ids.scheme(winner) == "sigla" or "agencia" in (ids.scheme(loser), ids.scheme(winner)):
        raise UsageError("a news site is never merged, and an acronym only into an entity")
    made = Decision(SAME, loser, winner, "manual", reason)
    decisions.record(lake, [made], by)
    return made


def separate(lake: Lake, one: str, other: str, by: str, reason: str = "") -> Decision:
    """Two ids differ. This also breaks a link that Atlas made between them by itself."""
    reader = Reader(lake)
    first, second = _known(reader, one), _known(reader, other)
    merged = ids.Groups()
    for old, new, _ in decisions.in_force(lake)[SAME]:
        merged.join(old, new)
    if merged.head(first) == merged.head(second):
        raise UsageError("they are one id, or were merged: find the merge with `atlas entities log`, and undo it")
    made = Decision(DIFFERENT, first, second, "manual", reason)
    decisions.record(lake, [made], by)
    return made


def duplicates(lake: Lake) -> list[Proposal]:
    """Changes nothing. Sites, people and sole traders are never compared by name."""
    reader = Reader(lake)
    sql = """SELECT entity_id, any_value(e.tipo), any_value(e.nome), coalesce(sum(artigos), 0)::INTEGER
        FROM atlas_entities e JOIN atlas_entity_aliases USING (entity_id)
        WHERE e.tipo <> 'PER' AND agencia IS NULL AND NOT individual GROUP BY entity_id ORDER BY entity_id"""
    with reader.query(sql) as cursor:
        entities = [Named(*row) for row in cursor.fetchall()]
    return propose(entities, groups_of(reader), decisions.settled(lake))


def apply(lake: Lake, proposals: Sequence[Proposal], by: str) -> list[int]:
    """Logs the merges and queues the doubtful pairs. Returns the merges' numbers."""
    sure = [p for p in proposals if p.match.verdict is Verdict.SAME]
    doubtful = [p for p in proposals if p.match.verdict is Verdict.REVIEW]
    decisions.enqueue(lake, (Doubt(a.entity_id, b.entity_id, a.nome, b.nome, m.reason) for a, b, m in doubtful))
    return decisions.record(lake, (Decision(SAME, a.entity_id, b.entity_id, "dedup", m.reason) for a, b, m in sure), by)
