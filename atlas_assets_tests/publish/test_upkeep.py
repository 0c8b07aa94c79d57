import os
import time
from dataclasses import replace
from datetime import datetime

import duckdb
import pytest

from atlas_assets.api import Atlas
from atlas_assets.collect import runlog
from atlas_assets.demo.players.datasus import dbc
from atlas_assets.errors import AtlasError, NotFound
from atlas_assets.lake import publications
from atlas_assets.lake.leases import lease
from atlas_assets.lake.suppressions import Suppressed
from atlas_assets.publish import replay
from atlas_assets.publish.diff import Diff
from atlas_assets.publish.gc import collect_garbage
from atlas_assets.publish.reader import Reader
from atlas_assets.publish.suppress import plan, suppress
from atlas_assets.publish.verify import Verification
from atlas_assets.sources import all_sources
from atlas_assets.sources.model import Record
from atlas_assets_tests.home import Home
from atlas_assets_tests.publish.research_home import SECRET, contracts, revised, two_releases, urn_of


def everything(home, release):
    reader = Reader(home.lake, release)
    tables = ("atlas_evidences", "atlas_contratos", "atlas_entities", "atlas_comparison_history", "atlas_coverage")
    return {name: reader.rows(f"FROM {name} ORDER BY ALL") for name in tables}


def fixed_parser(monkeypatch):
    """Version 2 reads one record's object and date otherwise, and gives another record a different key."""
    source = all_sources()["pncp"]

    def parse(document):
        for item in source.parse(document):
            number = int(item.key[-11:-5]) if isinstance(item, Record) else None
            if number == 2:
                read = {"objetoContrato": "Lido de novo", "dataAssinatura": "2025-01-02"}
                item = item._replace(data=contracts()[1] | read)
            yield item._replace(key=f"{item.key}-certa") if number == 4 else item

    monkeypatch.setitem(all_sources(), "pncp", fixed := replace(source, parse=parse, parser_version=2))
    return fixed


@pytest.mark.slow
def test_a_pinned_read_outlives_a_replace_a_replay_and_a_gc(tmp_path, monkeypatch):
    home = two_releases(tmp_path / "home")
    pinned = [everything(home, number) for number in (1, 2)]
    assert "nothing to replay" in home.cli("replay").stdout

    fixed = fixed_parser(monkeypatch)
    before = publications.every(home.lake.catalog)
    rehearsed = replay.preview(home.lake, fixed)
    preview, comparisons = list(rehearsed.changes()), list(rehearsed.comparisons())
    assert comparisons  # the earlier signature alters one, as applying it shows below
    assert [(change.urn, change.change, change.cause) for change in preview] == [
        (urn_of(contracts()[1]), "changed", "reprocessamento"),
        (urn_of(contracts()[3]), "withdrawn", "reprocessamento"),
        (urn_of(contracts()[3]) + "-certa", "added", "reprocessamento"),
    ]
    assert "Lido de novo" in home.cli("replay", "pncp").stdout
    assert publications.every(home.lake.catalog) == before

    assert collect_garbage(home.lake, 24) == []  # the preview's files are too recent
    with lease(home.lake.catalog, "evidence_pncp"), pytest.raises(AtlasError, match="a job is building"):
        collect_garbage(home.lake, 0)
    (stale := home.path / "tmp/dead").mkdir()
    (fresh := home.path / "tmp/alive").mkdir()
    os.utime(stale, (time.time() - 7200,) * 2)
    listed = collect_garbage(home.lake, 0, dry_run=True)
    assert len(listed) > 1 and collect_garbage(home.lake, 0) == listed
    assert (stale.exists(), fresh.exists(), collect_garbage(home.lake, 0)) == (False, True, [])

    assert home.cli("replay", "--apply").exit_code == 0
    assert Atlas(home.lake).diff(2, 3) == Diff(preview, comparisons)
    assert home.value("SELECT count(*) FROM atlas_contratos") == 25
    assert not replay.due(home.lake, fixed)
    collect_garbage(home.lake, 0)
    assert [everything(home, number) for number in (1, 2)] == pinned
    assert not list(Verification(home.lake).problems())


def test_gc_removes_an_old_orphan_blob_unless_a_collection_is_running(home):
    store, digest = home.lake.store, home.lake.store.put_blob(b"left by a crash")
    os.utime(store.path("restricted/blobs", digest), (time.time() - 7200,) * 2)
    run_id = runlog.start(home.lake.catalog, "pncp", "importacao", "{}", None)
    assert collect_garbage(home.lake, 0) == []
    runlog.fail(home.lake.catalog, run_id, "arquivos", "stopped")
    assert [garbage.name for garbage in collect_garbage(home.lake, 0)] == [store.name("restricted/blobs", digest)]
    assert not store.exists("restricted/blobs", digest)


