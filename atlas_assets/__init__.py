"""Brazil's official public data as hashed, versioned evidence and checked audit comparisons."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from atlas_assets.api import Atlas, connect

__all__ = ["Atlas", "connect"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """`connect` and `Atlas` load on first use, so that the command line starts quickly."""
    if name not in ("Atlas", "connect"):
        raise AttributeError(name)
    from importlib import import_module

    return getattr(import_module("atlas_assets.api"), name)
