"""One snapshot to canonical records. It touches no catalog, so it can run in any process."""

import hmac
import itertools
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.errors import OUT_OF_MEMORY, AtlasError, BadFile
from atlas_assets.evidence import masking
from atlas_assets.evidence.canonical import canonical, canonical_usual, content_hash, urn
from atlas_assets.files.document import Document
from atlas_assets.lake.store import Store
from atlas_assets.sources.model import Parsed, Record, Reject, Source, Total
from atlas_assets.sources.usual import Usual

BATCH_RECORDS = 10_000
MAX_REPORTED = 50
_TEXT = (
    "tipo",
    "urn",
    "payload_canonico",
    "localizador",
    "dia",
    "atualizado",
    "ente_codigo",
    "escopo",
    "pessoa",
)
SCHEMA = pa.schema([(name, pa.string()) for name in (*_TEXT, "content_hash")])


@dataclass(frozen=True)
class Snapshot:
    id: int
    sha256: str
    name: str
    context: str
    imported: bool
    replayed: bool = False


@dataclass
class Extraction:
    """`path` is an Arrow file of the records. With `error`, the snapshot as a whole is unreadable."""

    snapshot: Snapshot
    path: Path
    records: int = 0
    rejects: list[Reject] = field(default_factory=list)
    totals: set[int] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)
    error: str | None = None

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Reads the records once, and frees their file."""
        with pa.memory_map(str(self.path)) as file:
            for batch in pa.ipc.open_stream(file):
                yield batch.append_column("snapshot_id", pa.repeat(self.snapshot.id, len(batch)))
        self.path.unlink()


def person_key(secret: bytes, cpf: str) -> str:
    """Keyed, because a plain hash of eleven digits is undone by trying them all."""
    return hmac.new(secret, cpf.encode(), "sha256").hexdigest()


def _parsed(source: Source, document: Document) -> Iterator[Parsed]:
    members = document.members()
    for member in members:
        where = f"{mask_text(member.name)}: " if len(members) > 1 else ""
        try:
            items = source.parse(member)
            if where:
                items = (one if isinstance(one, Total) else one._replace(locator=where + one.locator) for one in items)
            yield from items
        except BadFile as error:
            raise BadFile(f"{where}{error}") from error


def _unknown(record: Record, found: set[str]) -> None:
    kind, data = record.kind, record.data
    if not kind.fields.issuperset(data):
        found.update(f"{kind.name}: field {name}" for name in data.keys() - kind.fields if data[name] is not None)
    for path, known in kind.codes.items():
        value: Any = data
        for name in path:
            value = value.get(name) if type(value) is dict else None
        if value is not None and (isinstance(value, dict | list) or value not in known):
            found.add(f"{kind.name}: {'.'.join(path)} = {str(value)[:60]}")


def _payload(record: Record, unknown: set[str]) -> bytes:
    for name in record.kind.volatile:
        record.data.pop(name, None)
    if len(unknown) < MAX_REPORTED:
        _unknown(record, unknown)
    return canonical(record.data)


def _rows(source: str, items: Iterable[Parsed], secret: bytes, into: Extraction) -> Iterator[tuple[Any, ...]]:
    undated: dict[str, int] = {}
    for item in items:
        if not isinstance(item, Record):
            into.totals.add(item.records) if isinstance(item, Total) else into.rejects.append(item)
            continue
        kind, key, data, locator, day, updated, ente, scope, person = item
        try:
            payload = canonical_usual(data) if isinstance(data, Usual) else _payload(item, into.unknown)
        except (ValueError, RecursionError) as error:
            into.rejects.append(Reject(locator, str(error)))
            continue
        name = urn(source, kind.name, key)
        if updated is None:  # with no update time, nothing says which of two different rows is the record
            if undated.setdefault(name, hash(payload)) != hash(payload):
                into.rejects.append(Reject(locator, f"the key {key} repeats with different content"))
                continue
            if len(undated) > 100 * BATCH_RECORDS:
                undated.clear()
        yield (
            kind.name,
            name,
            payload,
            locator,
            day,
            updated,
            ente,
            scope,
            person and person_key(secret, person),
        )


def _text(values: list[Any]) -> pa.Array:
    """Bytes are payloads, and so UTF-8 already."""
    return pa.array(values, pa.binary()).view(pa.string())


def _batch(rows: list[tuple[Any, ...]]) -> pa.RecordBatch:
    values = dict(zip(_TEXT, map(list, zip(*rows, strict=True)), strict=True))
    columns = {name: _text(column) for name, column in values.items()}
    for name in ("payload_canonico", "urn"):
        if masked := masking.replacements(columns[name]):
            for row, text in masked.items():
                values[name][row] = text.encode()
            columns[name] = _text(values[name])
    hashes = _text(list(map(content_hash, values["payload_canonico"])))
    return pa.record_batch([*columns.values(), hashes], SCHEMA)


def extract(source: Source, store: Store, secret: bytes, folder: Path, snapshot: Snapshot) -> Extraction:
    result = Extraction(snapshot, folder / f"{uuid.uuid4().hex}.arrow")
    try:
        document = Document.of(snapshot.name, store.get_blob(snapshot.sha256), msgspec.json.decode(snapshot.context))
        rows = _rows(source.slug, _parsed(source, document), secret, result)
        with pa.ipc.new_stream(str(result.path), SCHEMA) as writer:
            while batch := list(itertools.islice(rows, BATCH_RECORDS)):
                writer.write_batch(_batch(batch))
                result.records += len(batch)
        if not result.records and result.rejects:
            locator, reason = result.rejects[0]
            raise BadFile(f"it holds no {source.slug} record ({locator}: {reason})")
        if not result.records and snapshot.imported:
            raise BadFile("it holds no records")
    except AtlasError as error:
        result.error = str(error)
    except MemoryError:
        result.error = OUT_OF_MEMORY
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        if snapshot.replayed:  # it was readable once, so the fault is the new parser's
            raise
        # Left waiting, one odd file would stop every later one of its source.
        result.error = mask_text(f"its shape is not one that the parser knows ({error!r:.200})")
    result.rejects = [Reject(mask_text(locator), mask_text(reason)[:500]) for locator, reason in result.rejects]
    result.unknown = set(map(mask_text, result.unknown))
    return result
