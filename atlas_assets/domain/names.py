"""Names compared in SQL."""


def plain_sql(text: str) -> str:
    """Lower case, with no accents."""
    return f"strip_accents(lower({text}))"


def name_key_sql(text: str) -> str:
    """Only the letters and digits of `plain_sql`, so that `d'Oeste` and `d Oeste` agree."""
    return f"regexp_replace({plain_sql(text)}, '[^a-z0-9]', '', 'g')"
