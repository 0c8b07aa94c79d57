"""A name's significant words, and whether an acronym abbreviates it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from atlas_assets.brazil.names import fold
from atlas_assets.entities import ids

SMALL_WORDS = frozenset({"de", "da", "do", "das", "dos", "d", "e", "em", "no", "na", "nos", "nas", "para", "ao", "aos"})
# Legal forms count only at the end of a name: "ME" and "SA" are words and initials elsewhere.
LEGAL_FORM = re.compile(r"(?<=\w)(?: (?:ltda|limitada|eireli?|epp|mei?|s ?a|s ?s))+$| (?:ltda|eireli)\b")


def words(name: str) -> list[str]:
    """Without accents, punctuation, small words or a company's legal form."""
    return [word for word in LEGAL_FORM.sub("", fold(name)).split() if word not in SMALL_WORDS] or fold(name).split()


def words_sql(name: str) -> str:
    """The same idea in SQL, for names by the hundred thousand. Compare it only with itself."""
    plain = f"trim(regexp_replace(lower(strip_accents({name})), '[^a-z0-9]+', ' ', 'g'))"
    return rf"regexp_replace({plain}, '( (ltda|eireli|epp|me|s ?a))+$| (d[aeo]s?|e)\b', '', 'g')"


@lru_cache(maxsize=1 << 16)
def id_for(kind: str, name: str, owner: str = "") -> str:
    """The internal id of a name. "Programa Mais Médicos" and "Mais Médicos" get the same."""
    parts = words(name)
    if kind == "POLICY" and parts[0] == "programa" and len(parts) > 1:
        parts = parts[1:]
    return ids.internal(kind, parts, owner)


def letters(text: str) -> str:
    return fold(text).replace(" ", "")


def is_subsequence(acronym: str, name: str) -> bool:
    rest = iter(letters(name))
    return len(short := letters(acronym)) > 1 and all(letter in rest for letter in short)


def _spelled_from(short: str, parts: Sequence[str]) -> int:
    """The most words that can spell it, each giving its initial and maybe more of its letters."""
    best = {0: 0}
    for place, word in enumerate(parts):
        for done, used in list(best.items()):
            if done < len(short) and word[0] == short[done] and (done or place <= (parts[0] == "fundacao")):
                rest, reach = iter(word), done
                while reach < len(short) and short[reach] in rest:
                    reach += 1
                    best[reach] = max(best.get(reach, 0), used + 1)
    return best.get(len(short), 0)


def abbreviates(acronym: str, name: str) -> bool:
    """Stricter than a subsequence, for an acronym that does not stand beside the name."""
    short, parts = letters(acronym), words(name)
    if not 2 <= len(short) <= 12 or len(parts) < 2 or short in parts:
        return False
    return _spelled_from(short, parts) >= max(2, min(3, len(parts) - 1))
