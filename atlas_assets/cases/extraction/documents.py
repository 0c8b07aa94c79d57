"""From pages to typed documents, each with its confidence and the reasons for it."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from atlas_assets.cases.extraction import classify, sections
from atlas_assets.cases.extraction.classify import Kind
from atlas_assets.cases.extraction.model import Document, Extraction, Page
from atlas_assets.cases.extraction.ocr import NO_OCR
from atlas_assets.cases.extraction.pdf import apart, read_pages
from atlas_assets.cases.extraction.split import Part, split
from atlas_assets.cases.extraction.text import check_digits_fit, excerpt, letters, one_line, plain
from atlas_assets.errors import BadFile

REVIEW_BELOW = 0.7
# What each signal adds to the confidence. It is a sum of evidence, not a probability.
SIGNALS = {
    "stamp": (0.6, "o carimbo do PROJUDI delimita o documento"),
    "stamp_by_ocr": (0.4, "o carimbo foi lido por OCR"),
    "separator": (0.4, "é a página separadora da movimentação"),
    "bookmark": (0.1, "o marcador do PDF confirma o início"),
    "listed_in_separator": (0.1, "consta da relação de arquivos da movimentação"),
    "type_from_label": (0.2, "o tipo vem do rótulo do arquivo"),
    "type_from_movement": (0.2, "o tipo vem do nome da movimentação"),
    "type_from_text": (0.05, "o tipo vem apenas do texto"),
    "attached_copy": (0.2, "é cópia anexada, e não altera a fase"),
    "inherited_from_sibling": (-0.05, "data e movimentação vêm de outro arquivo da mesma movimentação"),
    "ocr": (-0.15, "há páginas lidas por OCR"),
    "type_unknown": (-0.2, "o tipo não foi reconhecido"),
    "no_date": (-0.35, "a data da movimentação não foi lida"),
    "no_text": (-0.35, "não há texto legível"),
    "unread_pages": (-0.35, "há páginas digitalizadas que não foram lidas"),
    "page_without_stamp": (-0.35, "há páginas sem carimbo"),
    "bookmark_disagrees": (-0.35, "o marcador do PDF indica outro arquivo"),
    "other_case": (-0.35, "o carimbo é de outro processo"),
}
_OTHER_SYSTEMS = {
    "PJe": r"Num\. \d+ - Pág\. \d+",
    "eproc": r"Evento \d+, \w+, Página \d+|PÁGINA DE SEPARAÇÃO",
    "e-SAJ": r"esaj\.tj\w\w\.jus\.br",
}
_SEPARATOR = Kind("movimentacao", "separador", "separator")


def _listed(separators: Sequence[Part]) -> list[str]:
    text = "\n".join(body for part in separators for body in part.bodies)
    return [plain(name) for name in re.findall(r"^• ?(.+)", text.partition("Relação de arquivos")[2], re.MULTILINE)]


def _document(part: Part, kind: Kind, case: str, listed: list[str], repeat: int) -> Document:
    stamp, text = part.stamp, part.text
    found = {
        "listed_in_separator": bool(stamp.label) and plain(stamp.label or "") in listed,
        "ocr": bool(part.ocr_pages),
        "no_date": not stamp.day,
        "no_text": bool(stamp.file) and letters(text[:2000]) < 3,
        "unread_pages": any(page.needs_ocr for page in part.pages),
        "other_case": stamp.case != case,
        "stamp_by_ocr": "stamp_by_ocr" in part.signals and "stamp" not in part.signals,
    }
    names = [name for name in SIGNALS if found.get(name, name in part.signals or name == kind.signal)]
    confidence = round(max(0.0, min(1.0, sum(SIGNALS[name][0] for name in names))), 2)
    explanation = "; ".join(SIGNALS[name][1] for name in names)
    return Document(
        id=f"mov-{stamp.movement}.{stamp.file}" + (f"-{repeat}" if repeat > 1 else ""),
        kind="file" if stamp.file else "movement",
        type=kind.type,
        subtype=kind.subtype,
        movement_number=f"{stamp.movement}.{stamp.file}",
        movement=stamp.movement,
        movement_name=stamp.name,
        movement_time=stamp.day,
        label=stamp.label,
        signer=stamp.signer,
        case_number=stamp.case,
        docket=stamp.docket,
        page_start=part.pages[0].number,
        page_end=part.pages[-1].number,
        ocr_pages=part.ocr_pages,
        attached_copy=kind.signal == "attached_copy" or kind.subtype == "jurisprudencia" or stamp.case != case,
        excerpt=excerpt(text),
        key_sections=sections.find(text, part.pages[0].number, kind.type),
        confidence=confidence,
        confidence_signals=names,
        confidence_explanation=f"{explanation[0].upper()}{explanation[1:]}.",
        needs_review=confidence < REVIEW_BELOW,
        text=text,
    )


def _refusal(pages: Sequence[Page]) -> BadFile:
    if any(page.needs_ocr for page in pages) and not any(page.scanned for page in pages):
        return BadFile(f"the PDF is scanned, and no PROJUDI stamp can be read without OCR: {NO_OCR}")
    text = "\n".join(page.text for page in pages[:30])
    system = next((name for name, mark in _OTHER_SYSTEMS.items() if re.search(mark, text)), None)
    what = f"looks like an export of {system}" if system else "is not a court case export"
    return BadFile(f"the PDF {what}: no page has PROJUDI's `Ref. mov.` stamp")


def _cover_fields(cover: str) -> list[str | None]:
    """Class and subject, as `<code> - <name>`. Labels come out apart from their values, so order tells them."""
    found: list[str | None] = [one_line(name) for name in re.findall(r"(?<![\d./-])\d{1,5} - [A-ZÀ-Ú][^\n:]+", cover)]
    return [*found, None, None][:2]


def _ranges(numbers: Sequence[int]) -> str:
    runs = [[n for _, n in run] for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:20]) + ", …" * (len(runs) > 20)


def from_pages(pages: Sequence[Page]) -> Extraction:
    cover, parts = split(pages)
    if not parts:
        raise _refusal(pages)
    case = Counter(part.stamp.case for part in parts for _ in part.pages).most_common(1)[0][0]
    documents: list[Document] = []
    repeats: Counter[tuple[int, int]] = Counter()
    incomplete = []
    for (_, movement), group in itertools.groupby(parts, lambda part: part.stamp.key[:2]):
        siblings = list(group)
        files = [part for part in siblings if part.stamp.file]
        listed, kinds = _listed([p for p in siblings if not p.stamp.file]), iter(classify.kinds(files, case))
        incomplete += [movement] * (len(listed) > len(files))
        for part in siblings:
            repeats[number := part.stamp.key[1:]] += 1
            documents.append(
                _document(part, next(kinds) if part.stamp.file else _SEPARATOR, case, listed, repeats[number])
            )
    own = [part.stamp for part in parts if part.stamp.case == case]
    missing = sorted(set(range(1, max(stamp.movement for stamp in own))) - {stamp.movement for stamp in own})
    unread = [page.number for page in pages if page.needs_ocr]
    others = sorted({part.stamp.case for part in parts} - {case})
    warnings = {
        f"Movimentações que não constam da exportação: {_ranges(missing)}.": missing,
        f"Movimentações com arquivos relacionados que não constam da exportação: {_ranges(incomplete)}.": incomplete,
        f"Páginas digitalizadas não lidas, por falta de OCR: {_ranges(unread)}.": unread,
        f"Páginas de outros processos, que não alteram a fase: {', '.join(others[:10])}.": others,
        f"O dígito verificador de {case} não confere.": not check_digits_fit(case),
    }
    case_class, subject = _cover_fields(cover[0] if cover else "")
    return Extraction(
        case_number=case,
        system=Counter(stamp.system for stamp in own).most_common(1)[0][0],
        case_class=case_class,
        subject=subject,
        secret=bool(re.search(r"segredo de justica|sigilo (?:minimo|medio|intenso|absoluto)", plain(" ".join(cover)))),
        pages=len(pages),
        cover_pages=len(cover),
        movements=len({stamp.key[:2] for stamp in own}),
        files=len({stamp.key for stamp in own if stamp.file}),
        unread_pages=unread,
        warnings=[text for text, applies in warnings.items() if applies],
        documents=documents,
    )


def extract(data: bytes, seconds: float) -> Extraction:
    """Raises `BadFile` for a PDF that cannot be read, or is no PROJUDI export."""
    return from_pages(apart(read_pages, data, seconds, seconds=seconds))
