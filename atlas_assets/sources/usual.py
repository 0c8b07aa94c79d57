"""Reads JSON records by their usual shape, at a third of the cost of a dict. Others are read as plain JSON."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict, TypeVar, cast

import msgspec

from atlas_assets.files.document import Document

Whole = Annotated[int, msgspec.Meta(gt=-(2**31), lt=2**31)]
LARGE_BYTES = 16 << 20  # past this, a file's records are decoded one at a time
_MISFIT = (msgspec.DecodeError, ValueError, RecursionError)


class Usual(msgspec.Struct, rename="camel", omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A record whose fields and codes are all known.

    A field is text, a boolean, a date, a `Whole` or another `Usual`, and by default None. The record's own fields
    may also be `Any`, as each fraction must be.
    """


U = TypeVar("U", bound=Usual)


def sorted_fields(shape: type[U]) -> type[U]:
    """The same shape with its fields in canonical order, which spares sorting them for each record."""
    fields = [
        (field.name, field.type, msgspec.field(default=field.default, name=field.encode_name))
        for field in sorted(msgspec.structs.fields(shape), key=lambda field: field.encode_name)
    ]
    return cast(type[U], msgspec.defstruct(shape.__name__, fields, bases=(Usual,), kw_only=True))


def as_dict(item: Any) -> Any:
    """A record as `Document.json` gives it, but for its nulls."""
    return msgspec.to_builtins(item, builtin_types=[Decimal]) if isinstance(item, Usual) else item


@cache
def _decoder(shape: Any, *members: str) -> msgspec.json.Decoder[Any]:
    """Of one record or, with `members`, of a page."""
    if members:
        page = TypedDict("page", {**dict.fromkeys(members, NotRequired[Any]), members[0]: list[shape]})  # type: ignore[misc]
        shape = page | list[shape]
    return msgspec.json.Decoder(shape, float_hook=Decimal)


class Pages(NamedTuple):
    """A source's pages: an array of records, alone or as the first of an object's `members`."""

    shape: type[Usual]
    members: tuple[str, ...]

    def read(self, document: Document) -> Any:
        """As `Document.json`, but an array's items are to be taken through `items`."""
        if document.is_json:
            data = document.read()
            large = len(data) > LARGE_BYTES
            with suppress(*_MISFIT):
                return _decoder(msgspec.Raw if large else self.shape, *self.members).decode(data)
            with suppress(*_MISFIT):
                if large and len(lines := _decoder(msgspec.Raw).decode_lines(data)) > 1:
                    return lines
        return document.json(lines=True)

    def items(self, array: list[Any]) -> Iterable[Any]:
        return self._decoded(array) if array and type(array[0]) is msgspec.Raw else array

    def _decoded(self, array: list[msgspec.Raw]) -> Iterator[Any]:
        for raw in array:
            try:
                yield _decoder(self.shape).decode(raw)
            except _MISFIT:
                one = Document.of("", bytes(raw))
                yield self.read(one) if one.is_json else Document.of("", b"[%b]" % bytes(raw)).json()[0]
