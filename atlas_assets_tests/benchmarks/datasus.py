"""DBC to Parquet on real files, beside omnisus 0.2.3 in a Python 3.12 environment that uv makes under `.tools/`."""

import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

from atlas_assets.sources.datasus import dbc
from atlas_assets_tests.benchmarks._timing import atlas
from atlas_assets_tests.home import ROOT, SHARED_DATA

SIH_ROWS = 54_793
_END_BITS, _LITERAL_BITS = 16, 9


class Cost(NamedTuple):
    seconds: float
    rows: float
    megabytes: float


def repeated(data, times):
    """A DBC of the same records many times over. Its stream is the real one repeated, so it decodes as real ones do."""
    header = dbc.header_of(data)
    [records] = dbc.batches(data, header.rows)
    has_end_mark = zlib.crc32(data[: header.length] + records) != struct.unpack_from("<I", data, header.length)[0]
    bits = int.from_bytes(data[header.length + 6 :], "little")
    length = bits.bit_length() - _END_BITS - _LITERAL_BITS * has_end_mark
    whole = 0xFF01
    for _ in range(times):
        whole = whole << length | bits & (1 << length) - 1
    head = data[:4] + struct.pack("<I", header.rows * times) + data[8 : header.length]
    crc = zlib.crc32(head)
    for _ in range(times):
        crc = zlib.crc32(records, crc)
    body = whole.to_bytes((whole.bit_length() + 7) // 8, "little")
    return head + struct.pack("<I", crc) + data[header.length + 4 : header.length + 6] + body


def _peer():
    folder, uv = ROOT / ".tools/omnisus", shutil.which("uv") or Path(sys.executable).with_name("uv")
    if not (folder / "bin/python").exists():
        found = sorted(Path.home().glob(".pyenv/versions/3.12*/bin/python"))
        subprocess.run([uv, "venv", "-q", "-p", found[-1] if found else "3.12", folder], check=True)
    subprocess.run([uv, "pip", "install", "-q", "-p", folder, "omnisus==0.2.3"], check=True)
    return folder / "bin/python"


def _cost(python, tool, file, dataset, runs):
    command = [python, "-P", Path(__file__).with_name("_dbc_run.py"), tool, file, dataset, str(runs)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Cost(*map(float, output.splitlines()[-1].split()))


def run(report, scale):
    if not (zika := SHARED_DATA / "datasus/ZIKABR16.DBC").exists():
        return print("needs real DBC files: set ATLAS_TEST_DATA to their folder")
    peer = _peer()
    with tempfile.TemporaryDirectory() as folder:
        sih, large = Path(folder, "RDAC2203.dbc"), Path(folder, "ZIKABR16.dbc")
        real = zika.with_name("RDAC2203.redacted.dbc").read_bytes()
        sih.write_bytes(repeated(real, max(1, round(SIH_ROWS * scale / dbc.header_of(real).rows))))
        # omnisus has no Zika dataset. Its dictionary only names the encoding, so another of SINAN's stands in.
        for file, dataset, runs, times in ((zika, "sinan_chagas", 2, 8), (sih, "sih_aih_reduzida", 5, 1)):
            ours, theirs = _cost(sys.executable, "atlas", file, dataset, 5), _cost(peer, "omnisus", file, dataset, runs)
            assert ours.rows == theirs.rows
            work, ratio = f"{file.stem} to Parquet, {ours.rows:,.0f} rows", theirs.seconds / ours.seconds
            report(f"{work}: omnisus", theirs.seconds, "CPU s")
            report(f"{work}: Atlas, with the CRC check and masking", ours.seconds, "CPU s")
            report(f"{work}: omnisus over Atlas", ratio, "times", f"at least {times}", ratio >= times)
        small = _cost(sys.executable, "atlas", zika, "", 1)
        large.write_bytes(repeated(zika.read_bytes(), times := max(2, round(10 * scale))))
        big = _cost(sys.executable, "atlas", large, "", 1)
        report("ZIKABR16 to Parquet: peak memory", small.megabytes, "MB")
        bounded = big.megabytes < 1.5 * small.megabytes
        report(f"A file {times} times larger: peak memory", big.megabytes, "MB", "under 1.5 times that", bounded)
        report(f"A file {times} times larger: conversion", big.seconds, "CPU s")
        for name, file in (("ZIKABR16", zika), (f"a file {times} times larger", large)):
            cost = atlas(Path(folder, f"home {name}"), "import", "datasus", file)
            report(f"`atlas import datasus`, {name}, through to a release", cost.seconds, "s")
            report(f"`atlas import datasus`, {name}: peak memory", cost.megabytes, "MB")
