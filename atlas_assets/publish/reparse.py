"""Reads a file's records with no home, as a bundle's check and a diff of two files need."""

import tempfile
from pathlib import Path

from atlas_assets.errors import BadFile
from atlas_assets.evidence.extract import Snapshot, extract
from atlas_assets.lake.store import Store
from atlas_assets.sources.model import Source


def records_in(source: Source, name: str, data: bytes, context: str = "{}") -> list[tuple[str, str]]:
    """Each record's URN and payload. Where a record repeats, its latest update comes last."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        extraction = extract(source, store, b"", Path(folder), Snapshot(0, store.put_blob(data), name, context, True))
        if extraction.error:
            raise BadFile(f"{name}: {extraction.error}")
        rows = [
            (row["atualizado"] or "", row["content_hash"], row["urn"], row["payload_canonico"])
            for batch in extraction.batches()
            for row in batch.to_pylist()
        ]
    return [(urn, payload) for *_, urn, payload in sorted(rows)]
