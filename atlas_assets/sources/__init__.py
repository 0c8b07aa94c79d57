"""One module a source: its requests, its parser, its keys and its change signal."""

from functools import cache

from atlas_assets.discovery import declared
from atlas_assets.errors import UsageError
from atlas_assets.sources.model import Source


@cache
def all_sources() -> dict[str, Source]:
    return {source.slug: source for source in declared(Source, __name__)}


def source_named(slug: str) -> Source:
    try:
        return all_sources()[slug.lower().replace("_", "-")]
    except KeyError:
        raise UsageError(f"unknown source {slug!r}: use one of {', '.join(all_sources())}") from None
