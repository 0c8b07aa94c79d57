"""A 1,000-page text export, from upload to the analysis that awaits review, beside pdfplumber's text alone."""

import io
import itertools
import json
import os
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from atlas_assets.demo.players.stj import espelho
from atlas_assets_tests.cases import exports
from atlas_assets_tests.cases.exports import File
from atlas_assets_tests.cases.juristcu import JurisTcu
from atlas_assets_tests.home import SHARED_DATA, Home

PRECEDENTS = 3000
_SYLLABLES = "pro ce den ta ju ris di ção au to re cur so con tra mo ral pe nho ci vel de fe sa".split()  # noqa: SIM905


def _prose(seeded):
    """Makes text whose words follow Zipf's law."""
    words = sorted({"".join(seeded.choices(_SYLLABLES, k=seeded.randint(1, 4))) for _ in range(12_000)}, key=len)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda count: " ".join(seeded.choices(words, cum_weights=weights, k=count))


def _export(prose, pages):
    """A first-instance case, with each file grown by pages of about 2,200 characters."""
    movements = exports.first_instance(scanned=False)
    repeats = max(1, pages // 200)
    extra = round((pages / repeats - len(movements) - 11) / 10)

    def grown(file):
        return File(file.label, [*file.pages, *(prose(380) for _ in range(extra))], copy_of=file.copy_of)

    return exports.pdf(*((name, *map(grown, files)) for _ in range(repeats) for name, *files in movements))


def _cpu():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _submit(home, data):
    file, started = home.file(data), _cpu()
    output, _ = home.spawn("cases", "submit", file, stdout=subprocess.PIPE).communicate()
    assert json.loads(output)["state"] == "awaiting_phase_reviews"
    return _cpu() - started


def _retrieval(report):
    juristcu = JurisTcu(SHARED_DATA / "stj/juristcu")
    plain, atlas = (juristcu.ndcg(search, juristcu.held_out) for search in (juristcu.plain_bm25(), juristcu.atlas()))
    report("JurisTCU, 75 held-out queries: plain BM25", plain, "nDCG@10")
    report(
        "JurisTCU, 75 held-out queries: Atlas",
        atlas,
        "nDCG@10",
        "above 0.531, aiming for 0.60",
        atlas > max(plain, 0.531),
    )
    if model := os.environ.get("ATLAS_TEST_EMBEDDING_MODEL"):
        report(f"The same, with {model}", juristcu.ndcg(juristcu.with_embeddings(model), juristcu.held_out), "nDCG@10")


def run(report, scale):
    import pdfplumber

    prose = _prose(random.Random(8))
    data = _export(prose, round(1000 * scale))
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "home")
        assert not home.load(
            "stj", [espelho(n, prose(250)) for n in range(1, PRECEDENTS + 1)], only=("evidence", "domain")
        )
        first = _submit(home, exports.pdf(*exports.first_instance(scanned=False)))
        atlas = _submit(home, data)
    started = _cpu()
    with pdfplumber.open(io.BytesIO(data)) as pdf:
        for page in (pages := pdf.pages):
            page.extract_text()
            page.close()
    peer = _cpu() - started
    report(f"a home's first case, of 22 pages, which indexes {PRECEDENTS:,} precedents", first, "CPU s")
    report(f"`atlas cases submit`, {len(pages):,} pages, start-up included", atlas, "CPU s")
    report("pdfplumber, text of the same PDF", peer, "CPU s")
    report("whole analysis against pdfplumber's text", peer / atlas, "times faster", "at least 10", peer / atlas >= 10)
    if SHARED_DATA.is_dir():
        _retrieval(report)
