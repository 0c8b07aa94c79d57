"""Progress bars: on stderr, only at a terminal, and only once work has taken a second."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    return tqdm(items, desc=what, total=total, delay=1, disable=None, leave=False, unit="")
