"""Finds declarations, so that a new source, table or rule is one module and no list to edit."""

import importlib
import pkgutil
from typing import TypeVar

T = TypeVar("T")


def declared(kind: type[T], *packages: str) -> list[T]:
    """Every `kind` held by a module of the packages, alone or in a tuple, in module order."""
    found: dict[int, T] = {}
    for package in packages:
        for info in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            for value in vars(importlib.import_module(info.name)).values():
                for item in value if type(value) is tuple else (value,):
                    if isinstance(item, kind):
                        found.setdefault(id(item), item)
    return list(found.values())
