"""One comparison: its manifest, and the evidence that it cites."""

import bisect
from collections.abc import Mapping
from typing import Any

from atlas_assets.errors import NotFound
from atlas_assets.publish.reader import COMPARISON_HISTORY, Reader
from atlas_assets.rules import all_rules
from atlas_assets.rules.facts import SET_SUMMARY_SQL
from atlas_assets.serve.index.contents import INLINE_MEMBERS, MEMBER_SQL
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row, decode
from atlas_assets.serve.index.slices import slice_for
from atlas_assets.serve.queries.evidence import refuse_suppressed


def stored(edition: Edition, uid: str) -> Row:
    """The comparison's row, current or superseded."""
    if not (row := edition.comparisons.first(uid.strip().lower())):
        refuse_suppressed(edition, uid)
        raise NotFound(f"Não há comparação com este uid na release {edition.release.number}.")
    return row | {"atual": edition.retired.first(row["uid"]) is None}


def _first_release(edition: Edition, uid: str) -> int:
    """History only grows, so the release that introduced a uid is found by bisection."""

    def holds(number: int) -> bool:
        return bool(Reader(edition.lake, number).rows(f"SELECT 1 FROM {COMPARISON_HISTORY} WHERE uid = ?", [uid]))

    return 1 + bisect.bisect_left(range(1, edition.release.number), True, key=holds)


def _page(members: list[Row], more: bool, release: int) -> Row:
    return {"release": release, "membros": members, "proximo": members[-1]["evidence_uid"] if more else None}


def _members(edition: Edition, uid: str, cited: Mapping[str, Any], after: str, limit: int) -> Row | None:
    """From this release while the set's hash holds in it, else from the one that introduced the comparison."""
    where = " AND ".join(f'"{column}" IS NOT DISTINCT FROM ?' for column in cited["filtro"]) or "true"
    sql = f"""SELECT * FROM (
        SELECT {SET_SUMMARY_SQL}, min_by({MEMBER_SQL}, evidence_uid, {limit + 1}) FILTER (evidence_uid > ?)
        FROM {cited["tabela"]} WHERE {where}) conjunto (registros, sha256, membros)"""
    parameters, number = [after, *cited["filtro"].values()], edition.release.number
    [found] = edition.rows(sql, parameters, *slice_for(cited["tabela"], cited["filtro"]))
    if found["sha256"] != cited["sha256"]:
        number = edition.once(("first release", uid), lambda: _first_release(edition, uid))
        [found] = Reader(edition.lake, number).rows(sql, parameters)
    if found["sha256"] != cited["sha256"]:
        return None
    members = found["membros"] or []
    return _page(members[:limit], len(members) > limit, number)


def members(edition: Edition, uid: str, position: int, cursor: str, limit: int) -> Row:
    """A page of one input set, in order of evidence uid."""
    row = stored(edition, uid)
    sets = decode(row["manifesto"]).get("conjuntos", [])
    if not 0 <= position < len(sets):
        raise NotFound(f"Esta comparação cita {len(sets)} conjunto(s), numerados a partir de 0.")
    if not (page := _members(edition, row["uid"], sets[position], cursor, limit)):
        raise NotFound("Os registros deste conjunto mudaram antes de entrar em uma release.")
    return {**edition.stamp, "uid": row["uid"], **sets[position], **page}


def _input_sets(edition: Edition, uid: str, manifest: Row, may_wait: bool) -> list[Row] | None:
    sets = []
    for position, cited in enumerate(manifest.get("conjuntos", [])):
        page: Row | None = _page([], False, edition.release.number)
        if indexed := edition.first_members(cited):
            page = _page(indexed, cited["registros"] > INLINE_MEMBERS, edition.release.number)
        elif cited["registros"] and not may_wait:
            return None
        elif cited["registros"]:
            page = _members(edition, uid, cited, "", INLINE_MEMBERS)
        url = f"/api/public/atlas/comparacao/{uid}/conjuntos/{position}"
        sets.append({**cited, **(page or {"release": None, "membros": None, "proximo": None}), "url": url})
    return sets


def from_index(edition: Edition, uid: str, may_wait: bool = False) -> Row | None:
    """None when the answer needs SQL over an older release, and the caller may not wait for that."""
    row = stored(edition, uid)
    manifest = decode(row["manifesto"])
    if (sets := _input_sets(edition, row["uid"], manifest, may_wait)) is None:
        return None
    rule = all_rules().get(row["regra"])
    return {
        **edition.stamp,
        **row,
        "titulo": rule and rule.title,
        "unidade": rule and rule.unit,
        "escopo": manifest["escopo"],
        "desatualizada": row["atual"] and edition.outdated.first(row["uid"]) is not None,
        "manifesto": manifest,
        "manifesto_canonico": row["manifesto"],
        "entradas": [
            {**cited, "evidence_uid": evidence}
            for cited, evidence in zip(manifest["entradas"], row["evidence_uids"], strict=True)
        ],
        "conjuntos": sets,
        "revisoes": edition.live.notes(row["regra"], row["escopo"]),
    }


def comparison(edition: Edition, uid: str) -> Row:
    found = from_index(edition, uid, may_wait=True)
    assert found is not None
    return found
