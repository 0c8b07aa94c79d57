"""A town's bodies. Its contracts are complete only for the days on which every body known today was read."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.dates import years
from atlas_assets.collect.request import RETRACTED, Claim
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import claims
from atlas_assets.sources.pncp.records import CONTRACT

Span = tuple[date, date]


class _Reading(NamedTuple):
    ente: str | None
    scope: str | None
    start: date
    end: date
    shortfall: str | None


def known_buyers(lake: Lake, code: str) -> set[str]:
    """The CNPJs of a municipality's bodies in what is already stored."""
    queries = {
        "atlas_entes": "SELECT cnpj FROM atlas_entes WHERE codigo_ibge = ? AND cnpj IS NOT NULL",
        "atlas_contratos": "SELECT DISTINCT orgao_cnpj FROM atlas_contratos WHERE ente_codigo = ?",
        "atlas_contratacoes": "SELECT DISTINCT orgao_cnpj FROM atlas_contratacoes WHERE ente_codigo = ?",
    }
    return {buyer for table, sql in queries.items() for (buyer,) in lake.known(table, sql, [code])}


def _readings(lake: Lake, code: str, buyers: Collection[str]) -> Iterator[_Reading]:
    """Of the town or of its bodies: those stored, and those that still wait to become evidence."""
    scopes = list(buyers)
    if stored := lake.scan_role(publications.latest(lake.catalog, ["evidence_pncp"]), "coverage"):
        sql = f"""SELECT ente_codigo, escopo, inicio, fim, motivo FROM {stored}
            WHERE tipo = ? AND (ente_codigo = ? OR list_contains(?, escopo))"""
        with lake.connect() as con:
            yield from map(_Reading._make, con.execute(sql, [CONTRACT.name, code, scopes]).fetchall())
    for (body,) in lake.catalog.read(sa.select(claims.c.corpo).where(claims.c.fonte == "pncp")):
        claim = msgspec.json.decode(body, type=Claim)
        for c in claim.covers:
            if c.kind == CONTRACT.name and c.start and c.end and (c.ente == code or c.scope in scopes):
                yield _Reading(c.ente, c.scope, c.start, c.end, claim.shortfall)


def to_read_again(lake: Lake, code: str, buyers: Collection[str]) -> list[Span]:
    """The claimed days of each year that was read without one of these bodies, or retracted and not read since."""
    claimed: dict[int, list[_Reading]] = defaultdict(list)
    read: dict[int, set[str]] = defaultdict(set)
    for reading in _readings(lake, code, buyers):
        for start, end in years(reading.start, reading.end):
            if reading.ente == code and reading.shortfall in (None, RETRACTED):
                claimed[start.year].append(reading._replace(start=start, end=end))
            elif reading.scope and not reading.shortfall:
                read[start.year].add(reading.scope)
    return [
        (min(r.start for r in parts), max(r.end for r in parts))
        for year, parts in sorted(claimed.items())
        if not read[year].issuperset(buyers) or any(r.shortfall for r in parts)
    ]
