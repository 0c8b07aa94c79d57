"""Extracts many snapshots on every core, in order, with a bounded number waiting."""

import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from atlas_assets import memory
from atlas_assets.brazil.cpf import mask_text
from atlas_assets.errors import AtlasError
from atlas_assets.evidence.extract import Extraction, Snapshot, extract
from atlas_assets.files.document import read_file
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.store import Store
from atlas_assets.sources.model import Source

T = TypeVar("T")
Sized = tuple[Snapshot, int]  # with its bytes
_KILLED = "the process that read it was killed, most likely for lack of memory: split the file"
_WORTH_PROCESSES_BYTES = 24 << 20
_HEAD_START_BYTES = 192 << 20
_TASK_BYTES = 4 << 20
_TASKS_AHEAD = 48
_head_starts: dict[str, tuple[Any, list[Any]]] = {}  # by source: the pool, and its futures


class _WithoutPandas:
    """Arrow imports pandas, where it can, only to ask whether a list is a Series. That costs half a second."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _prepare(parent: int) -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    memory.tune()

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _pool(count: int) -> Any:
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(min(8, os.cpu_count() or 1, count), initializer=_prepare, initargs=(os.getpid(),))


def _pool_for(sized: Sequence[tuple[Any, int]], count: int) -> Any:
    """None when the work is too small for processes. A Celery worker may not start any."""
    small = sum(size for _, size in sized) < _WORTH_PROCESSES_BYTES
    return None if small or not sized or multiprocessing.current_process().daemon else _pool(count)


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
    with lake.scratch() as folder:
        if pool := _pool_for(sized, len(files)):
            one = partial(extract, source, lake.store, lake.secret, folder)
            _head_starts[source.slug] = pool, [pool.submit(_each_file, one, lake.store, t) for t in _tasks(sized)]
        try:
            yield
        finally:
            if _head_starts.pop(source.slug, None):
                pool.shutdown(kill_workers=True)


def _in_order(
    pool: Any, one: Callable[[Snapshot], Extraction], sized: Sequence[Sized], ready: Mapping[int, Extraction]
) -> Iterator[Extraction]:
    """`ready` has, by snapshot id, those that need no work."""
    tasks = (pool.submit(_each, one, task) for task in _tasks(pair for pair in sized if pair[0].id not in ready))
    waiting = deque(islice(tasks, _TASKS_AHEAD))
    done: deque[Extraction] = deque()
    for snapshot, _ in sized:
        if snapshot.id not in ready and not done:
            done += waiting.popleft().result()
            waiting += islice(tasks, 1)
        yield ready.get(snapshot.id) or done.popleft()


def _alone(one: Callable[[Snapshot], Extraction], snapshot: Snapshot, folder: Path) -> Extraction:
    """A snapshot that kills its reader is refused. Left waiting, it would stop every later one of its source."""
    with _pool(1) as pool, suppress(BrokenExecutor):
        extraction: Extraction = pool.submit(one, snapshot).result()
        return extraction
    if snapshot.replayed:
        raise AtlasError(f"{snapshot.name}: {_KILLED}")
    return Extraction(snapshot, folder, error=_KILLED)


def extract_all(lake: Lake, source: Source, folder: Path, sized: Sequence[Sized]) -> Iterator[Extraction]:
    """The results' files are written to `folder`."""
    one = partial(extract, source, lake.store, lake.secret, folder)
    pool, futures = _head_starts.pop(source.slug) if source.slug in _head_starts else (_pool_for(sized, len(sized)), [])
    if not pool:
        yield from (one(snapshot) for snapshot, _ in sized)
        return
    todo, early = deque(sized), {}
    try:
        with suppress(BrokenExecutor):
            early = {extraction.snapshot: extraction for future in futures for extraction in future.result()}
        found = ((snapshot, early.pop(replace(snapshot, id=0), None)) for snapshot, _ in sized)
        ready = {snapshot.id: replace(extraction, snapshot=snapshot) for snapshot, extraction in found if extraction}
        while todo:
            try:
                for extraction in _in_order(pool, one, list(todo), ready):
                    todo.popleft()
                    yield extraction
            except BrokenExecutor:
                yield _alone(one, todo.popleft()[0], folder)
                pool = _pool(len(sized))
    finally:
        pool.shutdown(kill_workers=True)  # their memory is needed by the stages that follow
