"""What an import is measured against, each in its own process: `_peers.py PEER HOME FILE...`."""

import hashlib
import json
import os
import sys
from functools import partial
from pathlib import Path

import msgspec


def bare(home, files):
    """One core's parse, sort and hash: the least that any content-hashing import must do."""
    for file in files:
        for record in msgspec.json.decode(Path(file).read_bytes())["data"]:
            hashlib.sha256(msgspec.json.encode(record, order="sorted")).hexdigest()


def bare_stdlib(home, files):
    for file in files:
        for record in json.loads(Path(file).read_bytes())["data"]:
            hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def scd2(home, files, loader=None):
    """dlt's scd2 merge into DuckDB. With `merge_key`, records that a load does not mention stay current."""
    os.environ.update(RUNTIME__DLTHUB_TELEMETRY="false", DLT_DATA_DIR=home)
    import dlt

    @dlt.resource(write_disposition={"disposition": "merge", "strategy": "scd2"}, merge_key="numeroControlePNCP")
    def contratos():
        for file in files:
            yield msgspec.json.decode(Path(file).read_bytes())["data"]

    Path(home).mkdir(exist_ok=True)
    destination = dlt.destinations.duckdb(f"{home}/pncp.duckdb")
    dlt.pipeline("peer", pipelines_dir=home, destination=destination, dataset_name="dados").run(
        contratos(), loader_file_format=loader
    )


if __name__ == "__main__":
    peers = {"dlt": partial(scd2, loader="parquet"), "dlt-default": scd2, "bare": bare, "bare-stdlib": bare_stdlib}
    peers[sys.argv[1]](sys.argv[2], sys.argv[3:])
