"""Page text as PDFium returns it, made fit to read and to keep."""

import re

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.names import fold

PAGE_BREAK = "\f"
# PDFium puts U+FFFE (or U+0002) in place of a line-end hyphen, whether or not the word has one of its own.
_SYLLABLE_BREAK = re.compile(r"[\ufffe\x02](?<=[a-zà-ú].)(?!(?:se|l?[oa]s?|lhes?)\b)(?=[a-zà-ú])")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\uffff]")
_BROKEN_NUMBER = re.compile(r"\n(?:(?<=\d[.-]\n)(?=\d)|(?<=\d\n)(?=[.-]\d))")
_LETTER = re.compile(r"[^\W\d_]")
CNJ_NUMBER = re.compile(r"(?<!\d)\d{7}-\d\d\.\d{4}\.\d\.\d\d\.\d{4}(?!\d)")
# Without `fold`'s cache, which would hold on to whole documents.
plain = fold.__wrapped__


def tidy(text: str) -> str:
    """One space between words, and no empty line."""
    text = _CONTROL.sub("", _SYLLABLE_BREAK.sub("", text).replace("\ufffe", "-").replace("\x02", "-"))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def masked(text: str) -> str:
    """Also masks a CPF that runs over the end of a line."""
    return mask_text(_BROKEN_NUMBER.sub(" ", text))


def one_line(text: str) -> str:
    return mask_text(" ".join(text.split()))


def excerpt(text: str, length: int = 400) -> str:
    line = one_line(text[: 2 * length])
    return line if len(line) <= length else line[:length].rpartition(" ")[0] + "…"


def letters(text: str) -> int:
    return len(_LETTER.findall(text))


def check_digits_fit(number: str) -> bool:
    """CNJ Resolution 65/2008. A number in an older format has nothing to check."""
    if not CNJ_NUMBER.fullmatch(number):
        return True
    digits = re.sub(r"\D", "", number)
    return int(digits[7:9]) == 98 - int(digits[:7] + digits[9:] + "00") % 97
