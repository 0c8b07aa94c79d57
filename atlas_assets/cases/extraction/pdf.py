"""Reads a PDF with PDFium, and its scanned pages with Tesseract. Its metadata names the exporter, and is not read."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from atlas_assets.cases.errors import TimedOut
from atlas_assets.cases.extraction import ocr, stamps
from atlas_assets.cases.extraction.model import Page
from atlas_assets.cases.extraction.text import letters, tidy
from atlas_assets.errors import BadFile
from atlas_assets.files.confined import confined
from atlas_assets.progress import progress

T = TypeVar("T")
MAX_PAGES, MAX_MEMORY = 20_000, 2 << 30
_NO_TEXT, _LITTLE_TEXT = 25, 300  # letters; a scanner's watermark or another court's footer is little text
_SCAN_PIXELS = 500_000
_PROBED_PAGES = 5
_GRACE_SECONDS = 5  # so that a reader can say itself where its time ran out


def apart(reader: Callable[..., T], *arguments: Any, seconds: float = 120) -> T:
    """PDFium is not thread-safe, and aborts its process on a small file that expands without end."""
    try:
        return confined(reader, *arguments, memory=MAX_MEMORY, seconds=max(0, seconds) + _GRACE_SECONDS)
    except MemoryError:
        raise BadFile(
            f"the PDF is damaged, or needs over {MAX_MEMORY >> 30} GiB of memory: export the case again, or in parts"
        ) from None
    except TimeoutError:
        raise TimedOut("time ran out in reading the PDF") from None


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    import pypdfium2 as pdfium

    if b"%PDF-" not in data[:1024]:
        raise BadFile("the file is not a PDF" if data else "the file is empty")
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise BadFile("the PDF is encrypted: save a copy with no password, and send that") from None
        raise BadFile("the PDF is corrupt or truncated: export or download it again") from None
    with closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise BadFile(f"the PDF has over {MAX_PAGES:,} pages: export the case in parts")
        yield pdf


def check(data: bytes) -> None:
    """Raises `BadFile` unless it opens."""
    with opened(data):
        pass


@contextmanager
def page_of(pdf: Any, number: int) -> Iterator[Any]:
    import pypdfium2 as pdfium

    try:
        with closing(pdf[number - 1]) as page:
            yield page
    except pdfium.PdfiumError:
        raise BadFile(f"the PDF is corrupt at page {number}: export or download it again") from None


def rendered(page: Any, height: int, grayscale: bool = True) -> closing[Any]:
    return closing(page.render(scale=height / max(*page.get_size(), 1), grayscale=grayscale))


def _picture(page: Any, height: int) -> Any:
    with rendered(page, height) as bitmap:
        return bitmap.to_pil().copy()


def has_large_image(page: Any) -> bool:
    import pypdfium2 as pdfium

    sizes = (image.get_px_size() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    return any(width * height >= _SCAN_PIXELS for width, height in sizes)


def _layer(page: Any) -> str:
    with closing(page.get_textpage()) as layer:
        return str(layer.get_text_range())


def _text(page: Any) -> str:
    """PDFium scrambles sideways lines and words, as the stamp's are on a landscape or turned page.

    There, each direction of text is read on its own, with the page turned so that it is upright.
    """
    import pypdfium2 as pdfium

    rotation, (width, height) = page.get_rotation(), page.get_size()
    if not rotation and width <= height:
        return _layer(page)
    by_turn: dict[int, list[Any]] = defaultdict(list, {rotation: []})
    for item in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT, pdfium.raw.FPDF_PAGEOBJ_FORM], max_depth=1):
        matrix = item.get_matrix()
        turn = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 90) % 4 * 90
        by_turn[turn if item.type == pdfium.raw.FPDF_PAGEOBJ_TEXT else rotation].append(item)

    def show(turn: int, *shown: int) -> None:
        page.set_rotation(turn)
        for direction, items in by_turn.items():
            for item in items:
                pdfium.raw.FPDFPageObj_SetIsActive(item, direction in shown)

    texts = []
    for turn in by_turn:
        show(turn, turn)
        texts.append(_layer(page))
    show(rotation, *by_turn)
    return "\n".join(texts)


def _is_scanned(page: Any, body: str) -> bool:
    """Decided on the text that is left without the stamp, which alone has about 425 characters."""
    import pypdfium2 as pdfium

    if (count := letters(body[: 4 * _LITTLE_TEXT])) >= _LITTLE_TEXT:
        return False
    if count >= _NO_TEXT:
        return has_large_image(page)
    if count == len(body) == 0 and all(item.type == pdfium.raw.FPDF_PAGEOBJ_TEXT for item in page.get_objects()):
        return False
    picture = _picture(page, 400)
    inside_the_stamp = picture.crop((0, picture.height * 0.06, picture.width * 0.92, picture.height))
    return bool(inside_the_stamp.convert("L").getextrema()[0] < 235)


def _ocr(pdf: Any, number: int, seconds: float) -> str | None:
    import pypdfium2 as pdfium

    with page_of(pdf, number) as page:
        for text in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):  # already read, and drawn over the scan
            pdfium.raw.FPDFPageObj_SetIsActive(text, False)
        picture = _picture(page, ocr.HEIGHT)
    return ocr.tesseract(picture, seconds)


def _bookmarks(pdf: Any) -> dict[int, str]:
    targets = ((mark.get_dest(), mark.get_title()) for mark in pdf.get_toc())
    return {index + 1: title for dest, title in targets if dest and (index := dest.get_index()) is not None}


def read_pages(data: bytes, seconds: float) -> list[Page]:
    """With no stamp in the text layer or on the first scanned pages, the rest is not worth OCR."""
    deadline = time.monotonic() + seconds
    pages, stamped = [], False
    with opened(data) as pdf:
        bookmarks = _bookmarks(pdf)
        for number in range(1, len(pdf) + 1):
            if time.monotonic() > deadline:
                raise TimedOut(f"time ran out at page {number} of {len(pdf)}")
            with page_of(pdf, number) as page:
                text = tidy(_text(page))
                found, body = stamps.read(text)
                stamped = stamped or bool(found)
                pages.append(Page(number, text, bookmarks.get(number), needs_ocr=_is_scanned(page, body)))
        for tried, scan in enumerate(progress([page for page in pages if page.needs_ocr], "OCR")):
            if tried == _PROBED_PAGES and not stamped:
                break
            if (scanned := _ocr(pdf, scan.number, deadline - time.monotonic())) is None:
                break
            scan.scanned, scan.needs_ocr = tidy(scanned), False
            stamped = stamped or bool(stamps.read(scan.scanned)[0])
    return pages
