"""The API that the Ministério da Gestão runs for both ObrasGov and TransfereGov.

It ignores a filter that it does not know and still answers 200, so each row is checked against the filter.
Rows have no update time: the only change signal is the date of the last load.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Any

from atlas_assets.collect.collection import Client, Step
from atlas_assets.collect.http import FetchFailed, Reply, Transient
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.model import Kind, Parsed, Record, Reject, Total
from atlas_assets.sources.parsing import attempt, names

PAGE_SIZE = 200
MAX_LOOKUPS = 500  # past this many ids, reading a whole table takes fewer requests than asking for each
LOADED_AT = "data_ultima_atualizacao"
LOAD = Kind("carga", "When the publisher last loaded what was read", names(f"{LOADED_AT} data_carga"))
Row = dict[str, Any]
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d[\d.]*(Z|[-+]\d\d:\d\d)?)?")


@dataclass(frozen=True)
class Resource:
    """One table of the API. A row is told by the field `mark`, and named by the fields in `key`.

    `place` completes a row's record. With `repeats`, the publisher serves and counts some rows twice.
    """

    path: str
    kind: Kind
    mark: str
    key: tuple[str, ...]
    dates: tuple[str, ...] = ()
    amounts: tuple[str, ...] = ()
    place: Callable[[Record], Record] = lambda record: record
    repeats: bool = False

    def key_of(self, row: Row) -> str:
        return ":".join(str(row.get(name) or "") for name in self.key)

    def record(self, row: Row, locator: str) -> Record:
        if type(row.get(self.key[0])) not in (str, int) or not row[self.key[0]]:
            raise ValueError(f"it has no {self.key[0]}")
        for name in self.dates:
            if row.get(name) is not None and not _is_date(row[name]):
                raise ValueError(f"{name} {row[name]!r} is not a date")
        for name in self.amounts:
            check_amount(row, name)
        return self.place(Record(self.kind, self.key_of(row), row, locator))


def _is_date(value: Any) -> bool:
    try:
        return bool(_ISO.fullmatch(value) and datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False


def check_amount(row: Row, name: str) -> None:
    if (value := row.get(name)) is not None and not (type(value) in (int, Decimal) and abs(value) < 10**14):
        raise ValueError(f"{name} {value!r} is not an amount")


def _rows(value: Any, path: str, marks: Collection[str]) -> Iterator[tuple[Any, str, int | None]]:
    """Each row with its locator and its listing's total: in a reply, an array, or an object of these."""
    if path.count("/") > 3 or not isinstance(value, list | dict) or any(mark in value for mark in marks):
        yield value, path, None
    elif isinstance(value, dict) and isinstance(value.get("data"), list):
        total = value.get("total_items")
        yield from ((row, f"{path}/data/{place}", total) for place, row in enumerate(value["data"]))
    elif isinstance(value, dict) and not all(isinstance(part, list | dict) for part in value.values()):
        yield value, path, None
    else:
        for name, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _rows(part, f"{path}/{str(name).replace('~', '~0').replace('/', '~1')}", marks)


def _load(scope: str, row: Row, locator: str) -> Record:
    if not _is_date(row[LOADED_AT]):
        raise ValueError(f"{LOADED_AT} {row[LOADED_AT]!r} is not a date")
    return Record(LOAD, scope, row, locator, updated=row[LOADED_AT])


def parse_rows(document: Document, resources: Sequence[Resource], refused: Mapping[str, str]) -> Iterator[Parsed]:
    """`refused` maps a field to the name of the layout that it gives away."""
    marks = {resource.mark: resource for resource in resources}
    for row, locator, total in _rows(document.json(), "", [LOADED_AT, *marks, *refused]):
        fields = row if isinstance(row, dict) else {}
        if resource := next((resource for mark, resource in marks.items() if mark in fields), None):
            if type(total) is int and not resource.repeats:
                yield Total(total)
            yield attempt(resource.record, row, locator or "/")
        elif LOADED_AT in fields:
            yield attempt(partial(_load, document.context.get("escopo", "geral")), row, locator or "/")
        elif layout := next((name for mark, name in refused.items() if mark in fields), None):
            raise BadFile(f"it is {layout}")
        else:
            yield Reject(locator or "/", f"not a row of {', '.join(r.path.rpartition('/')[2] for r in resources)}")


def _is_load(reply: Reply) -> None:
    if not (isinstance(reply.json, dict) and _is_date(reply.json.get(LOADED_AT))):
        raise FetchFailed(f"{reply.url}: the reply has no {LOADED_AT}", reply)


def _is_page(reply: Reply) -> None:
    page = reply.json
    counted = isinstance(page, dict) and all(type(page.get(name)) is int for name in ("total_pages", "total_items"))
    if not (counted and isinstance(page.get("data"), list) and all(isinstance(row, dict) for row in page["data"])):
        raise Transient("the reply has no page envelope")
    if page["total_items"] and not page["data"]:
        raise Transient("an empty page in the middle of a listing")


def last_load(client: Client, module: str = "") -> str:
    return str(client.fetch(f"{module}/data-atualizacao", check=_is_load).json[LOADED_AT])


@dataclass(frozen=True)
class Walk:
    """Reads listings of one load. Its replies are dated by that load, not by the clock."""

    step: Step
    loaded: date

    def read(self, resource: Resource, *keep: str, **filters: Any) -> list[Row]:
        """Every row that matches, cut down to its key and the fields in `keep`."""
        found: list[Row] = []
        at = datetime(self.loaded.year, self.loaded.month, self.loaded.day)
        number = pages = 0
        while number < max(pages, 1):
            number += 1
            params = {**filters, "pagina": number, "tamanho_da_pagina": PAGE_SIZE}
            reply = self.step.get(resource.path, params, records=False, dated=at, check=_is_page)
            page = reply.json
            if any(str(row.get(name)) != str(value) for row in page["data"] for name, value in filters.items()):
                raise FetchFailed(f"{reply.url}: the server ignores the filter {', '.join(filters)}")
            if page.get("page_number", number) != number:
                raise FetchFailed(f"{reply.url}: the server ignores the page number")
            if page["data"]:
                self.step.take(reply)
            found += [{k: v for k, v in row.items() if k in resource.key or k in keep} for row in page["data"]]
            pages = page["total_pages"]
        count = len(found) if resource.repeats else len(set(map(resource.key_of, found)))
        if count != page["total_items"]:
            raise FetchFailed(f"{reply.url}: got {count} distinct rows of {page['total_items']}")
        if not (found or filters):
            raise FetchFailed(f"{reply.url}: the whole table is empty")
        self.step.count = (self.step.count or 0) + count
        return found

    def read_for(self, resource: Resource, field: str, ids: Collection[Any]) -> list[Row]:
        """The rows whose `field` is one of `ids`."""
        if len(ids) > MAX_LOOKUPS:
            return [row for row in self.read(resource, field) if row.get(field) in ids]
        return [row for value in sorted(ids) for row in self.read(resource, **{field: value})]


@contextmanager
def walking(step: Step, scope: str, module: str = "") -> Iterator[Walk]:
    """A walk during which the publisher loaded again may have skipped rows, and fails."""
    before = last_load(step.collection, module)
    yield Walk(step, date.fromisoformat(before[:10]))
    after = step.get(f"{module}/data-atualizacao", records=False, context={"escopo": scope}, check=_is_load)
    if after.json[LOADED_AT] != before:
        raise FetchFailed("the publisher loaded new data during the reading; run it again")
    step.take(after)


def ids_of(rows: Sequence[Row], field: str) -> set[Any]:
    return {row[field] for row in rows if type(row.get(field)) in (str, int)}
