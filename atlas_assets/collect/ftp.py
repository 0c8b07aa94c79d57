"""The one FTP layer: anonymous, binary, paced, and retried on what is known to be transient."""

import ftplib
import io
import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from atlas_assets.collect.http import FetchFailed, Transient, is_loopback
from atlas_assets.collect.pace import Pace
from atlas_assets.errors import UsageError
from atlas_assets.files.document import MAX_BYTES
from atlas_assets.lake.lake import Lake
from atlas_assets.settings import variable

T = TypeVar("T")
_MAX_LISTING_BYTES = 64 << 20
# DATASUS's server lists as MS-DOS does. A mirror may list as `ls -l` does.
_DOS = re.compile(r"(?P<time>\d\d-\d\d-\d\d +\d\d:\d\d[AP]M) +(?:<DIR>|(?P<size>\d+)) +(?P<name>.+)")
_UNIX = re.compile(r"(?:-\S{9,} .*? (?P<size>\d+)|[dl]\S{9,} .*?) (?P<time>\w{3} +\d+ +[\d:]{4,5}) (?P<name>.+)")


class Missing(FetchFailed):
    """The server answered 550 twice."""


class Entry(NamedTuple):
    """`time` has no zone, as the server gives none."""

    name: str
    size: int
    time: str


def entries(listing: bytes) -> list[Entry]:
    """The files of a LIST reply. A line that cannot be read is an error, since it may be a file."""
    found = []
    for line in filter(None, re.split(r"[\r\n]+", listing.decode("latin-1"))):
        if not (match := _DOS.fullmatch(line) or _UNIX.fullmatch(line)):
            if not line.startswith("total "):
                raise FetchFailed(f"the listing has a line that Atlas cannot read: {line[:80]!r}")
        elif match["size"]:
            time = " ".join(match["time"].split())
            try:
                time = f"{datetime.strptime(time, '%m-%d-%y %I:%M%p'):%Y-%m-%dT%H:%M}" if match.re is _DOS else time
            except ValueError:
                raise FetchFailed(f"the listing has a time that Atlas cannot read: {time!r}") from None
            found.append(Entry(match["name"], int(match["size"]), time))
    return found


class Ftp:
    """One control connection, opened when first needed and again after a failure."""

    def __init__(self, lake: Lake, source: str, base_url: str, interval: float) -> None:
        self._address = urlsplit(base_url)
        if self._address.scheme != "ftp" or not self._address.hostname:
            raise UsageError(f"{variable(f'{source}_base_url')} must be an ftp:// URL")
        local, number = is_loopback(self._address.hostname), lake.settings.number
        self._host = self._address.netloc.rpartition("@")[2]
        self._timeout = number("http_timeout", 15 if local else 90)
        self._attempts = max(1, int(number("http_attempts", 6)))
        self._backoff = number("http_backoff", 0.05 if local else 2)
        self._pace = Pace(lake.catalog, self._host, number(f"{source}_interval", 0 if local else interval))
        self._connection: ftplib.FTP | None = None

    def url(self, path: str) -> str:
        return f"ftp://{self._host}{self._address.path}/{path}"

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def listing(self, folder: str) -> bytes:
        def read(connection: ftplib.FTP) -> bytes:
            connection.cwd(f"{self._address.path}/{folder}")
            return _transfer(connection, "LIST", _MAX_LISTING_BYTES)

        return self._retried(folder, read)

    def download(self, path: str, size: int) -> bytes:
        """Transfers end short with no error, so the listed size is demanded."""
        if size > MAX_BYTES:
            raise FetchFailed(f"{self.url(path)}: the file is larger than {MAX_BYTES >> 30} GiB")

        def read(connection: ftplib.FTP) -> bytes:
            data = _transfer(connection, f"RETR {self._address.path}/{path}", size)
            if len(data) != size:
                raise Transient(f"{len(data):,} bytes arrived of the {size:,} listed")
            return data

        return self._retried(path, read)

    def _connected(self) -> ftplib.FTP:
        if not self._connection:
            self._connection = ftplib.FTP(timeout=self._timeout, encoding="latin-1")
            self._connection.connect(self._address.hostname or "", self._address.port or 21)
            self._connection.login(unquote(self._address.username or ""), unquote(self._address.password or ""))
        return self._connection

    def _retried(self, path: str, work: Callable[[ftplib.FTP], T]) -> T:
        """530 is the server's "too many clients", and a listed file can answer 550 once."""
        attempt = refusals = silences = 0
        while True:
            attempt += 1
            self._pace.wait()
            try:
                return work(self._connected())
            except (ftplib.Error, OSError, EOFError, Transient) as error:
                self.close()
                cause = str(error) or "the server closed the connection"
                refusals += cause.startswith("550")
                silences += isinstance(error, TimeoutError)
                if refusals == 2:
                    raise Missing(f"{self.url(path)}: {cause}") from error
                final = isinstance(error, ftplib.error_perm) and not cause.startswith(("530", "550"))
                if final or attempt >= self._attempts + refusals or silences == 3:
                    raise FetchFailed(f"{self.url(path)}: {cause} ({attempt} attempts)") from error
                if not cause.startswith("550"):
                    self._pace.slow_down(self._backoff * 2 ** (attempt - 1))


def _transfer(connection: ftplib.FTP, command: str, limit: int) -> bytes:
    data = io.BytesIO()

    def receive(chunk: bytes) -> None:
        data.write(chunk)
        if data.tell() > limit:
            raise Transient(f"more than the expected {limit:,} bytes arrived")

    connection.retrbinary(command, receive, 1 << 18)
    return data.getvalue()
