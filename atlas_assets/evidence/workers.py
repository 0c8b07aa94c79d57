"""Extracts many snapshots on every core, in order, with a bounded number waiting."""

import gc
import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.errors import AtlasError
from atlas_assets.evidence.extract import Extraction, Snapshot, extract
from atlas_assets.files.document import read_file
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.store import Store
from atlas_assets.sources.model import Source

T = TypeVar("T")
_WORTH_PROCESSES_BYTES = 24 << 20
_HEAD_START_BYTES = 192 << 20
_TASK_BYTES = 4 << 20
_TASKS_AHEAD = 24
_head_starts: dict[str, tuple[Any, list[Any]]] = {}  # by source: the pool, and its futures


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


@contextmanager
def _processes(sizes: Sequence[int]) -> Iterator[Any]:
    """A pool, or None when the work is too small for one. A Celery worker may not start processes."""
    cores = min(8, os.cpu_count() or 1, len(sizes))
    if cores < 2 or sum(sizes) < _WORTH_PROCESSES_BYTES or multiprocessing.current_process().daemon:
        yield None
        return
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(cores, initializer=_prepare, initargs=(os.getpid(),))
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _tasks(sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    task: list[T] = []
    size = 0
    for item, length in sized:
        task.append(item)
        if (size := size + length) >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def _each(one: Callable[[Snapshot], Extraction], snapshots: list[Snapshot]) -> list[Extraction]:
    return list(map(one, snapshots))


def _each_file(one: Callable[[Snapshot], Extraction], store: Store, files: list[str]) -> list[Extraction]:
    with suppress(AtlasError, OSError):  # the run meets the same fault, and reports it
        names = [mask_text(os.path.basename(file)) for file in files]
        digests = [store.put_blob(read_file(file)) for file in files]
        return [one(Snapshot(0, digest, name, "{}", True)) for digest, name in zip(digests, names, strict=True)]
    return []


@contextmanager
def head_start(lake: Lake, source: Source, files: Sequence[str]) -> Iterator[None]:
    """Parses an import's first files while Dagster loads, which takes one core for seconds.

    Nothing is recorded: the run finds the results waiting, under the hash of the bytes that they came from.
    """
    sized, left = [], _HEAD_START_BYTES
    for file in filter(os.path.isfile, files if source.kinds else ()):
        if (left := left - (size := os.path.getsize(file))) < 0:
            break
        sized.append((file, size))
    with lake.scratch() as folder, _processes([size for _, size in sized]) as pool:
        if pool:
            one = partial(extract, source, lake.store, lake.secret, folder)
            _head_starts[source.slug] = pool, [pool.submit(_each_file, one, lake.store, t) for t in _tasks(sized)]
        try:
            yield
        finally:
            _head_starts.pop(source.slug, None)


def extract_all(
    lake: Lake, source: Source, folder: Path, sized: Sequence[tuple[Snapshot, int]]
) -> Iterator[Extraction]:
    """`sized` has each snapshot with its size. The results' files are written to `folder`."""
    one = partial(extract, source, lake.store, lake.secret, folder)
    started, futures = _head_starts.pop(source.slug, (None, []))
    todo = deque(sized)
    for early in (extraction for future in futures for extraction in future.result()):
        if todo and replace(todo[0][0], id=0) == early.snapshot:
            yield replace(early, snapshot=todo.popleft()[0])
    with _processes([] if started else [size for _, size in todo]) as own:
        if not (pool := started or own):
            yield from (one(snapshot) for snapshot, _ in todo)
            return
        waiting: deque[Any] = deque()
        for task in _tasks(todo):
            waiting.append(pool.submit(_each, one, task))
            if len(waiting) >= _TASKS_AHEAD:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
        pool.shutdown()  # their memory is needed by the stages that follow
