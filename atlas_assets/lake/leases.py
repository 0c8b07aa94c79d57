"""One writer at a time, across processes and machines, under a lease that expires."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
import sqlalchemy as sa

from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.schema.publishing import leases

TERM_SECONDS = 60.0


def _is_dead(holder: str) -> bool:
    """A holder on this machine whose process is gone need not be waited out."""
    host, pid, _ = holder.rsplit(":", 2)
    try:
        return host == socket.gethostname() and psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def held(catalog: Catalog) -> set[str]:
    """The names of the leases that a living writer holds."""
    rows = catalog.read(sa.select(leases).where(leases.c.expires_at > time.time()))
    return {row.name for row in rows if not _is_dead(row.holder)}


def _take(catalog: Catalog, name: str, holder: str) -> bool:
    try:
        with catalog.transaction() as connection:
            row = connection.execute(sa.select(leases).where(leases.c.name == name)).first()
            if row and (row.expires_at < time.time() or _is_dead(row.holder)):
                connection.execute(leases.delete().where(leases.c.name == name, leases.c.holder == row.holder))
            connection.execute(leases.insert().values(name=name, holder=holder, expires_at=time.time() + TERM_SECONDS))
    except sa.exc.IntegrityError:
        return False
    return True


@contextmanager
def lease(catalog: Catalog, name: str) -> Iterator[None]:
    """Waits for the lease and renews it meanwhile. A writer that lost it is stopped at its commit."""
    holder = f"{socket.gethostname()}:{os.getpid()}:{uuid.uuid4().hex}"
    while not _take(catalog, name, holder):
        time.sleep(0.2)
    mine = (leases.c.name == name) & (leases.c.holder == holder)
    released = threading.Event()

    def renew() -> None:
        while not released.wait(TERM_SECONDS / 4):
            with suppress(sa.exc.OperationalError):
                catalog.write(leases.update().where(mine).values(expires_at=time.time() + TERM_SECONDS))

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        released.set()
        with suppress(sa.exc.OperationalError):  # on a full disk the lease expires instead
            catalog.write(leases.delete().where(mine))
