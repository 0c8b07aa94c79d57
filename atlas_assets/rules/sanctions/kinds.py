"""What kind of sanction a register's row is, decided by its legal basis."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from atlas_assets.brazil.names import fold
from atlas_assets.rules.model import State


@dataclass(frozen=True)
class Kind:
    """`reach` is whom it binds, and `outside` the state for any other buyer.

    One that is `open_ended` lasts until rehabilitation: an end date, if it has one, is only its minimum term.
    """

    name: str
    reach: Literal["todos", "ente", "orgao", "uniao", "lesado", "ninguem", "incerto"]
    outside: State = State.REV
    open_ended: bool = False


UNFIT = Kind("declaração de inidoneidade (Lei 14.133/2021, art. 156, IV)", "todos")
UNFIT_8666 = Kind("declaração de inidoneidade (Lei 8.666/1993, art. 87, IV)", "todos", open_ended=True)
IMPEDIMENT = Kind("impedimento de licitar e contratar (Lei 14.133/2021, art. 156, III)", "ente", State.OK)
IMPEDIMENT_10520 = Kind("impedimento de licitar e contratar (Lei 10.520/2002, art. 7º)", "ente", State.OK)
SUSPENSION_8666 = Kind("suspensão temporária (Lei 8.666/1993, art. 87, III)", "orgao")
SUSPENSION_13303 = Kind("suspensão temporária (Lei 13.303/2016, art. 83, III)", "orgao", State.OK)
UNFIT_TCU = Kind("inidoneidade declarada pelo TCU (Lei 8.443/1992, art. 46)", "uniao")
IMPROBITY = Kind("proibição de contratar (Lei 8.429/1992, art. 12)", "lesado")
NO_BAR = Kind("sanção que não impede de contratar", "ninguem", State.OK)
UNKNOWN = Kind("sanção cujo alcance não se deduz da base legal registrada", "incerto")

# Law, article and inciso (or paragraph). None stands for any.
_BY_BASIS: dict[tuple[str, str, str | None], Kind] = {
    ("14133", "156", "iv"): UNFIT, ("14133", "156", "5"): UNFIT,
    ("14133", "156", "iii"): IMPEDIMENT, ("14133", "156", "4"): IMPEDIMENT,
    ("14133", "156", "i"): NO_BAR, ("14133", "156", "ii"): NO_BAR,
    ("8666", "87", "iv"): UNFIT_8666, ("8666", "87", "iii"): SUSPENSION_8666,
    ("8666", "87", "i"): NO_BAR, ("8666", "87", "ii"): NO_BAR,
    ("10520", "7", None): IMPEDIMENT_10520, ("13303", "83", "iii"): SUSPENSION_13303,
    ("8443", "46", None): UNFIT_TCU, ("8429", "12", None): IMPROBITY,
    ("12846", "6", None): NO_BAR, ("12846", "19", "i"): NO_BAR, ("12846", "19", "iv"): NO_BAR,
    ("12846", "19", "ii"): UNKNOWN, ("12846", "19", "iii"): UNKNOWN,
}  # fmt: skip
# Where only the law is cited (or its list of offences), the category says which of its sanctions it is.
_BY_LAW = {
    ("14133", "inidoneidade"): UNFIT, ("14133", "impedimento"): IMPEDIMENT,
    ("8666", "inidoneidade"): UNFIT_8666, ("8666", "suspensao"): SUSPENSION_8666,
    ("10520", "impedimento"): IMPEDIMENT_10520, ("13303", "suspensao"): SUSPENSION_13303,
    ("13303", "impedimento"): SUSPENSION_13303,
}  # fmt: skip
_FAMILIES = {
    "inidoneidade": r"inidon",
    "atividades": r"interdicao|atividades|dissolucao",
    "impedimento": r"impedimento|proibicao(?! de receber)",
    "suspensao": r"suspensao",
    "sem efeito": r"^multa|publicacao extraordinaria|advertencia|perdimento|receber incentivos",
}
_COMPATIBLE = {
    "inidoneidade": {UNFIT, UNFIT_8666, UNFIT_TCU},
    "impedimento": {IMPEDIMENT, IMPEDIMENT_10520, SUSPENSION_8666, SUSPENSION_13303, IMPROBITY},
    "suspensao": {IMPEDIMENT, IMPEDIMENT_10520, SUSPENSION_8666, SUSPENSION_13303},
}
# A state's own law is marked `(BA)`, and its number may be a federal one's.
_LAW = re.compile(r"\blei\s+(?:federal\s+)?(?:n[.º°o]*\s*)?(\d[\d.]*\d)(?![\d.]*(?:/\d+)?\s*\([a-z]{2}\))")
_ARTICLE = re.compile(r"\bart(?:igo)? (\d+)o?(?: (?:inciso |inc )?([iv]+|\d)o?\b)?")


def _citation(basis: str) -> tuple[str, str, str]:
    """`LEI 8666 - ART. 87, IV - PELA ...` and `Art. 87, inciso IV, Lei 8666/1993` cite the same."""
    head = basis[:70].lower()
    law, article = _LAW.search(head), _ARTICLE.search(fold(head))
    return (
        law[1].replace(".", "") if law else "",
        article[1] if article else "",
        (article[2] or "") if article else "",
    )


@lru_cache(maxsize=4096)
def kind_of(category: str | None, bases: str | None) -> Kind:
    """Bases that disagree on the reach, or disagree with the category, give UNKNOWN."""
    family = next((name for name, words in _FAMILIES.items() if re.search(words, fold(category or ""))), None)
    citations = [_citation(basis) for basis in (bases or "").split(";;")]
    cited = {kind for c in citations if (kind := _BY_BASIS.get(c) or _BY_BASIS.get((c[0], c[1], None)))}
    if family == "sem efeito":
        return NO_BAR
    kinds = (cited - {NO_BAR}) or {_BY_LAW[key] for law, _, _ in citations if (key := (law, family or "")) in _BY_LAW}
    if len({(kind.reach, kind.outside) for kind in kinds}) == 1 and kinds <= _COMPATIBLE.get(family or "", set()):
        return max(kinds, key=lambda kind: (kind.open_ended, kind.name))
    return replace(UNKNOWN, name=f"{UNKNOWN.name} ({category})") if category else UNKNOWN
