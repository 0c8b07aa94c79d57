"""What is computed from whole tables, kept up to date by recomputing only the keys that a release touched."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import msgspec

from atlas_assets.errors import NotFound
from atlas_assets.lake import releases
from atlas_assets.lake.publications import File, digest_of
from atlas_assets.lake.store import write_durably
from atlas_assets.publish.reader import Reader
from atlas_assets.publish.tables import all_tables
from atlas_assets.serve.index.contents import Summary, declared
from atlas_assets.serve.index.folder import Folder
from atlas_assets.serve.index.shelf import Lookup, Shelf, Spec, in_part

_MAX_LAYERS = 30


class Change(NamedTuple):
    """From the files `before` to now. `sql` gives the rows of the keys touched; one that has none left, with nulls."""

    before: list[str]
    sql: str


class _Last(msgspec.Struct):
    """The files that last held a summary, the hash of its SQL then, and their release."""

    files: list[str]
    digest: str
    release: int
    release_sha256: str


def _stored(reader: Reader, table: str) -> dict[tuple[str, str], tuple[bool, set[File], set[File]]]:
    outdated = reader.release.outdated
    return {
        (p.dataset, p.partition): (p.id in outdated, set(p.of("rows")), set(p.of("retired")))
        for p in reader.publications(table)
    }


def _touched(old: Reader, new: Reader, table: str) -> Iterator[str]:
    """SQL for some stored rows, among which is every one that the two releases do not show alike."""

    def scan(files: set[File]) -> str:
        return new.lake.scan(sorted(files, key=lambda file: file.sha256))

    before, after = _stored(old, table), _stored(new, table)
    keys = {(p.dataset, p.partition): p.key for p in new.publications(table)}
    for partition in sorted({*before, *after}):
        (was, old_rows, old_gone), (now, rows, gone) = (
            side.get(partition, (False, set(), set())) for side in (before, after)
        )
        if files := old_rows ^ rows if was == now else old_rows | rows:
            yield f"FROM {scan(files)}"
        if old_gone != gone and (kept := old_rows & rows):
            sides = " UNION ALL ".join(f"SELECT DISTINCT * FROM {scan(side)}" for side in (old_gone, gone) if side)
            moved = f"SELECT chave FROM ({sides}) GROUP BY chave, ausente_desde HAVING count(*) = 1"
            yield f'FROM {scan(kept)} WHERE "{keys[partition]}" IN ({moved})'


class Summaries:
    def __init__(self, reader: Reader, folder: Folder) -> None:
        self._reader, self._folder = reader, folder

    def _sql(self, summary: Summary, before: Reader | None = None) -> str:
        """With the SQL of each table that it names, and so with the hash of every file that it reads."""
        named = sorted(set(re.findall(r"\w+", summary.sql)) & all_tables().keys())
        views = {name: self._reader.view(name) for name in named}
        rows, first = f"FROM ({summary.sql}) resumo (chave)", ""
        views |= {name: f"FROM ({views[name]}) WHERE {in_part(key)}" for name, key in summary.by.items()}
        if before:
            touched = [
                f"SELECT {key} FROM ({declared(all_tables()[name], f'({stored})')})"
                for name, key in summary.by.items()
                for stored in _touched(before, self._reader, name)
            ]
            every = " UNION ALL ".join(["SELECT NULL::VARCHAR AS chave", *touched])
            wanted = f"chave IS NOT NULL AND {in_part('chave')}"
            first = f"tocadas AS MATERIALIZED (SELECT DISTINCT chave FROM ({every}) WHERE {wanted}), "
            views = {name: f"FROM ({views[name]}) WHERE {summary.by[name]} IN (FROM tocadas)" for name in named}
            rows = f"FROM tocadas LEFT JOIN ({rows}) USING (chave)"
        return f"WITH {first}{', '.join(f'{name} AS NOT MATERIALIZED ({sql})' for name, sql in views.items())} {rows}"

    def files(self, summary: Summary, make: Callable[[str, Change | None], list[str]]) -> list[str]:
        """`make` is given the whole summary's SQL and, if there is one, the change since the last one made."""
        lake, release, whole = self._reader.lake, self._reader.release, self._sql(summary)
        shapes = [all_tables()[name].typed() for name in summary.by]
        note, change = self._folder.path(f"{digest_of([summary, shapes])}.json"), None
        with suppress(FileNotFoundError, NotFound):
            last = msgspec.json.decode(note.read_bytes(), type=_Last)
            if all(self._folder.has(name) for name in last.files):
                if last.digest == digest_of(whole):
                    return last.files
                if summary.by and (before := Reader(lake, last.release)).release.sha256 == last.release_sha256:
                    change = Change(last.files, self._sql(summary, before))
        files = make(whole, change)
        if release.number == releases.latest_number(lake):
            write_durably(note, msgspec.json.encode(_Last(files, digest_of(whole), release.number, release.sha256)))
        return files

    def _layers(self, divisible: bool, whole: str, change: Change | None) -> list[str]:
        """Newest first, until the layers outweigh the one at the bottom twice over."""
        spec, below = Spec(whole, ("chave",), 1, divisible=divisible), []
        if change and len(change.before) < _MAX_LAYERS and not self._folder.has(spec.name):
            *layers, bottom = map(self._folder.size, change.before)
            if sum(layers) < 2 * bottom:
                spec, below = replace(spec, sql=change.sql), change.before
        Shelf.of(self._folder, spec)
        return [spec.name, *below]

    def lookup(self, summary: Summary) -> Lookup:
        names = self.files(summary, partial(self._layers, bool(summary.by)))
        return Lookup([Shelf(self._folder.path(name)) for name in names], "chave")
