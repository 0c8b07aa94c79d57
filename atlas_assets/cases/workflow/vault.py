"""Case files in the restricted store, named by their hash and checked against it when read."""

from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.store import Store, sha256


def _store(lake: Lake) -> Store:
    url = lake.settings.text("cases_storage_url")
    return Store(lake.store.root, url) if url else lake.store


def put(lake: Lake, data: bytes) -> str:
    _store(lake).put("restricted/cases", digest := sha256(data), data)
    return digest


def get(lake: Lake, digest: str) -> bytes:
    if sha256(data := _store(lake).get("restricted/cases", digest)) != digest:
        raise AtlasError(f"stored file {digest} was altered")
    return data
