"""Calls to Claude, direct or on Bedrock. Each reply is kept as a snapshot, and is never paid for twice."""

import re
import threading
import time
from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.collect.collection import Step
from atlas_assets.collect.http import MAX_RETRY_AFTER_SECONDS, Reply
from atlas_assets.entities.enrichment.governor import DayOver, Governor, Reservation, Tokens
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.settings import Settings

SOURCE = "llm"
ATTEMPTS = 8
_FRAMING_TOKENS = 64  # what the provider adds around a system prompt and one message
_DAILY_LIMIT = re.compile(r"per day|daily|usage limit", re.IGNORECASE)


def address(task: str, subject: str = "") -> str:
    """What a reply's snapshot is filed under."""
    return f"llm://{task}/{subject}"


def stored(lake: Lake, task: str, *conditions: Any) -> Sequence[Any]:
    """The snapshots of one task's replies, oldest first."""
    mine = (snapshots.c.fonte == SOURCE, snapshots.c.url.startswith(address(task)), *conditions)
    query = sa.select(snapshots.c.id, snapshots.c.url, snapshots.c.sha256).where(*mine)
    return lake.catalog.read(query.order_by(snapshots.c.id))


def answer_of(body: bytes) -> Any:
    """The JSON object in a reply's text. None when it was cut short, or holds none."""
    reply = msgspec.json.decode(body)
    text = "".join(block.get("text", "") for block in reply.get("content") or ())
    try:
        return msgspec.json.decode(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, msgspec.DecodeError):
        return None


def _client(settings: Settings) -> Any:
    try:
        import anthropic
    except ImportError:
        raise UsageError("the language model needs the extra `llm`: pip install 'atlas-assets[llm]'") from None
    # The SDK's own retries would spend tokens that nothing has reserved.
    options: dict[str, Any] = {"max_retries": 0, "timeout": 120, "open_telemetry": False}
    options |= {"base_url": settings.text("llm_base_url") or None, "api_key": settings.text("llm_api_key") or None}
    match settings.text("llm_provider", "anthropic").lower():
        case "bedrock":
            return anthropic.AnthropicBedrock(aws_region=settings.text("llm_region") or None, **options)
        case "anthropic":
            client = anthropic.Anthropic(**options)
            if not (client.api_key or client.auth_token):
                raise UsageError("set ANTHROPIC_API_KEY or ATLAS_LLM_API_KEY")
            return client
    raise UsageError("ATLAS_LLM_PROVIDER must be anthropic or bedrock")


class Model:
    """Safe to share between threads."""

    def __init__(self, step: Step, job: str) -> None:
        self.step, self.lake = step, step.collection.lake
        if not (name := self.lake.settings.text("llm_model")):
            raise UsageError("set ATLAS_LLM_MODEL to the model to ask; nothing is spent without it")
        self.name, self.governor = name, Governor(self.lake, name, job)
        self._client = _client(self.lake.settings)
        self._calls, self._in_flight = threading.Condition(), 0

    def _reserve(self, most: Tokens) -> Reservation:
        """Calls in flight hold more than they will use, so a refusal is final only once they are back."""
        with self._calls:
            while True:
                try:
                    reservation = self.governor.reserve(most)
                except DayOver:
                    if not self._in_flight:
                        raise
                    self._calls.wait()
                else:
                    self._in_flight += 1
                    return reservation

    def ask(self, task: str, subject: str, system: str, prompt: str, max_tokens: int) -> Any:
        url = address(task, subject)
        for known in stored(self.lake, task, snapshots.c.url == url):
            return answer_of(self.lake.store.get_blob(known.sha256))
        request = {"model": self.name, "system": system, "messages": [{"role": "user", "content": prompt}]}
        most = Tokens(len((system + prompt).encode()) + _FRAMING_TOKENS, max_tokens)  # no token is under a byte
        for attempt in range(ATTEMPTS):
            reservation = self._reserve(most)
            try:
                outcome = self._call(url, request | {"max_tokens": max_tokens}, reservation, 2**attempt)
            finally:
                with self._calls:
                    self._in_flight -= 1
                    self._calls.notify_all()
            if isinstance(outcome, bytes):
                return answer_of(outcome)
            time.sleep(min(outcome, MAX_RETRY_AFTER_SECONDS))
        raise AtlasError(f"the model gave no reply in {ATTEMPTS} attempts")

    def _call(self, url: str, request: dict[str, Any], reservation: Reservation, backoff: float) -> bytes | float:
        """The reply's bytes, or the seconds to wait before another attempt."""
        import anthropic

        try:
            response = self._client.messages.with_raw_response.create(**request)
        except anthropic.APIConnectionError:
            return backoff * self.lake.settings.number("http_backoff", 1)
        except anthropic.APIStatusError as error:
            is_daily = error.status_code in (400, 429) and bool(_DAILY_LIMIT.search(error.message))
            self.governor.settle(reservation, Tokens(0, 0), is_daily)
            if is_daily:
                raise DayOver("the provider's daily limit was reached") from error
            if error.status_code != 429 and error.status_code < 500:
                raise AtlasError(f"the model refused the request: {error.message[:300]}") from error
            asked = error.response.headers.get("retry-after", "")
            return float(asked) if asked.isdigit() else backoff * self.lake.settings.number("http_backoff", 1)
        body: bytes = response.read()
        try:
            usage = msgspec.json.decode(body)["usage"]
            cached = sum(usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
            used = Tokens(usage["input_tokens"] + cached, usage["output_tokens"])
        except (msgspec.DecodeError, KeyError, TypeError) as error:
            raise AtlasError("the model's reply does not say how many tokens it used") from error
        self.step.keep(Reply(url, 200, body), records=False, context={"modelo": self.name})
        self.governor.settle(reservation, used)
        return body
