"""Human review and right of reply: append-only notes, which never alter a computed state.

A note attaches to a rule and scope, so it stays beside the comparison when new data changes its uid.
"""

import re
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.reviews import reviews
from atlas_assets.publish.reader import COMPARISON_HISTORY, Reader

KINDS = ("revisao", "resposta")  # an auditor's review; the reply of whoever the comparison is about
MAX_AUTHOR, MAX_TEXT = 200, 20_000
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Note(msgspec.Struct, frozen=True):
    """`uid` and `estado` are those of the comparison that the author saw. `criado_em` is UTC."""

    id: int
    regra: str
    escopo: str
    codigo_ibge: str | None
    uid: str
    estado: str
    tipo: str
    autor: str
    texto: str
    criado_em: datetime


def _subject(lake: Lake, uid: str) -> dict[str, Any]:
    found = Reader(lake).rows(
        f"SELECT regra, escopo, codigo_ibge, uid, estado FROM {COMPARISON_HISTORY} WHERE uid = ? LIMIT 1", [uid]
    )
    if not found:
        raise NotFound(f"no comparison has the uid {uid[:60]!r}")
    return found[0]


def _public(what: str, text: str, limit: int) -> str:
    if not 0 < len(text := _UNPRINTABLE.sub("", text).strip()) <= limit:
        raise UsageError(f"a note's {what} must have from 1 to {limit:,} characters")
    return mask_text(text)


def add_note(lake: Lake, uid: str, author: str, text: str, kind: str = KINDS[0]) -> Note:
    """The caller has authenticated the operator. Notes are public, so CPFs are masked."""
    if kind not in KINDS:
        raise UsageError(f"a note is a {' or a '.join(KINDS)}, not {kind[:40]!r}")
    written = {"autor": _public("author", author, MAX_AUTHOR), "texto": _public("text", text, MAX_TEXT)}
    insert = reviews.insert().values(**_subject(lake, uid), **written, tipo=kind, criado_em=now())
    with lake.catalog.transaction() as connection:
        return Note(*connection.execute(insert.returning(*reviews.c)).one())


def list_notes(lake: Lake, regra: str | None = None, escopo: str | None = None, ente: str | None = None) -> list[Note]:
    """Oldest first. A comparison's notes are those with its `regra` and `escopo`."""
    wanted = {"regra": regra, "escopo": escopo, "codigo_ibge": ente}
    query = sa.select(reviews).filter_by(**{name: value for name, value in wanted.items() if value})
    return [Note(*row) for row in lake.catalog.read(query.order_by(reviews.c.id))]


def notes_on(lake: Lake, uid: str) -> list[Note]:
    """The notes on this comparison, and on its earlier and later forms."""
    subject = _subject(lake, uid)
    return list_notes(lake, subject["regra"], subject["escopo"])
