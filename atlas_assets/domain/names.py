"""Names compared in SQL."""

import re


def plain_sql(text: str) -> str:
    """Lower case, with no accents."""
    return f"strip_accents(lower({text}))"


def name_key_sql(text: str) -> str:
    """Only the letters and digits of `plain_sql`, so that `d'Oeste` and `d Oeste` agree."""
    return f"regexp_replace({plain_sql(text)}, '[^a-z0-9]', '', 'g')"


def mentions_sql(text: str, words: str) -> str:
    """Whether the plain text holds any of `words`, as in `a|b`. A looser match first spares most texts the folding."""
    loose = re.sub("[a-z]", r"[\g<0>[:^ascii:]]+", words)
    return f"if(regexp_matches({text}, '(?i){loose}'), regexp_matches({plain_sql(text)}, '{words}'), false)"
