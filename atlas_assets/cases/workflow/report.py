"""The approved analysis as a PDF."""

import io
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

from atlas_assets.cases.workflow import wording

Lines = Iterator[tuple[str, str]]  # a style, and its text


def _phase(phase: dict[str, Any], result: dict[str, Any]) -> Lines:
    yield "Heading2", f"{phase['number']}. {phase['label']}: {wording.STATUSES[phase['status']]}"
    if not phase["evidence"]:
        return
    yield "Italic", wording.verdict(phase["review"])
    yield "Heading4", "Onde aparece"
    yield from (("BodyText", wording.evidence(item)) for item in phase["evidence"])
    yield "Heading4", wording.steps_title(phase)
    yield from (("BodyText", f"{step['action']} ({step['article']}).") for step in phase["next_steps"])
    yield "Heading4", "Precedentes do STJ"
    for precedent in (*phase["precedents"], *phase["cited_not_valid"]):
        yield "BodyText", f"{wording.precedent(precedent)}: {precedent['text']}"
    if not phase["precedents"]:
        yield "BodyText", wording.no_precedent(result)


def _lines(result: dict[str, Any]) -> Lines:
    case = result["case"]
    yield "Title", f"Processo {case['case_number']}"
    yield "Heading3", wording.standing(result)
    yield "BodyText", f"Revisão final: {wording.verdict(result['final_review'])}"
    yield "BodyText", f"{case['pages']} páginas, {case['movements']} movimentações e {case['files']} arquivos."
    yield from (("BodyText", f"Atenção: {warning}") for warning in result["warnings"])
    yield "Italic", wording.DISCLAIMER
    for phase in result["phases"]:
        yield from _phase(phase, result)
    yield "Heading2", "Documentos"
    for document in (document for document in result["documents"] if document["kind"] == "file"):
        what = f"{document['label'] or 'sem rótulo'} ({document['type']}, {document['subtype']})"
        where = (
            f"Mov. {document['movement_number']}, {wording.day(document['movement_time'])}, {wording.pages(document)}"
        )
        yield "BodyText", f"{where}: {what}" + (". Conferir." if document["needs_review"] else "")
    yield "Heading2", "Identificação"
    yield "BodyText", f"Execução {result['workflow_id']}, versão {result['version']}"
    yield (
        "BodyText",
        f"Regras {result['options']['rules_version']}; analisado em {wording.moment(result['analysed_at'])}",
    )
    yield "BodyText", f"SHA-256 do PDF: {result['pdf_sha256']}"


def report(result: dict[str, Any], fictional: bool) -> bytes:
    marks = ["Documento reservado", *["segredo de justiça"] * result["case"]["secret"], *["demonstração"] * fictional]

    def footer(canvas: Any, document: Any) -> None:
        canvas.setFont("Helvetica", 8)
        canvas.drawCentredString(A4[0] / 2, 30, f"{'; '.join(marks)}. Página {document.page}")

    styles, file = getSampleStyleSheet(), io.BytesIO()
    document = SimpleDocTemplate(
        file, pagesize=A4, title="Análise processual", author="Atlas", invariant=1, lang="pt-BR"
    )
    document.build([Paragraph(escape(text), styles[style]) for style, text in _lines(result)], footer, footer)
    return file.getvalue()
