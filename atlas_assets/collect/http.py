"""The one HTTP layer: timeouts, an honest User-Agent, pacing, and retries of transient errors only."""

import email.utils
import io
import ipaddress
import random
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import httpx

from atlas_assets import __version__
from atlas_assets.collect.pace import Pace
from atlas_assets.errors import AtlasError, BadFile
from atlas_assets.files.document import MAX_BYTES, Document
from atlas_assets.lake.lake import Lake

MAX_RETRY_AFTER_SECONDS = 600
_SLOWEST_BYTES_PER_SECOND = 10_000
_TRANSIENT = frozenset({408, 429, 500, 502, 503, 504, 529})
_REFUSALS = frozenset({202, 401, 403, 405, 451})  # 202 and 405 are what AWS WAF answers


@dataclass
class Reply:
    url: str
    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    snapshot: int = 0

    @cached_property
    def document(self) -> Document:
        return Document.of(self.url, self.body)

    @cached_property
    def json(self) -> Any:
        return self.document.json()


class FetchFailed(AtlasError):
    """The source did not give what was asked. `reply` is its last answer, if there was one."""

    def __init__(self, message: str, reply: Reply | None = None) -> None:
        super().__init__(message)
        self.reply = reply


class Blocked(FetchFailed):
    """A firewall answered in the source's place. Atlas reports this and never tries to get around it."""


class Transient(FetchFailed):
    """Worth asking again. A `check` raises it for a reply that a source gives only under load."""


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _retry_after(reply: Reply | None) -> float:
    text = reply.headers.get("retry-after", "").strip() if reply else ""
    with suppress(ValueError):
        return int(text) if text.isdigit() else email.utils.parsedate_to_datetime(text).timestamp() - time.time()
    return 0.0


class Http:
    """A server on this machine is not paced until it asks, and gets shorter waits."""

    def __init__(self, lake: Lake, source: str, interval: float) -> None:
        self._lake, self._source, self._interval = lake, source, interval
        self._paces: dict[str, Pace] = {}
        contact = lake.settings.text("contact")
        agent = f"Atlas/{__version__} (public data audit{'; ' + contact if contact else ''})"
        self._client = httpx.Client(headers={b"User-Agent": agent.encode()}, follow_redirects=True)

    def close(self) -> None:
        self._client.close()

    def fetch(
        self,
        url: str,
        params: Mapping[str, Any] | None = None,
        *,
        expect: Literal["json", "html", "bytes"] = "json",
        check: Callable[[Reply], None] | None = None,
        allow: Collection[int] = (),
        retry_on: Collection[int] = (),
        method: str = "GET",
        json: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """A reply with status 200 that passed `check`, or one whose status is in `allow`."""
        target = httpx.URL(url).copy_merge_params(params) if params else httpx.URL(url)
        local = is_loopback(target.host)
        number = self._lake.settings.number
        timeout = number("http_timeout", 15 if local else 90)
        attempts = max(1, int(number("http_attempts", 6)))
        if (host := target.netloc.decode()) not in self._paces:
            interval = number(f"{self._source}_interval", 0 if local else self._interval)
            self._paces[host] = Pace(self._lake.catalog, host, interval)
        request = self._client.build_request(method, target, json=json, headers=headers, timeout=timeout)
        attempt = silences = 0
        while True:
            attempt += 1
            self._paces[host].wait()
            reply = None
            try:
                reply = self._send(request, timeout)
                if reply.status not in allow:
                    _judge(reply, expect if method != "HEAD" else "bytes", retry_on)
                    if check:
                        check(reply)
                return reply
            except (Transient, BadFile, httpx.TransportError, httpx.DecodingError) as error:
                silences += isinstance(error, httpx.TimeoutException)
                asked = _retry_after(reply)
                cause = "timed out" if isinstance(error, httpx.TimeoutException) else str(error) or repr(error)
                if asked > MAX_RETRY_AFTER_SECONDS:
                    raise FetchFailed(f"{target}: {cause}; asked to wait {asked:.0f} s", reply) from error
                if attempt == attempts or silences == 3:
                    raise FetchFailed(f"{target}: {cause} ({attempt} attempts)", reply) from error
                backoff = number("http_backoff", 0.05 if local else 2) * 2 ** (attempt - 1)
                self._paces[host].slow_down(max(asked, backoff * random.uniform(0.75, 1.25)))
            except httpx.TooManyRedirects as error:
                raise FetchFailed(f"{target}: too many redirects") from error

    def _send(self, request: httpx.Request, timeout: float) -> Reply:
        started, body = time.monotonic(), io.BytesIO()  # which hands over its bytes without a second copy
        response = self._client.send(request, stream=True)
        try:
            for chunk in response.iter_bytes():
                body.write(chunk)
                if (size := body.tell()) > MAX_BYTES:
                    raise FetchFailed(f"{request.url}: the reply is larger than {MAX_BYTES >> 30} GiB")
                if time.monotonic() - started > timeout + size / _SLOWEST_BYTES_PER_SECOND:
                    raise httpx.ReadTimeout("the reply trickles")
        finally:
            response.close()
        return Reply(str(request.url), response.status_code, body.getvalue(), response.headers)


def _judge(reply: Reply, expect: str, retry_on: Collection[int]) -> None:
    if reply.status in _TRANSIENT or reply.status in retry_on:
        raise Transient(f"HTTP {reply.status}")
    if reply.status in _REFUSALS:
        raise Blocked(f"{reply.url}: blocked (HTTP {reply.status})", reply)
    if reply.status != 200:
        raise FetchFailed(f"{reply.url}: HTTP {reply.status}", reply)
    labelled_html = "html" in reply.headers.get("content-type", "") and reply.document.first_character == "<"
    if expect != "html" and (reply.document.is_html or labelled_html):
        raise Blocked(f"{reply.url}: blocked (an HTML page with status 200)", reply)
    if expect == "json":
        _ = reply.json
