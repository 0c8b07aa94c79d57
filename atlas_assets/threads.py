"""Work on every core, for calls that release the interpreter: hashing, compressing, Arrow and DuckDB."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from atlas_assets.progress import progress

T = TypeVar("T")
R = TypeVar("R")
_MAX_THREADS = 4  # each may hold a whole file in memory


def in_threads(work: Callable[[T], R], items: Sequence[T], what: str, waits: bool = False) -> list[R]:
    """The results in order, with a progress bar named `what`. Work that `waits` for a disk gets spare threads."""
    pool = ThreadPoolExecutor(_MAX_THREADS if waits else min(_MAX_THREADS, os.cpu_count() or 1))
    try:
        return list(progress(pool.map(work, items), what, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
