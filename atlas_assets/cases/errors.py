"""Errors that the workflow and the API tell apart from the rest."""

from atlas_assets.errors import AtlasError, BadFile


class WrongState(AtlasError):
    """The execution's state does not allow what was asked."""


class TimedOut(AtlasError):
    """A deadline passed."""


class TooLarge(BadFile):
    """The PDF is past the upload limit."""
