"""The canonical form of a record: RFC 8785 JSON, with no nulls.

A number that a double cannot carry exactly is kept as a string, so that nothing is rounded.
"""

import hashlib
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any
from urllib.parse import quote

import msgspec

from atlas_assets.sources.usual import Usual

_MAX_SAFE_INTEGER = 2**53 - 1
_SORTED = msgspec.json.Encoder(order="sorted")
_AS_GIVEN = msgspec.json.Encoder()
_RAW = msgspec.Raw  # already canonical
_AS_THEY_ARE = frozenset({str, bool, _RAW})


def _number(value: Decimal) -> int | float | str | msgspec.Raw:
    """What msgspec has to be given to write the number as ECMAScript does."""
    text = str(value)
    if len(text) <= 15 and text[-1] <= "9" and "E" not in text and value:  # a double keeps any 15 digits
        return _RAW(text.rstrip("0").rstrip(".") if "." in text else text)
    double = float(value)
    shortest = repr(double)
    if Decimal(shortest) != value or abs(double) > _MAX_SAFE_INTEGER:
        if not value.is_finite() or abs(value.adjusted()) > 400:
            raise ValueError(f"the number {value:.3g} is out of range")
        plain = format(value, "f")
        return plain.rstrip("0").rstrip(".") if "." in plain else plain
    if double.is_integer():
        return int(double)
    if "e" not in shortest:
        return double
    return msgspec.Raw(format(Decimal(shortest), "f" if abs(double) >= 1e-6 else "e"))


def _clean(value: Any) -> Any:
    kind = type(value)
    if kind is dict:
        return {k: v if type(v) in _AS_THEY_ARE else _clean(v) for k, v in value.items() if v is not None}
    if kind is Decimal:
        return _number(value)
    if kind is int:
        return value if -_MAX_SAFE_INTEGER <= value <= _MAX_SAFE_INTEGER else str(value)
    if kind is list or kind is tuple:
        return [item if type(item) in _AS_THEY_ARE else _clean(item) for item in value]
    if kind is float:
        return _number(Decimal(repr(value)))
    return value.isoformat() if isinstance(value, date) else value


@cache
def _open_fields(shape: type[Usual]) -> list[str]:
    return [field.name for field in msgspec.structs.fields(shape) if field.type is Any]


def canonical_usual(record: Usual) -> bytes:
    """Its types vouch for all but its `Any` fields, which are cleaned in place."""
    for name in _open_fields(type(record)):
        if (value := getattr(record, name)) is not None:
            setattr(record, name, _number(value) if type(value) is Decimal else _RAW(canonical(value)))
    return _SORTED.encode(record)


def _rebuilt(value: Any, text: Callable[[str], str]) -> Any:
    """With keys in UTF-16 order, and `text` applied to every key and string."""
    if isinstance(value, dict):
        items = [(text(key), _rebuilt(item, text)) for key, item in value.items()]
        return dict(sorted(items, key=lambda item: item[0].encode("utf-16-be")))
    if isinstance(value, list):
        return [_rebuilt(item, text) for item in value]
    return text(value) if isinstance(value, str) else value


def canonical(value: Any, text: Callable[[str], str] | None = None) -> bytes:
    """`text` rewrites each string on the way, which is how CPFs are masked."""
    cleaned = _clean(value)
    payload = _SORTED.encode(cleaned)
    # Code-point order differs from the UTF-16 order of the RFC only beyond U+FFFF: four bytes in UTF-8.
    if text or 0xF0 in payload or 0xF1 in payload or 0xF2 in payload or 0xF3 in payload or 0xF4 in payload:
        return _AS_GIVEN.encode(_rebuilt(cleaned, text or str))
    return payload


def content_hash(payload: bytes) -> str:
    return hashlib.sha256(payload).hexdigest()


def urn(source: str, kind: str, key: str) -> str:
    plain = key.replace("/", "%2F") if key.isascii() and not key.strip(_PLAIN) else quote(key, safe=":,=")
    return f"urn:atlas:br:{source}:{kind}:{plain}"


_PLAIN = "0123456789-/:abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
# The one definition of an evidence uid, as SQL over the columns that it is made from.
UID_SQL = "'ev_' || left(sha256(urn || '@' || versao || '@' || content_hash), 32)"
