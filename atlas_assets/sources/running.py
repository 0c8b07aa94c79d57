"""Runs a source's collector or its poll against its host."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from atlas_assets.brazil.dates import now
from atlas_assets.collect.collection import Client, Endpoint, collecting
from atlas_assets.collect.request import Request
from atlas_assets.lake import dates
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import digest_of
from atlas_assets.sources.model import Signal, Source


def _endpoint(source: Source) -> Endpoint:
    return Endpoint(source.base_url, source.interval, source.shares_host_with)


def run_collector(
    lake: Lake, source: Source, request: Request, dagster_run_id: str | None = None, signals: Sequence[Signal] = ()
) -> list[str]:
    """Returns the failed steps' messages. What the other steps fetched waits to become evidence.

    The `signals` that asked for this request count as collected only when no step failed.
    """
    began = now()
    with collecting(lake, source.slug, _endpoint(source), request, dagster_run_id) as collection:
        source.collect(collection)
    if signals and not collection.errors:
        dates.record_tokens(lake.catalog, source.slug, {signal.key: signal.token for signal in signals}, began)
    return collection.errors


@contextmanager
def client_for(lake: Lake, source: Source) -> Iterator[Client]:
    client = Client(lake, source.slug, _endpoint(source))
    with closing(client.http):
        yield client


def changed_signals(lake: Lake, source: Source, watch: Request) -> list[Signal]:
    """What changed since it was last collected. Nothing is recorded."""
    with client_for(lake, source) as client:
        # The same token for other places or an earlier start is still something to collect.
        found = [
            Signal(key, digest_of([token, request.municipios, request.ufs, watch.start]), request)
            for key, token, request in source.poll(client, watch)
        ]
    collected = dates.tokens(lake.catalog, source.slug)
    return [signal for signal in found if signal.key not in collected or collected[signal.key].token != signal.token]


def poll(lake: Lake, source: Source, watch: Request) -> list[Signal]:
    """The changed signals. The poll is recorded, whatever it finds and however it ends."""
    error = None
    try:
        return changed_signals(lake, source, watch)
    except BaseException as failure:
        error = str(failure) or type(failure).__name__
        raise
    finally:
        dates.record_polls(lake.catalog, source.slug, watch.municipios, watch.ufs, error)
