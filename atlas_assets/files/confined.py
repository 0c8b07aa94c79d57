"""Calls a function in a process of its own with bounded memory, for native readers that abort when it runs out."""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP)


def confined(function: Callable[..., T], *arguments: Any, memory: int, seconds: float | None = None) -> T:
    """Returns or raises what `function` does. A crash is a `MemoryError`, and a stall a `TimeoutError`."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(memory)],
            input=pickle.dumps((function, arguments)),
            stdout=subprocess.PIPE,
            stderr=None if sys.stderr.isatty() else subprocess.DEVNULL,  # for progress bars
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if -child.returncode in _CRASHES:
        raise MemoryError
    if child.returncode:
        raise OSError(f"the reading process ended with status {child.returncode}")
    result, error = pickle.loads(child.stdout)
    if error:
        raise error
    value: T = result
    return value


def _main(memory: int) -> None:
    with suppress(ValueError):  # a lower limit is already in force, or this is macOS, which has none
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        outcome = pickle.dumps((function(*arguments), None))
    except Exception as error:
        outcome = pickle.dumps((None, error))
    sys.stdout.buffer.write(outcome)


if __name__ == "__main__":
    _main(int(sys.argv[1]))
