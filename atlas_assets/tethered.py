"""`python -m atlas_assets.tethered MODULE ...` runs a module that cannot outlive the process that started it.

The parent holds the other end of standard input, which closes even when the parent is killed outright.
"""

import os
import runpy
import signal
import sys
import threading
import time

_STOP_SECONDS = 20


def _stop_with_parent(tether: int) -> None:
    os.read(tether, 1)
    os.killpg(0, signal.SIGTERM)
    time.sleep(_STOP_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    if os.getpgrp() != os.getpid():
        sys.exit("this must lead a process group of its own")
    threading.Thread(target=_stop_with_parent, args=(os.dup(0),), daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
