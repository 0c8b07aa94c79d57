"""Runs a source's collector or its poll against its host."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from atlas_assets.collect.collection import Client, Endpoint, collecting
from atlas_assets.collect.request import Request
from atlas_assets.lake.lake import Lake
from atlas_assets.sources.model import Source


def _endpoint(source: Source) -> Endpoint:
    return Endpoint(source.base_url, source.interval, source.shares_host_with)


def run_collector(lake: Lake, source: Source, request: Request, dagster_run_id: str | None = None) -> list[str]:
    """Returns the failed steps' messages. What the other steps fetched waits to become evidence."""
    with collecting(lake, source.slug, _endpoint(source), request, dagster_run_id) as collection:
        source.collect(collection)
    return collection.errors


@contextmanager
def client_for(lake: Lake, source: Source) -> Iterator[Client]:
    client = Client(lake, source.slug, _endpoint(source))
    with closing(client.http):
        yield client
