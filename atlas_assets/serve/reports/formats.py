"""A working paper as one self-contained HTML file, or as a PDF. The same paper always gives the same bytes."""

import io
from typing import Any
from xml.sax.saxutils import escape

from atlas_assets.serve.portal.render import templates
from atlas_assets.serve.reports.paper import Item, Paper

_COUNTED = ("achados", "conferidos", "sem decisão")
_TONES = {"fora": "#a3261c", "revisao": "#63399b", "atencao": "#825000", "dentro": "#1a6639"}
_GREY = "#56635f"


def to_html(paper: Paper) -> bytes:
    counts = zip(paper.counts, _COUNTED, strict=True)
    return templates().get_template("report.html").render(paper=paper, counts=counts, tones=_TONES).encode()


def to_pdf(paper: Paper) -> bytes:
    from reportlab.lib.pagesizes import A4
    from reportlab.lib.styles import ParagraphStyle
    from reportlab.platypus import CondPageBreak, HRFlowable, Paragraph, SimpleDocTemplate, Table

    def text(words: str, size: float = 9.5, font: str = "Helvetica", after: str = "", **style: Any) -> Paragraph:
        shape = ParagraphStyle("", fontName=font, fontSize=size, leading=size * 1.35, **style)
        return Paragraph(escape(words).replace("\n", "<br/>") + after, shape)

    def entry(item: Item) -> list[Any]:
        tag = f' &nbsp;<font color="{_TONES.get(item.tone, _GREY)}">{escape(item.tag)}</font>'
        facts = [[text(label, 8.5), text(value, 8.5, alignment=2)] for label, value in item.facts]
        shading = [("BACKGROUND", (0, 0), (-1, -1), "#f5f3ec"), ("VALIGN", (0, 0), (-1, -1), "TOP")]
        return [
            CondPageBreak(60),
            HRFlowable("100%", 0.4, color="#cfcbc0", spaceBefore=5, spaceAfter=4),
            text(item.title, font="Helvetica-Bold", after=tag),
            text(item.text, spaceAfter=2),
            *([Table(facts, ["68%", "32%"], style=shading, splitInRow=1, spaceAfter=3)] if facts else []),
            text(" · ".join(item.references), 7.5, textColor=_GREY),
        ]

    def footer(canvas: Any, document: Any) -> None:
        canvas.setFont("Helvetica", 7.5)
        canvas.drawString(56, 30, f"Atlas · {uid} · release {paper.release}{' · dados fictícios' * paper.fictional}")
        canvas.drawRightString(A4[0] - 56, 30, str(document.page))

    uid = paper.uid
    summary = "  ·  ".join(f"{count} {name}" for count, name in zip(paper.counts, _COUNTED, strict=True))
    story: list[Any] = [
        text(paper.title, 20, "Times-Bold", spaceAfter=6),
        *(text(line, 8.5, textColor=_GREY) for line in paper.preamble),
    ]
    story.append(text(summary, 12, "Helvetica-Bold", spaceBefore=10))
    for section in paper.sections:
        story += [CondPageBreak(110), text(section.title, 15, "Times-Bold", spaceBefore=18)]
        story.append(text(section.lead if section.items else "Nenhum item nesta release.", 8.5, textColor=_GREY))
        story += [part for item in section.items for part in entry(item)]
    margins: dict[str, Any] = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), 50)
    document = SimpleDocTemplate(
        out := io.BytesIO(), pagesize=A4, title=paper.title, author="Atlas", lang="pt-BR", invariant=1, **margins
    )
    document.build(story, onFirstPage=footer, onLaterPages=footer)
    return out.getvalue()


FORMATS = {"pdf": (to_pdf, "application/pdf"), "html": (to_html, "text/html")}
