"""The one setting that says what Atlas keeps fresh: `ATLAS_WATCH="pncp ceis 4314902 SC 2024-01-01"`."""

from dataclasses import dataclass
from datetime import date

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import parse_date
from atlas_assets.collect.request import Request
from atlas_assets.errors import UsageError
from atlas_assets.settings import Settings
from atlas_assets.sources import all_sources

COUNTRY = "brasil"


@dataclass(frozen=True)
class Watch:
    """`request` is national both when the country was named and when no place was: `placed` tells which."""

    sources: tuple[str, ...] = ()
    request: Request = Request()  # noqa: RUF009 (frozen)
    placed: bool = False


def _start(word: str) -> date:
    try:
        if len(word) == 4:
            return date(int(word), 1, 1)
        if not word.isdigit():
            return parse_date(f"{word}-01" if len(word) == 7 and word[4] == "-" else word)
    except ValueError:
        pass
    raise UsageError(
        f"{word!r} is not a source ({', '.join(all_sources())}), a 7-digit IBGE code, a state, `{COUNTRY}` or a date"
    )


def parse_watch(typed: list[str]) -> Watch:
    words = sorted({word.lower().replace("_", "-") for word in typed})
    named = [word for word in words if word in all_sources()]
    towns = tuple(word for word in words if len(word) == 7 and word.isdigit())
    states = tuple(word.upper() for word in words if word.upper() in ibge.STATE_CODES)
    starts = [_start(word) for word in words if word not in (*named, *towns, COUNTRY) and word.upper() not in states]
    if len(starts) > 1:
        raise UsageError("give one start date")
    if COUNTRY in words and (towns or states):
        raise UsageError(f"give `{COUNTRY}` or some places, not both")
    placed = bool(towns or states or COUNTRY in words)
    sources = named or [slug for slug, source in all_sources().items() if source.by_default]
    if not placed and any(all_sources()[slug].crawls for slug in sources):
        raise UsageError(f"name a municipality, a state, or `{COUNTRY}` for the whole country, which takes days")
    return Watch(tuple(sources), Request(towns, states, next(iter(starts), None)), placed)


def watch_of(settings: Settings) -> Watch:
    """Empty when unset. With no source named, the sources that `atlas collect` takes by default."""
    try:
        return parse_watch(words) if (words := settings.items("watch")) else Watch()
    except UsageError as error:
        raise UsageError(f"ATLAS_WATCH: {error}") from None
