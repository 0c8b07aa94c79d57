"""Errors that the API answers with a status of their own."""

from atlas_assets.errors import AtlasError, BadFile


class WrongState(AtlasError):
    """The execution's state does not allow what was asked."""


class TooLarge(BadFile):
    """The PDF is past the upload limit."""
