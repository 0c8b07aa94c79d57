"""Times whole processes, as a user waits for them."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident memory of the process and its children together


def timed(*command, env=None):
    with tempfile.TemporaryFile("w+") as errors:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, command)), env={**os.environ, **(env or {})}, stdout=subprocess.DEVNULL, stderr=errors
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.25)
                break
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            raise RuntimeError(f"{command[:4]} failed: {errors.read()[-2000:]}")
    return Cost(seconds, peak / 1e6)


def atlas(home, *arguments, env=None):
    return timed(Path(sys.executable).with_name("atlas"), *arguments, env={"ATLAS_HOME": str(home), **(env or {})})


def best_of(times, measure):
    return min(measure().seconds for _ in range(times))


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6
