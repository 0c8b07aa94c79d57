"""Errors that a user can act on. The command line prints them as one line, with no traceback."""

from atlas_assets.brazil.cpf import mask_text

OUT_OF_MEMORY = "it does not fit in this machine's memory: split it into smaller files"


class AtlasError(Exception):
    """Something failed for a reason that the message names. Exit status 1."""

    def __init__(self, message: str) -> None:
        super().__init__(mask_text(message))


class UsageError(AtlasError):
    """The request or a setting is wrong. Exit status 2."""


class BadFile(AtlasError):
    """A file or reply cannot be read as what it should be."""


class NotFound(AtlasError):
    """No such release, record or comparison."""
