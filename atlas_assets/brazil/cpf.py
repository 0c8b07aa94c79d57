"""The CPF of a natural person, and how it is masked as `***.456.789-**`."""

import re
from typing import Any

from atlas_assets.brazil import cnpj

_LAST_TEN = r"\d\d(?:(?:\. ?| )\d{3}(?:\. ?| )\d{3}[./]|(?:\. ?| )?\d{3}(?:\. ?| )?\d{3}(?: ?[-–] ?| )?)\d{2}"
# After the word itself, a number is a CPF even with a digit lost, added or mistyped.
_WORD, _LOOSE = r"[Cc]\.?[Pp]\.?[Ff]", r"\d(?:\.?\d){5,9}(?: ?[-–] ?|[./])?\d\d"
# Free of look-arounds, so that RE2 can pick out the few texts worth a closer look, in JSON too.
CANDIDATE = rf"(?:(?:^|\D|\\u00\d\d)\d{_LAST_TEN}|{_WORD}_?\d?[^\d*]{{0,60}}{_LOOSE})(?:\D|$)"
_LINK = r"[\s:.,;=/#º°_(–-]|mf|cnpj|sob|ou|o|n(?:[uú]m(?:ero)?|ro?)?|d[aeo] [^\W\d]{1,20}"
_LABELLED = re.compile(rf"({_WORD}(?i:(?>{_LINK}){{0,14}}))({_LOOSE})(?![./-]?\d|[A-Za-z])")
# Eleven digits with a decimal part are an amount in the tens of billions.
# The first digit comes before the look-arounds, so that `re` skips to the digits, five times faster.
_SPELLINGS = re.compile(rf"\d(?<!\d\d)(?!\d{{10}}[.,]\d{{1,8}}(?![\d./-])){_LAST_TEN}(?!\d)", re.ASCII)
_PUNCTUATED = re.compile(r"\d{3}\.\d{3}\.\d{3}-\d{2}")
_WORD_END = re.compile(r"[0-9A-Za-z]*")
_DIGEST = re.compile(r"[0-9a-f]{32,}")


def check_digits(base: str) -> str:
    """The two digits that complete the first nine."""
    for _ in range(2):
        total = sum(int(digit) * (len(base) + 1 - place) for place, digit in enumerate(base))
        base += str(total * 10 % 11 % 10)
    return base[-2:]


def is_valid(digits: str) -> bool:
    shaped = len(digits) == 11 and digits.isascii() and digits.isdigit() and len(set(digits)) > 1
    return shaped and check_digits(digits[:9]) == digits[9:]


def mask(digits: str) -> str:
    return f"***.{digits[3:6]}.{digits[6:9]}-**"


def of_document(text: str, person: bool) -> str | None:
    """The CPF in a field that holds a CPF or a CNPJ, or None when it holds none.

    A field declared as a person's counts even with wrong check digits or lost leading zeros.
    Publishers also file a CPF as a company's, padded with zeros or without its own.
    """
    number = cnpj.bare(text)
    if not (number.isascii() and number.isdigit()):
        return None
    if len(digits := number.lstrip("0").zfill(11)) > 11:
        return None
    if person or is_valid(number):
        return digits
    return digits if len(number) >= 9 and is_valid(digits) and not cnpj.is_valid(number.zfill(14)) else None


def _masked(match: re.Match[str]) -> str:
    found = match[0]
    digits = re.sub(r"\D", "", found)
    if not (is_valid(digits) or _PUNCTUATED.fullmatch(found)):
        return found
    before = _WORD_END.findall(match.string[max(0, match.start() - 64) : match.start()][::-1])[0][::-1]
    word = before + found + _WORD_END.findall(match.string, match.end(), match.end() + 64)[0]
    return found if _DIGEST.fullmatch(word) or cnpj.is_valid(word) else mask(digits)


def _masked_after_label(match: re.Match[str]) -> str:
    """Under `CPF/CNPJ` it may be a company's number that lost its zeros. Eight digits may be a date."""
    digits = re.sub(r"\D", "", match[2])
    company = "cnpj" in match[1].lower() and cnpj.is_valid(digits.zfill(14))
    denied = match.string.endswith(("sem ", "Sem ", "SEM "), 0, match.start())  # TCE-SP's local codes
    if denied or (not is_valid(digits.zfill(11)) and (company or len(digits) == 8)):
        return match[0]
    return match[1] + mask(digits.zfill(11))


def mask_text(text: str) -> str:
    """Masks eleven digits whose check digits fit, anything punctuated exactly as a CPF, and a number called one.

    Digits inside a hex digest or a CNPJ with letters are no CPF, and stay.
    """
    return _LABELLED.sub(_masked_after_label, _SPELLINGS.sub(_masked, text))


def mask_fields(value: Any, name: str = "") -> Any:
    """Parsed JSON, with each number that a field's `name` calls a CPF masked, whether or not it is text."""
    if isinstance(value, dict):
        return {key: mask_fields(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [mask_fields(item, name) for item in value]
    if "cpf" not in name.lower():
        return value
    label = "CPF/CNPJ " if "cnpj" in name.lower() else "CPF "
    labelled = label + str(value).removesuffix(".0")
    return value if (masked := mask_text(labelled)) == labelled else masked.removeprefix(label)
