"""What extraction gives. Pages count from 1, and no text here holds a full CPF."""

from datetime import date
from typing import Literal

import msgspec


class Page(msgspec.Struct):
    """`text` is the text layer, and `scanned` what OCR read. `needs_ocr` stays set where OCR could not run."""

    number: int
    text: str
    bookmark: str | None = None
    scanned: str = ""
    needs_ocr: bool = False


class Section(msgspec.Struct):
    name: str
    page: int
    excerpt: str
    text: str = ""  # whole, for the phase rules and the search; a result leaves it out


class Document(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A file of a movement (`1.2`), or the movement's own separator page (`1.0`)."""

    id: str
    kind: Literal["file", "movement"]
    type: str
    subtype: str
    movement_number: str
    movement: int
    movement_name: str | None
    movement_time: date | None
    label: str | None
    signer: str | None
    case_number: str
    docket: str  # `Processo` or `Recurso`
    page_start: int
    page_end: int
    ocr_pages: list[int]
    attached_copy: bool
    excerpt: str
    key_sections: list[Section]
    confidence: float
    confidence_signals: list[str]
    confidence_explanation: str
    needs_review: bool
    text: str = ""


class Extraction(msgspec.Struct, kw_only=True):
    """Of the cover only the class and subject are kept: the rest of it is personal data."""

    case_number: str
    system: str
    case_class: str | None
    subject: str | None
    secret: bool
    pages: int
    cover_pages: int
    movements: int
    files: int
    unread_pages: list[int]
    warnings: list[str]
    documents: list[Document]


def shown(document: Document) -> dict[str, object]:
    """A document as users get it: excerpts in place of whole texts."""
    sections = {s.name: {"page": s.page, "excerpt": s.excerpt} for s in document.key_sections}
    fields: dict[str, object] = msgspec.to_builtins(msgspec.structs.replace(document, text="", key_sections=[]))
    return fields | {"key_sections": sections}
