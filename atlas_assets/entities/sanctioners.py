"""Who imposed a sanction. The registers say so only in free text."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold

Towns = Mapping[str, Collection[str]]  # the folded names of each state's known municipalities
HALL = r"(?:prefeitura|pref|municipio)(?: municipal| mun)?"
COUNCIL = r"camara(?! dos deputados| legislativa)(?: municipal)?(?: d(?:e|os) vereadores)?"
_NAMED_TOWN = re.compile(rf"(?:{HALL}|{COUNCIL})(?: d[oa] (?:municipio|cidade|estancia(?: \w+)?))? d[eoa]s? (.+)")
_UF_SUFFIX = re.compile(r"[\s(/–-]+([A-Z]{2})\)?\s*$")
_SICAF_PREFIX = re.compile(rf"^[EM](?:{'|'.join(ibge.STATE_CODES)}) ?- ?")  # MMG-PREFEITURA MUNICIPAL DE VARGINHA
_SPHERES = {"MUNICIPAL": r"\bmunicipal\b", "ESTADUAL": r"^governo do (estado|distrito federal)"}


@dataclass(frozen=True)
class Sanctioner:
    name: str  # folded, without its state
    sphere: str | None
    uf: str | None
    town: str | None  # only where the name is a town hall's or a council's

    @property
    def branch(self) -> str | None:
        return branch_of(self.name)

    @property
    def is_government(self) -> bool:
        """A town hall or a state's government, as against a court that only passed the sentence."""
        return bool(self.town) or self.name.startswith("governo d")


def branch_of(name: str) -> str | None:
    patterns = {
        "L": "camara|assembleia|senado|tribunal de contas",
        "J": "tribunal|justica",
        "E": f"{HALL}|governo|secretaria|ministerio d",
    }
    return next((branch for branch, start in patterns.items() if re.match(start, name)), None)


@lru_cache(maxsize=1 << 14)
def sanctioner(name: str | None, sphere: str | None, uf: str | None) -> Sanctioner:
    text = _SICAF_PREFIX.sub("", (name or "").strip())
    if (suffix := _UF_SUFFIX.search(text)) and suffix[1] in ibge.STATE_CODES:
        text, uf = text[: suffix.start()], suffix[1] if uf in (None, "", suffix[1]) else None
    first_part = fold(re.split(r" [-–] |[/(,]", text)[0])
    town = _NAMED_TOWN.fullmatch(first_part)
    inferred = "MUNICIPAL" if town else next((s for s, words in _SPHERES.items() if re.search(words, first_part)), None)
    if sphere and inferred and sphere != inferred:
        return Sanctioner(fold(text), None, None, None)  # the row contradicts itself
    return Sanctioner(fold(re.sub(r"\(.*?\)", "", text)), sphere or inferred, uf, town[1] if town else None)


def town_of(who: Sanctioner, towns: Towns) -> str | None:
    """The known municipality of its state that a municipal body names. A consortium is no one town's."""
    known = towns.get(who.uf or "", ())
    if who.town:
        return who.town if who.town in known else None
    if "consorcio" in who.name:
        return None
    # Saúde is a town in Bahia, and also the end of many a fund's name.
    endings = (who.name[match.end() :] for match in re.finditer(r"\bd[eoa]s? (?!saude$)", who.name))
    return next((ending for ending in endings if ending in known), None)