def test_the_order_of_snapshots_changes_no_hash_and_no_comparison(tmp_path):
    forward, backward = two_releases(tmp_path / "a"), Home(tmp_path / "b")
    for records, at in ((revised(), datetime(2026, 2, 5)), (contracts(), datetime(2026, 1, 5))):
        assert not backward.load("pncp", records, complete=True, collected_at=at)
    for query in (
        "SELECT urn, content_hash FROM atlas_evidences WHERE atual ORDER BY ALL",
        "SELECT uid FROM atlas_comparison_runs ORDER BY ALL",
    ):
        assert forward.tuples(query) == backward.tuples(query) != []


def files_with(home, text):
    files = [str(path) for path in (home.path / "lake").rglob("*.parquet")]
    with duckdb.connect() as con:
        return [
            f for f in files if con.execute("FROM read_parquet(?) t WHERE contains(t::TEXT, ?)", [f, text]).fetchall()
        ]


def test_a_suppressed_record_leaves_every_release_and_stays_out(tmp_path):
    home = two_releases(tmp_path / "home")
    atlas, urn = Atlas(home.lake), urn_of(contracts()[6])
    [version] = atlas.history(urn)
    assert files_with(home, SECRET)
    assert "would suppress" in home.cli("suppress", urn, "--reason", "Ordem 1").stdout and files_with(home, SECRET)

    copies = [home.path / name for name in ("index", "precedents")]
    for copy in copies:
        copy.mkdir()
    done = home.cli("suppress", version.evidence_uid, "--reason", "Ordem 1", "--by", "ana", "--apply")
    assert done.exit_code == 0, done.stderr
    assert not any(copy.exists() for copy in copies)
    assert not files_with(home, SECRET)
    for release in (1, 2, home.release):
        marker = home.value("SELECT payload_canonico FROM atlas_evidences WHERE urn = ?", [urn], release)
        assert '"motivo":"Ordem 1","suprimido":true' in marker
        assert home.value("SELECT count(*) FROM atlas_contratos", release=release) == 24
        assert not list(Verification(home.lake, release).problems())
    for read in (atlas.pin(1).history, atlas.pin(1).cite, lambda uid: plan(home.lake, uid)):
        with pytest.raises(Suppressed, match="Ordem 1"):
            read(version.evidence_uid)
    assert SECRET not in (atlas.pin(1).export(tmp_path / "out", "csv") / "atlas_evidences.csv").read_text()

    changed = revised()
    changed[6]["dataAtualizacaoGlobal"] = "2026-03-01T10:00:00"
    assert not home.load("pncp", changed, complete=True, collected_at=datetime(2026, 3, 5))
    assert not files_with(home, SECRET)
    suppress(home.lake, urn_of(contracts()[0]), "Ordem 2", "ana")  # rewrites the first order's replacements
    collect_garbage(home.lake, 0)
    assert home.value("SELECT count(*) FROM atlas_contratos", release=1) == 23
    with pytest.raises(NotFound, match="no record urn:x"):
        plan(home.lake, "urn:x")


@pytest.mark.slow
def test_suppression_reaches_comparisons_and_bulk_rows(home):
    layers = ("evidence", "domain", "comparisons")
    assert not home.collect("siconfi", only=layers)
    file = home.file(dbc([("CODMUNRES", "C", 6, 0)], [("120040",)]), "DOAC2022.dbc")
    assert not home.load("datasus", file, only=layers)
    [(uid, cited)] = home.tuples(
        """SELECT uid, evidence_uids[1] FROM atlas_comparison_runs
        WHERE regra = 'lrf-despesa-pessoal' AND valor IS NOT NULL ORDER BY uid LIMIT 1"""
    )
    assert uid in suppress(home.lake, cited, "Ordem", "ana").comparisons
    suppress(home.lake, "urn:atlas:br:datasus:sim_obitos:2022:AC", "Ordem", "ana")
    assert not home.build(layers)
    for release in (2, home.release):
        assert "suprimido" in home.value("SELECT manifesto FROM atlas_comparison_history WHERE uid = ?", [uid], release)
        assert home.value("SELECT count(*) FROM sim_obitos", release=release) == 0
        assert home.value("SELECT count(*) FROM atlas_observations WHERE indicador = 'obitos'", release=release) == 0
        assert not list(Verification(home.lake, release).problems())
    with pytest.raises(Suppressed):
        Atlas(home.lake).bundle(uid, home.path / "bundle.zip")
