"""Tells the source's many formats apart."""

import io
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, read_sheet
from atlas_assets.sources.cells import streamed_as
from atlas_assets.sources.model import Parsed, Record
from atlas_assets.sources.noticias import pages, records
from atlas_assets.sources.parsing import attempt, each_item, each_row

_SHEETS = (
    (records.ARTICLE, ("title", "content"), records.article),
    (records.BODY, ("siorg_code", "name"), records.body),
    (records.AGENCY, ("key", "name", "parent"), records.agency),
    (records.PROGRAMME, ("name", "aliases"), records.programme),
)
_JSON = msgspec.json.Decoder(float_hook=Decimal)


def _parquet(document: Document) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(document.read()))
        columns = [name for name in file.schema_arrow.names if name not in records.ARTICLE.volatile]
        for batch in file.iter_batches(2000, columns=columns):
            yield from batch.to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise BadFile(f"the Parquet file is truncated or damaged ({error})") from error


def _is_json_lines(document: Document) -> bool:
    with document.open() as stream:
        first = next(line for line in stream if line.strip()).strip()
        return document.first_character == "{" and first.endswith(b"}") and any(line.strip() for line in stream)


def _json_lines(document: Document) -> Iterator[Parsed]:
    number = 0
    with io.TextIOWrapper(document.open(), "utf-8-sig") as stream:
        try:
            for number, line in enumerate(stream, 1):
                if line.strip():
                    yield attempt(_item, _JSON.decode(line), f"line {number}")
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BadFile(f"line {number}: the JSON is truncated or malformed ({error})") from error


def _item(item: Any, locator: str) -> Record:
    return records.article(pages.from_plone(item) if isinstance(item, dict) and "@id" in item else item, locator)


def _json(value: Any) -> Iterator[Parsed]:
    if isinstance(value, list):
        return each_item(value, _item)
    if isinstance(units := value.get("unidades"), list):
        bodies = records.bodies_of(units).items()
        return (attempt(records.body, body, f"/unidades/{place}") for place, body in bodies)
    if isinstance(value.get("items"), list) and "title" not in value:
        return each_item(value["items"], _item, "/items")
    return iter([attempt(_item, value, "/")])


def _sheet(document: Document) -> Iterator[Parsed]:
    encoding = streamed_as(document, "utf-8")
    for kind, required, make in _SHEETS:
        try:
            return each_row(read_sheet(document, required, kind.fields | kind.volatile | {"id"}, None, encoding), make)
        except NoHeader:
            continue
    wanted = "; ".join(f"{', '.join(required)} ({kind.name})" for kind, required, _ in _SHEETS)
    raise BadFile(f"it is none of the news source's formats; a table needs the columns {wanted}")


def parse(document: Document) -> Iterator[Parsed]:
    if document.head.startswith(b"PAR1"):
        return each_item(_parquet(document), records.article)
    if document.is_json:
        return _json_lines(document) if _is_json_lines(document) else _json(document.json())
    if document.first_character != "<":
        return _sheet(document)
    data = document.read()
    if not document.is_html or any(root in document.head for root in (b"<rss", b"<rdf:RDF", b"<feed")):
        return each_item(pages.from_feed(data), records.article)
    is_article = document.context or b"documentPublished" in data
    listed = [] if document.context or (is_article and b"tileItem" not in data) else pages.from_listing(data)
    return each_item(listed or [pages.from_page(data, document.context)], records.article)
