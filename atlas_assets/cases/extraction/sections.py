"""The key sections of a petition or decision, found by their headings and formulas."""

import re

from atlas_assets.cases.extraction.model import Section
from atlas_assets.cases.extraction.text import PAGE_BREAK, excerpt, plain

_HEADINGS = {
    "fatos": r"(?:breve |apertada )?(?:(?:sintese|resumo|relato|exposicao|narrativa|historico)\b.*|fatos?\b.*"
    r"|relatorio|contexto fatico|realidade dos fatos)",
    "fundamentos_processuais": r"(?:preliminar|tempestividade|cabimento|competencia|admissibilidade|preparo"
    r"|prequestionamento|i?legitimidade|(?:justica gratuita|gratuidade)|questoes processuais|pressupostos).*",
    "merito": r"(?:merito|direitos?|fundamentacao|fundamentos|razoes (?:d[aeo]|para|recursais)|voto)\b.*",
    "pedidos": r"(?:pedidos?|requerimentos?)(?: finais| e (?:d[oa]s )?(?:pedidos|requerimentos)(?: finais)?)?",
    "decisao": r"dispositivo|parte dispositiva",
    "anexo": r"anexos?(?: \w{1,3})?|(?:rol|relacao|lista) de (?:documentos|anexos).*|documentos anexos",
}
_HEADING = re.compile(
    r"(?:(?:\d+|[ivx]+|[a-h]) )*(?:(?:d[oa]s?|n[oa]) )?(?:{})".format(
        "|".join(f"(?P<{name}>{pattern})" for name, pattern in _HEADINGS.items())
    )
)
_NUMBERED = re.compile(r"(?:\d+(?:\.\d+)*|[IVX]+) ?[-–—.)] ?[A-ZÀ-Ú]|(?:D[oa]s?|No) \w+(?: \w+){0,3}:?$|\w+:?$")
_CONCLUSION = re.compile(
    r"(?:Ante|Diante d|Pel|Em face d|Em razão d|Face a|Por todo|ANTE|DIANTE D|PEL)\s?[oO]\s+(?:exposto|EXPOSTO)"
    r"|(?:Diante de|Ante) todo o exposto|Is[st]o posto|Posto is[st]o|IS[ST]O POSTO|POSTO IS[ST]O|ACORDAM|Acordam os"
)
_LONGEST_HEADING = 90
_LONGEST_TEXT = 30_000


def _headings(text: str) -> list[tuple[int, str]]:
    found = []
    for line in re.finditer(r"[^\n\f]+", text):
        heading = line[0]
        looks_like_one = heading.isupper() or (
            heading[0].isalnum() and not heading[0].islower() and _NUMBERED.match(heading)
        )
        if len(heading) <= _LONGEST_HEADING and looks_like_one and (match := _HEADING.fullmatch(plain(heading))):
            found.append((line.start(), str(match.lastgroup)))
    return found


def find(text: str, first_page: int, kind: str) -> list[Section]:
    """The first stretch under each name. With no heading for it, a conclusion starts at its last formula."""
    if kind not in ("peticao", "decisao"):
        return [Section("anexo", first_page, excerpt(text))] if kind == "anexo" and text.strip() else []
    ending, other = ("decisao", "pedidos") if kind == "decisao" else ("pedidos", "decisao")
    marks = [(start, name) for start, name in _headings(text) if name != other]
    if all(name != ending for _, name in marks):
        formulas = [match.start() for match in _CONCLUSION.finditer(text)]
        if formulas or (kind == "decisao" and not marks and text.strip()):
            marks = sorted([*marks, (formulas[-1] if formulas else 0, ending)])
    marks = [mark for place, mark in enumerate(marks) if not place or marks[place - 1][1] != mark[1]]
    sections: dict[str, Section] = {}
    for (start, name), (end, _) in zip(marks, [*marks[1:], (len(text), "")], strict=False):
        page, stretch = first_page + text.count(PAGE_BREAK, 0, start), text[start:end]
        if name not in sections or name == ending:  # an earlier conclusion is a quotation or a summary
            sections[name] = Section(name, page, excerpt(stretch), stretch[:_LONGEST_TEXT])
    return list(sections.values())
