"""A DBC's records as Parquet, a bounded batch at a time.

Columns repeat few values, so each is dictionary-encoded as raw bytes, and only its distinct values are cleaned.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from atlas_assets.brazil import cnpj, cpf
from atlas_assets.evidence import masking
from atlas_assets.sources.datasus import dbc
from atlas_assets.sources.datasus.dbc import Field

BATCH_BYTES = 16 << 20
Bytes = npt.NDArray[np.uint8]
_DELETED, _SPACE, _PERSON = ord("*"), ord(" "), ord("1")
_CPF_DIGITS = 11
_BANK_ACCOUNT = ("CO_AGENC", "C_CORREN")


def _cells(rows: Bytes, field: Field) -> Bytes:
    return rows[:, field.offset : field.offset + field.width]


def _encoded(rows: Bytes, start: int, width: int) -> tuple[pa.Array, Bytes]:
    """Dictionary-encodes `width` bytes of each row. They are read as one integer where they fit, which is faster."""
    size = 1 << (width - 1).bit_length()
    if width <= 8 and start + size <= rows.shape[1]:
        words = rows[:, start : start + size].view(f"<u{size}") & (1 << 8 * width) - 1
        kind = pa.from_numpy_dtype(words.dtype)
    else:
        words, size, kind = rows[:, start : start + width].view(f"V{width}").copy(), width, pa.binary(width)
    encoded = pa.Array.from_buffers(kind, len(rows), [None, pa.py_buffer(words.view(np.uint8))]).dictionary_encode()
    distinct = np.frombuffer(encoded.dictionary.buffers()[1], np.uint8, len(encoded.dictionary) * size)
    return encoded.indices, distinct.reshape(-1, size)[:, :width]


def _distinct(rows: Bytes, field: Field, varies: npt.NDArray[np.bool_]) -> tuple[pa.Array, pa.Array]:
    """Each row's index among the field's distinct values, and those as trimmed Latin-1 text.

    Only the bytes that vary between rows are hashed: most are padding, and many fields are constant.
    """
    raw, varying = _cells(rows[:1], field), np.flatnonzero(varies[field.offset : field.offset + field.width])
    if len(varying):
        first, end = int(varying[0]), int(varying[-1]) + 1
        indices, distinct = _encoded(rows, field.offset + first, end - first)
        raw = raw.repeat(len(distinct), 0)
        raw[:, first:end] = distinct
    else:
        indices = pa.array(np.zeros(len(rows), np.int32))
    text = raw.tobytes().replace(b"\0", b" ").decode("latin-1").encode()
    offsets = np.arange(0, raw.size + 1, field.width, dtype=np.int32)
    if len(text) > raw.size:
        offsets[1:] += np.cumsum((raw > 127).sum(1), dtype=np.int32)
    values = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
    return indices, pc.ascii_trim(values, " ")


def _document(text: str, of_people: bool) -> str:
    """A CPF comes padded with zeros to any width. Only a valid CNPJ that is no valid CPF is safe in a CPF field."""
    digits = cnpj.bare(text).lstrip("0")
    if not (digits.isascii() and digits.isdigit() and 5 < len(digits) <= _CPF_DIGITS):
        return text
    number, company = digits.zfill(_CPF_DIGITS), len(text) >= 14 and cnpj.is_valid(digits.zfill(14))
    is_person = cpf.is_valid(number) or not company if of_people else cpf.is_valid(number) and not company
    return cpf.mask(number) if is_person else text


def _holds_documents(field: Field) -> bool:
    return field.width >= _CPF_DIGITS and any(word in field.name.upper() for word in ("CPF", "CGC", "CNPJ", "_DOC"))


def _masked(values: pa.Array, field: Field) -> pa.Array:
    if _holds_documents(field):
        of_people = any(word in field.name.upper() for word in ("CPF", "PF_DOC"))
        values = pa.array([_document(text, of_people) for text in values.to_pylist()], pa.string())
    if field.width >= _CPF_DIGITS and (found := masking.replacements(values)):
        values = pa.array([found.get(place, text) for place, text in enumerate(values.to_pylist())], pa.string())
    return values


def typed_fields(data: bytes) -> Iterator[tuple[str, str]]:
    """The type letter and column of each field that is a number or a date."""
    return ((f.type, f.name.lower()) for f in dbc.header_of(data).fields if not _is_text(f))


def _is_text(field: Field) -> bool:
    return field.type not in ("N", "D") or _holds_documents(field)


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text) if len(text) == 8 and text.isdigit() else None
    return None


def _typed(values: pa.Array, field: Field) -> pa.Array:
    """Null where a value is not what its field declares."""
    if field.type == "D":
        return pa.array(map(_day, values.to_pylist()), pa.date32())
    places = min(field.decimals, 10)
    precision = min(max(18, field.width), 28)  # room is left for a union with another layout's decimals
    fits = pc.match_substring_regex(values, rf"^-?\d{{0,{precision - places}}}(\.\d{{0,{places}}}0{{0,9}})?$")
    numbers = pc.if_else(pc.and_(fits, pc.match_substring_regex(values, r"\d")), values, None)
    exact = numbers.cast(pa.decimal128(precision, places))
    return exact if places or precision > 18 else exact.cast(pa.int64())


def _text(indices: pa.Array, values: pa.Array, absent: pa.Array) -> pa.Array:
    """Parquet takes a dictionary as it is, provided that the nulls are in its indices."""
    if absent.true_count:
        present = pc.invert(absent).take(indices)
        indices = pa.Array.from_buffers(indices.type, len(indices), [present.buffers()[1], indices.buffers()[1]])
    return pa.DictionaryArray.from_arrays(indices, values, safe=False)


def _columns(rows: Bytes, fields: Sequence[Field], municipality: Sequence[str]) -> Iterator[tuple[str, pa.Array]]:
    """Atlas's two columns, then the file's."""
    place, unreadable, own = pa.nulls(len(rows), pa.string()), [], []
    varies = rows.min(0, initial=255) < rows.max(0, initial=0)
    for field in fields:
        indices, values = _distinct(rows, field, varies)
        blank = pc.equal(values, "")
        if field.name.upper() in municipality:
            place = _text(indices, pc.utf8_slice_codeunits(values, 0, 6), blank)
        if _is_text(field):
            own.append((field.name, _text(indices, _masked(values, field), blank)))
            continue
        typed = _typed(values, field)
        own.append((field.name, typed.take(indices)))
        if (bad := pc.and_not(typed.is_null(), blank)).true_count:
            named = pc.binary_join_element_wise(f"{field.name.lower()}=", _masked(values, field), "; ", "")
            unreadable.append(pc.if_else(bad, named, "").take(indices))
    yield "codigo_municipio", place
    notes = pc.ascii_rtrim(pc.binary_join_element_wise(*unreadable, ""), "; ") if unreadable else None
    yield (
        "valores_ilegiveis",
        pc.if_else(pc.equal(notes, ""), None, notes) if unreadable else pa.nulls(len(rows), "utf8"),
    )
    yield from own


def _without_accounts(rows: Bytes, fields: Sequence[Field]) -> None:
    """CNES lists the bank account of a practitioner who is a natural person."""
    by_name = {field.name.upper(): field for field in fields}
    if "PF_PJ" in by_name:
        people = rows[:, by_name["PF_PJ"].offset] == _PERSON
        for name in by_name.keys() & _BANK_ACCOUNT:
            _cells(rows, by_name[name])[people] = _SPACE


def _constant(value: pa.Scalar, count: int) -> pa.Array:
    if value.is_valid and pa.types.is_string(value.type):
        return pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), pa.repeat(value, 1))
    return pa.repeat(value, count)


def to_parquet(
    data: bytes, constants: Mapping[str, Any], municipality: Sequence[str] = (), scratch: Path | None = None
) -> Iterator[tuple[memoryview, int]]:
    """Each batch's Parquet bytes and rows; one batch even for no rows. `constants` are Arrow scalars, by column."""
    header = dbc.header_of(data)
    step, fields = max(1, BATCH_BYTES // header.row_length), [field for field in header.fields if field.width]
    for number, batch in enumerate(dbc.batches(data, step, scratch)):
        rows = np.frombuffer(batch, np.uint8).reshape(-1, header.row_length)
        kept = np.flatnonzero(rows[:, 0] != _DELETED)
        rows = rows if len(kept) == len(rows) else rows[kept]
        _without_accounts(rows, fields)
        columns = {name: _constant(value, len(rows)) for name, value in constants.items()}
        columns["arquivo_linha"] = pa.array(kept + number * step + 1, pa.int64())
        for name, column in _columns(rows, fields, municipality):
            name = name.lower()
            while name in columns:  # Atlas's `ano` is the file's year, and a file may have its own
                name += "_origem"
            columns[name] = column
        sink = pa.BufferOutputStream()
        pq.write_table(
            pa.table(columns),
            sink,
            compression="zstd",
            compression_level=1,
            use_dictionary=[name for name in columns if name != "arquivo_linha"],
            column_encoding={"arquivo_linha": "DELTA_BINARY_PACKED"},
            write_statistics=list(constants),
            store_decimal_as_integer=True,
            store_schema=False,
        )
        yield memoryview(sink.getvalue()), len(rows)
