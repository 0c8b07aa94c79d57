"""DATASUS: births and deaths of the towns, as DBC files on a loopback FTP server."""

import logging
import os
import struct
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from atlas_assets.demo.server import Player
from atlas_assets.demo.world import TOWNS, YEAR, World

END_OF_STREAM = f"{0xFF01:016b}"
LISTED_AT = datetime(YEAR + 1, 6, 15, 10, 30)


def dbc(fields: Sequence[tuple[str, str, int, int]], rows: Iterable[Sequence[str]]) -> bytes:
    """A DBC of `(name, type, width, decimals)` fields. Its stream is all literals: valid, though not smaller."""
    records = [" " + "".join(text.ljust(f[2]) for text, f in zip(row, fields, strict=True)) for row in rows]
    lengths = len(records), 32 * len(fields) + 33, 1 + sum(field[2] for field in fields)
    header = struct.pack("<4BIHH20x", 3, 126, 1, 1, *lengths)
    header += b"".join(struct.pack("<11sc4xBB14x", n.encode(), t.encode(), w, d) for n, t, w, d in fields) + b"\r"
    body = "".join(records).encode("latin-1") + b"\x1a"
    bits = END_OF_STREAM + "".join(f"{byte << 1:09b}" for byte in reversed(body))
    stream = int(bits, 2).to_bytes((len(bits) + 7) // 8, "little")
    return header + struct.pack("<I", zlib.crc32(header + body)) + b"\x00\x06" + stream


def files(world: World) -> dict[str, bytes]:
    """By path on the server. Births are final, and deaths still preliminary.

    DATASUS drops a code's last digit, so only the towns that this leaves distinct have files.
    """
    made, dice = {}, world.random("datasus")
    for town in (town for town in TOWNS if sum(other.code[:6] == town.code[:6] for other in TOWNS) == 1):
        for path, day, per_thousand in (
            (f"SINASC/1996_/Dados/DNRES/DN{town.uf}{YEAR}.dbc", "DTNASC", 11),
            (f"SIM/PRELIM/DORES/DO{town.uf}{YEAR}.dbc", "DTOBITO", 7),
        ):
            made[path] = dbc(
                [("CODMUNRES", "C", 6, 0), (day, "C", 8, 0), ("SEXO", "C", 1, 0)],
                [
                    (town.code[:6], f"{dice.randint(1, 28):02}{dice.randint(1, 12):02}{YEAR}", dice.choice("12"))
                    for _ in range(town.population * per_thousand // 1000)
                ],
            )
    return made


def dos_line(name: str, size: int, at: datetime = LISTED_AT) -> str:
    return f"{at:%m-%d-%y  %I:%M%p} {size:>20} {name}"


@contextmanager
def ftp_server(handler: Any) -> Iterator[str]:
    """Serves with a pyftpdlib handler class, for anonymous readers on loopback. Gives the base URL."""
    from pyftpdlib.ioloop import IOLoop
    from pyftpdlib.servers import FTPServer

    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())  # else it logs every command to stderr
    server, stop = FTPServer(("127.0.0.1", 0), handler, IOLoop()), threading.Event()

    def serve() -> None:
        while not stop.is_set():
            server.ioloop.loop(0.02, blocking=False)
        server.close_all()

    (thread := threading.Thread(target=serve, daemon=True)).start()
    try:
        yield f"ftp://127.0.0.1:{server.address[1]}"
    finally:
        stop.set()
        thread.join()


def handler_for(root: Path) -> Any:
    """A handler that serves a folder and lists it as DATASUS's server does."""
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.filesystems import AbstractedFS
    from pyftpdlib.handlers import FTPHandler

    def format_list(self: Any, folder: str, names: Iterable[str], ignore_err: bool = True) -> Iterator[bytes]:
        for path in (Path(folder, name) for name in names):
            if path.is_file():
                at = datetime.fromtimestamp(path.stat().st_mtime)
                yield f"{dos_line(path.name, path.stat().st_size, at)}\r\n".encode("latin-1")

    authorizer = DummyAuthorizer()
    authorizer.add_anonymous(str(root))
    listing = type("Listing", (AbstractedFS,), {"format_list": format_list})
    return type("Handler", (FTPHandler,), {"authorizer": authorizer, "abstracted_fs": listing})


def put(root: Path, path: str, data: bytes, at: datetime = LISTED_AT) -> None:
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(data)
    os.utime(root / path, (at.timestamp(), at.timestamp()))


@contextmanager
def _elsewhere(world: World) -> Iterator[str]:
    """The files are made at the first visit, since most who start the sources never make one."""
    with tempfile.TemporaryDirectory() as folder:

        def on_connect(self: Any) -> None:
            for path, data in world.part(files).items():
                put(Path(folder), path, data)

        with ftp_server(type("Demo", (handler_for(Path(folder)),), {"on_connect": on_connect})) as url:
            yield url


PLAYER = Player("datasus", elsewhere=_elsewhere)
