"""How a command's memory is managed. The defaults suit small scripts, and cost a large import a fifth of its time."""

import atexit
import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune() -> None:
    """Call it before Arrow is imported. Freed buffers are kept a while, since new pages must be zeroed and mapped."""
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "3000")  # Arrow's allocator, in milliseconds
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
    # Loading Dagster and parsing records make millions of objects and no cycles, which the default keeps scanning.
    gc.set_threshold(100_000, 20)
    atexit.register(gc.freeze)
