"""Extracts many snapshots on every core, in order, with a bounded number waiting."""

import gc
import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from atlas_assets.evidence.extract import Extraction, Snapshot, extract
from atlas_assets.lake.store import Store
from atlas_assets.sources.model import Source

_WORTH_PROCESSES_BYTES = 24 << 20
_TASK_BYTES = 4 << 20
_TASKS_AHEAD = 24


class _WithoutPandas:
    """Arrow imports pandas, where it can, only to ask whether a list is a Series. That costs half a second."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _prepare(parent: int) -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    gc.set_threshold(100_000)  # records hold no cycles, and scanning them is a fifth of the work

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _extract_each(one: Any, snapshots: list[Snapshot]) -> list[Extraction]:
    return [one(snapshot) for snapshot in snapshots]


def _tasks(snapshots: Sequence[tuple[Snapshot, int]]) -> Iterator[list[Snapshot]]:
    task: list[Snapshot] = []
    size = 0
    for snapshot, length in snapshots:
        task.append(snapshot)
        if (size := size + length) >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def extract_all(
    source: Source, store: Store, secret: bytes, folder: Path, snapshots: Sequence[tuple[Snapshot, int]]
) -> Iterator[Extraction]:
    """`snapshots` come with their sizes. A Celery worker may not start processes, and works alone."""
    one = partial(extract, source, store, secret, folder)
    cores = min(8, os.cpu_count() or 1, len(snapshots))
    small = sum(size for _, size in snapshots) < _WORTH_PROCESSES_BYTES
    if cores < 2 or small or multiprocessing.current_process().daemon:
        yield from (one(snapshot) for snapshot, _ in snapshots)
        return
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(cores, initializer=_prepare, initargs=(os.getpid(),))
    waiting: deque[Any] = deque()
    try:
        for task in _tasks(snapshots):
            waiting.append(pool.submit(_extract_each, one, task))
            if len(waiting) >= _TASKS_AHEAD:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(wait=bool(waiting), kill_workers=bool(waiting))
