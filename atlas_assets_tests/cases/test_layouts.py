"""The real export's recorded lines, drawn into a PDF in each way that another export may draw them."""

import io
import json
import textwrap

import pytest
from reportlab.pdfgen.canvas import Canvas

from atlas_assets.cases.extraction.documents import extract, from_pages
from atlas_assets.cases.extraction.model import Page
from atlas_assets.cases.extraction.text import tidy

BODY = ["A parte requer o que segue, conforme a decisão de 01/02/2025.", "Nestes termos, pede deferimento"] * 4


def _draw(canvas, lines, x, y, how):
    for line in lines:
        for piece in textwrap.wrap(line, how["wrap"]) if "wrap" in how else [line]:
            left = x
            for part in how.get("split", lambda text: [text])(piece):
                canvas.drawString(left, y, part.rstrip())
                left += canvas.stringWidth(part)
            y -= 10


def rebuilt(rows, how):
    canvas = Canvas(file := io.BytesIO(), invariant=1)
    for row in rows:
        width, height = row["width"], row["height"]
        canvas.setPageSize((width, height))
        canvas.setPageRotation(how.get("rotate", 0))
        if how.get("rotate") in (90, 270):
            canvas.setPageSize((height, width))
        canvas.setFont("Helvetica", 8)
        lines = row["text"].split("\n")
        margin = [line for line in lines if line.startswith(("Documento assinado", "Validação"))]
        rest = [line for line in lines if line not in margin]
        own = len(rest) if not row["mov"] else 0
        if row["kind"] == "separator":
            own = next(place for place, line in enumerate(rest) if line.startswith("PROJUDI"))
        body, stamp = rest[:own] or BODY, rest[own:]
        folio = [line for line in stamp if line.startswith("Página")]
        stamp = [line for line in stamp if line not in folio]
        if how.get("as_recorded"):
            _draw(canvas, lines, 17, height - 22, how)
            canvas.showPage()
            continue
        for step in how.get("order", "bmsf"):
            canvas.saveState()
            if step == "b" and how.get("form"):
                canvas.beginForm(name := f"page{row['page']}")
                _draw(canvas, body, 60, height - 120, {})
                canvas.endForm()
                canvas.doForm(name)
            elif step == "b":
                _draw(canvas, body, 60, height - 120, {})
            elif step == "m":
                canvas.rotate(90)
                _draw(canvas, margin, 40, 35 - width, how)
            elif step == "f":
                _draw(canvas, folio, width - 50, height - how.get("folio", 10), {})
            elif width > height:
                canvas.rotate(-90)
                _draw(canvas, stamp, 17 - height, width - 22, how)
            else:
                _draw(canvas, stamp, 17, height - 22, how)
            canvas.restoreState()
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def facts(extraction):
    return [
        (d.movement_number, d.page_start, d.page_end, d.movement_time, d.movement_name, d.label, d.signer)
        for d in extraction.documents
    ]


LAYOUTS = {
    "stamp last": {},
    "recorded order": {"as_recorded": True},
    "stamp first": {"order": "sfmb"},
    "stamp, then the body": {"order": "mfsb"},
    "no folio": {"order": "smb"},
    "no folio, stamp last": {"order": "bms"},
    "folio beside the header": {"folio": 22},
    "folio beside the movement": {"folio": 32},
    "wrapped at 110": {"wrap": 110},
    "wrapped at 90": {"wrap": 90},
    "wrapped at 60": {"wrap": 60},
    "wrapped at 36": {"wrap": 36},
    "recorded order, wrapped": {"as_recorded": True, "wrap": 95},
    "word by word": {"split": lambda text: [f"{word} " for word in text.split()]},
    "turned 90": {"rotate": 90},
    "body in a form": {"form": True, "wrap": 90},
    "turned 180": {"rotate": 180},
    "turned 270": {"rotate": 270},
    "turned 90, word by word": {"rotate": 90, "split": lambda text: [f"{word} " for word in text.split()]},
}


@pytest.fixture
def rows(real):
    """The first page of each file and separator."""
    recorded = map(json.loads, (real / "cases/projudi-tjpr-export-pages.jsonl").read_text().splitlines())
    return [row for row in recorded if row["kind"] != "document" or "bookmark" in row]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_recorded_documents(rows, layout):
    expected = from_pages([Page(number, tidy(row["text"])) for number, row in enumerate(rows, 1)])

    found = extract(rebuilt(rows, LAYOUTS[layout]), 60)

    assert facts(found) == facts(expected)
    if not LAYOUTS[layout].get("as_recorded"):
        assert {d.text for d in found.documents if d.kind == "file"} == {"\n".join(BODY)}
