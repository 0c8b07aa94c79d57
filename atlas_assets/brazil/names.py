"""Names compared without accents, case or punctuation."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def fold(text: str) -> str:
    """`Santa Bárbara d'Oeste` becomes `santa barbara d oeste`."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return " ".join(re.findall("[a-z0-9]+", plain.lower()))
