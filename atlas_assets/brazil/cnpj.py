"""The CNPJ: 8 characters of root, 4 of establishment, 2 check digits. Letters count since July 2026."""

import re
from functools import lru_cache

PATTERN = "[0-9A-Z]{12}[0-9]{2}"
_SHAPE = re.compile(PATTERN)
_PUNCTUATION = re.compile(r"""(?:[.,]0|,00|(?<=\d{10})\.00|(?<=,\d{3})\.00)$|^=|[\s.,/'"‐-―−-]""")
_WEIGHTS = (6, 5, 4, 3, 2, 9, 8, 7, 6, 5, 4, 3, 2)


def check_digits(base: str) -> str:
    """The two digits that complete the first twelve characters."""
    for weights in (_WEIGHTS[1:], _WEIGHTS):
        rest = sum((ord(char) - 48) * weight for char, weight in zip(base, weights, strict=True)) % 11
        base += str(0 if rest < 2 else 11 - rest)
    return base[-2:]


@lru_cache(maxsize=1 << 16)
def is_valid(text: str) -> bool:
    return bool(_SHAPE.fullmatch(text)) and len(set(text)) > 1 and check_digits(text[:12]) == text[12:]


def bare(text: str) -> str:
    """A document number without its punctuation, or what a spreadsheet adds to a number. Letters stay."""
    return text if text.isdigit() else _PUNCTUATION.sub("", text.strip()).upper()


def parse(text: str) -> str | None:
    """The 14 characters of a valid CNPJ, however it is punctuated."""
    number = bare(text)
    return number if is_valid(number) else None


def punctuated(number: str) -> str:
    return f"{number[:2]}.{number[2:5]}.{number[5:8]}/{number[8:12]}-{number[12:]}"
