"""What every request passes through: the limit on its body, CORS, and the headers of every reply."""

from fastapi import HTTPException, Request
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from atlas_assets.serve import problems
from atlas_assets.serve.cases.access import upload_limit

MAX_BODY_BYTES = 5 << 20
PUBLIC_PREFIXES = ("/api/public/", "/graphql", "/openapi.json", "/feeds/")
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"),
]


class Guard:
    """A route may set its own value for any of the headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._public = CORSMiddleware(
            self._limited, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["If-None-Match"],
            expose_headers=["ETag", "Link", "Content-Disposition"],
        )  # fmt: skip

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(one for one in _HEADERS if one[0] not in own)]
            await send(message)

        if scope["method"] == "HEAD":  # the server drops the body
            scope = {**scope, "method": "GET"}
        app = self._public if scope["path"].startswith(PUBLIC_PREFIXES) else self._limited
        await app(scope, receive, with_headers)

    async def _limited(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "GET":
            return await self._app(scope, receive, send)
        request, received = Request(scope), 0
        limit = upload_limit(request) or MAX_BODY_BYTES
        too_large = HTTPException(413, f"O corpo da requisição passa do limite de {limit >> 20} MiB.")

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise too_large
            return message

        if int(request.headers.get("content-length") or 0) > limit:
            return await (await problems.respond(request, too_large))(scope, receive, send)
        await self._app(scope, counted, send)
