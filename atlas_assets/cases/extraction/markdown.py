"""An extraction as Markdown."""

import re

from atlas_assets.cases.extraction.model import Extraction
from atlas_assets.cases.extraction.text import PAGE_BREAK

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~]|^[-+=]", re.MULTILINE)


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def markdown(extraction: Extraction) -> str:
    blocks = [f"# Processo {extraction.case_number}"]
    for document in extraction.documents:
        title = " — ".join(filter(None, [document.movement_name, document.label]))
        blocks.append(f"## Mov. {document.movement_number}: {_literal(title)}")
        for number, text in enumerate(document.text.split(PAGE_BREAK), document.page_start):
            blocks += [f"### Página {number}", _literal(text)]
    return "\n\n".join(filter(None, blocks)) + "\n"
