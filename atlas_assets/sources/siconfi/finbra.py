"""Finbra, the bulk export of SICONFI's website. Its title lines say what the API repeats on each item."""

import re
from typing import Any

from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile

_BRANCHES = {"executivo": "E", "legislativo": "L", "judiciario": "J", "ministerio": "M", "defensoria": "D"}
_TITLES = {
    "Exercício": r"^exercicio (\d{4})$",
    "Período": r"^periodo (\d) ?o? (quadrimestre|semestre|bimestre)$",
    "Anexo": r"^anexo (\d+)",
    "Tabela": r"^tabela (.+)",
}


def _title(titles: list[str], name: str) -> re.Match[str]:
    for title in titles:
        if match := re.match(_TITLES[name], fold(title)):
            return match
    raise BadFile(f"it has no column anexo, nor the title line `{name}` of a Finbra export of the RGF")


def complete(items: list[dict[str, Any]], titles: list[str]) -> None:
    """Gives each row the fields of an API item, and `tabela`: an export holds one table of an annex."""
    year, period, annex, table = (_title(titles, name) for name in _TITLES)
    if period[2] == "bimestre":
        raise BadFile("it is a Finbra export of the RREO, and only the RGF's are read: use `atlas collect siconfi`")
    head = {
        "exercicio": year[1],
        "periodo": period[1],
        "periodicidade": period[2][0].upper(),
        "anexo": f"RGF-Anexo {int(annex[1]):02}",
        "tabela": table[1],
    }
    for item in items:
        branch = item.pop("poder", "")
        item.update(head, co_poder=_BRANCHES.get(fold(branch).partition(" ")[0], branch))
