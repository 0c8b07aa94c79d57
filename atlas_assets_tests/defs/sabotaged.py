"""`python -m atlas_assets_tests.defs.sabotaged FAULT POINT ARGUMENT...` runs `atlas`, and breaks it at one write.

A point is a synced file or a commit to the catalog or to Dagster's run table. `kill` is SIGKILL. `full` has the
kernel refuse every later write to any file, as a full disk does. `count` lists the points.
"""

import atexit
import itertools
import os
import resource
import signal
import sys

import sqlalchemy as sa

from atlas_assets.cli import main

if __name__ == "__main__":
    fault, chosen = sys.argv.pop(1), int(sys.argv.pop(1))
    points, fsync, releasing = itertools.count(1), os.fsync, []

    def point():
        number, frame = next(points), sys._getframe()
        while frame and not frame.f_code.co_filename.endswith("publish/gate.py"):
            frame = frame.f_back
        releasing.extend([number] if frame else [])
        if number == chosen and fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if number == chosen and fault == "full":
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    os.fsync = lambda file: (point(), fsync(file))[1]
    sa.event.listen(sa.Engine, "commit", lambda c: None if "/events/" in c.engine.url.database else point())
    if fault == "count":
        atexit.register(lambda: print(*releasing))
    main()
