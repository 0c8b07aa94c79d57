"""A loopback server that plays every source, each under `/<slug>`."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from atlas_assets.demo.world import World
from atlas_assets.discovery import declared
from atlas_assets.files.output import JSON
from atlas_assets.sources import all_sources


@dataclass(frozen=True)
class Call:
    """`path` is what follows the source's base URL."""

    source: str
    path: str
    params: Mapping[str, str]
    method: str = "GET"
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    body: bytes = b""
    status: int = 200
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)


def json_answer(value: Any, status: int = 200) -> Answer:
    return Answer(JSON.encode(value), status)


NOT_FOUND = json_answer({"message": "not found"}, 404)


@dataclass(frozen=True)
class Player:
    """Plays one source. A source that is not HTTP gives `elsewhere`: a context manager of its base URL."""

    source: str
    answer: Callable[[World, Call], Answer] = lambda world, call: NOT_FOUND
    revises: bool = False  # its records differ on the second visit, so the demo collects it twice
    elsewhere: Callable[[World], Any] | None = None


@dataclass
class LocalSources:
    """`intercept` may answer a call in the player's place, which is how tests inject faults."""

    world: World
    players: dict[str, Player]
    settings: dict[str, str] = field(default_factory=dict)  # each source's `<slug>_base_url`
    calls: list[Call] = field(default_factory=list)
    intercept: Callable[[Call], Answer | None] = lambda call: None

    def answer(self, call: Call) -> Answer:
        self.calls.append(call)
        player = self.players.get(call.source)
        return self.intercept(call) or (player.answer(self.world, call) if player else NOT_FOUND)


def _handler(sources: LocalSources) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            address = urlsplit(self.path)
            source, _, path = unquote(address.path)[1:].partition("/")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            answer = sources.answer(
                Call(source, f"/{path}", dict(parse_qsl(address.query)), self.command, body, headers)
            )
            with suppress(ConnectionError):  # the client timed out and left
                self.send_response(answer.status)
                for name, value in {
                    "Content-Type": answer.content_type,
                    "Content-Length": len(answer.body),
                    **answer.headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else answer.body)

        do_POST = do_HEAD = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            """Silent: `calls` is the log."""

    return Handler


@contextmanager
def local_sources(world: World | None = None) -> Iterator[LocalSources]:
    """Every source gets a loopback address, so nothing that uses these settings reaches an official host."""
    sources = LocalSources(world or World(), {p.source: p for p in declared(Player, "atlas_assets.demo.players")})
    with ThreadingHTTPServer(("127.0.0.1", 0), _handler(sources)) as server, ExitStack() as others:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        others.callback(server.shutdown)
        for slug in {*all_sources(), *sources.players}:
            start = sources.players[slug].elsewhere if slug in sources.players else None
            url = (
                others.enter_context(start(sources.world)) if start else f"http://127.0.0.1:{server.server_port}/{slug}"
            )
            sources.settings[f"{slug.replace('-', '_')}_base_url"] = url
        yield sources
