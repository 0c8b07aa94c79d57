"""Bytes to text."""


def decode(data: bytes) -> str:
    """What a byte-order mark says, else UTF-8, else what Windows writes in Brazil."""
    from bs4.dammit import UnicodeDammit  # imported late: `atlas --help` never decodes anything

    return (data and UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup) or ""
