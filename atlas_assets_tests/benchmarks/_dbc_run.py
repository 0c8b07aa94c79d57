"""Converts one DBC to Parquet, and prints CPU seconds, rows and peak MB: `_dbc_run.py TOOL FILE DATASET RUNS`.

Each tool runs it in its own environment. The best run counts, so neither pays for its imports.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path


def atlas(data, dataset, folder):
    import pyarrow as pa

    from atlas_assets.domain.dbf import to_parquet

    constants = {"ano": pa.scalar(2022, pa.int32()), "sigla_uf": pa.scalar("AC"), "arquivo_sha256": pa.scalar("0" * 64)}
    total = 0
    for part, rows in to_parquet(data, constants, ("MUNIC_RES", "ID_MN_RESI"), folder):
        (folder / f"{total}.parquet").write_bytes(part)
        total += rows
    return total


def omnisus(data, dataset, folder):
    from omnisus.sources.datasus_ftp.staging import dbc_bytes_to_parquet

    return dbc_bytes_to_parquet(data, folder / "out.parquet", dataset=dataset).rows


if __name__ == "__main__":
    tool, file, dataset, runs = sys.argv[1:]
    costs = []
    for _ in range(int(runs)):
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            rows = {"atlas": atlas, "omnisus": omnisus}[tool](Path(file).read_bytes(), dataset, Path(folder))
            costs.append(time.process_time() - started)
    print(min(costs), rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
