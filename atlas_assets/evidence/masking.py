"""Finds CPFs in columns of text. RE2 picks the few candidates, and only those are looked at in Python."""

from contextlib import suppress
from decimal import Decimal

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from atlas_assets.brazil import cpf
from atlas_assets.evidence.canonical import canonical

_DECODER = msgspec.json.Decoder(float_hook=Decimal)


def masked_json(payload: str) -> str:
    """Masks the strings of canonical JSON. Its numbers are amounts, and stay unless their field's name says CPF."""
    if cpf.mask_text(payload) == payload and "\\" not in payload and "cpf" not in payload.lower():
        return payload
    return canonical(cpf.mask_fields(_DECODER.decode(payload)), cpf.mask_text).decode()


def masked_cell(text: str) -> str:
    if text.startswith(("{", "[")):
        with suppress(ValueError, msgspec.DecodeError):
            if (masked := masked_json(text)) == text or "***." in masked:
                return masked
            return text
    return cpf.mask_text(text)


def replacements(column: pa.Array | pa.ChunkedArray) -> dict[int, str]:
    """The masked text of each row that holds a CPF."""
    candidates = pc.match_substring_regex(column, cpf.CANDIDATE)
    pairs = zip(pc.indices_nonzero(candidates).to_pylist(), column.filter(candidates).to_pylist(), strict=True)
    return {row: masked for row, text in pairs if (masked := masked_cell(text)) != text}
