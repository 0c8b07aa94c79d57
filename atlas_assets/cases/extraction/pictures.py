"""A page as a picture for the reviewer, with every CPF that can be read on it blacked out."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from atlas_assets.brazil import cpf
from atlas_assets.cases.extraction import ocr
from atlas_assets.cases.extraction.pdf import apart, has_large_image, opened, page_of, rendered
from atlas_assets.errors import NotFound

Box = tuple[int, int, int, int]
_HEIGHT, _OCR_SECONDS = 1300, 60
_AS_TYPED = {0x0D: "", 0x0A: " ", 0xA0: " ", 0x02: "-", 0xFFFE: "-"}


def _in_a_cpf(pieces: Sequence[str]) -> set[int]:
    """The places of the pieces that, read in a row, spell a CPF."""
    owners = [place for place, piece in enumerate(pieces) for _ in piece]
    text = "".join(pieces)
    spans = (match.span(1) for match in re.finditer(f"(?=({cpf.CANDIDATE}))", text))
    found = (range(start, end) for start, end in spans if cpf.mask_text(text[start:end]) != text[start:end])
    return {owners[place] for span in found for place in span if text[place].isdigit()}


def _written(page: Any, bitmap: Any) -> Iterator[Box]:
    import pypdfium2 as pdfium

    to_pixels = bitmap.get_posconv(page).to_bitmap
    with closing(page.get_textpage()) as layer:
        codes = (pdfium.raw.FPDFText_GetUnicode(layer, index) for index in range(layer.count_chars()))
        for index in _in_a_cpf([_AS_TYPED.get(code, chr(min(code, 0xFFFF))) for code in codes]):
            left, bottom, right, top = layer.get_charbox(index, loose=True)
            xs, ys = zip(to_pixels(left, bottom), to_pixels(right, top), strict=True)
            yield min(xs), min(ys), max(xs), max(ys)


def _scanned(picture: Any) -> Iterator[Box]:
    rows = (line.split("\t") for line in (ocr.tesseract(picture, _OCR_SECONDS, "tsv") or "").splitlines())
    words = [row for row in rows if row[0] == "5"]
    for place in _in_a_cpf([f"{word[11]} " for word in words]):
        left, top, width, height = map(int, words[place][6:10])
        yield left, top, left + width, top + height


def _png(data: bytes, number: int) -> bytes:
    from PIL import ImageDraw

    with opened(data) as pdf:
        if not 1 <= number <= len(pdf):
            raise NotFound(f"the PDF has {len(pdf)} pages, and no page {number}")
        with page_of(pdf, number) as page:
            is_scan = has_large_image(page)
            with rendered(page, ocr.HEIGHT if is_scan else _HEIGHT, grayscale=False) as bitmap:
                picture, boxes = bitmap.to_pil().convert("RGB"), list(_written(page, bitmap))
    for box in [*boxes, *(_scanned(picture) if is_scan else ())]:
        ImageDraw.Draw(picture).rectangle(box, "black")
    picture.thumbnail((_HEIGHT, _HEIGHT))
    picture.save(image := io.BytesIO(), "PNG")
    return image.getvalue()


def page_image(data: bytes, number: int) -> bytes:
    """A PNG. A CPF in a scan is hidden only if OCR reads it."""
    return apart(_png, data, number)
