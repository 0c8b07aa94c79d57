import csv
import hashlib
import json
import subprocess
import sys
import zipfile
from decimal import Decimal

import duckdb
import pytest

from atlas_assets.api import Atlas
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.publish.bundle import public_bytes, verify_bundle
from atlas_assets.publish.diff import FieldChange, field_changes
from atlas_assets_tests.publish.research_home import contracts, revised, two_releases, urn_of

CONCENTRATION = "SELECT uid FROM atlas_comparison_runs WHERE regra = 'concentracao-fornecedores'"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return two_releases(tmp_path_factory.mktemp("research") / "home")


@pytest.fixture
def atlas(built):
    return Atlas(built.lake)


def test_field_changes_reach_into_objects_and_lists():
    assert field_changes('{"a":{"b":1,"c":[1,2]},"d":1,"e":1.5}', '{"a":{"b":1,"c":[1]},"d":true,"f":"x"}') == (
        FieldChange("a.c.1", 2, None),
        FieldChange("d", 1, True),
        FieldChange("e", Decimal("1.5"), None),
        FieldChange("f", None, "x"),
    )


def test_a_pinned_read_keeps_money_exact_and_an_unknown_release_is_named(atlas):
    query = "SELECT max(valor_global) AS maior FROM atlas_contratos"
    assert atlas.pin(1).sql(query)["maior"][0] == Decimal("25002.50")
    assert atlas.arrow(query)["maior"][0].as_py() == Decimal("90000000.55")
    assert [release.number for release in atlas.releases()] == [1, 2]
    with pytest.raises(NotFound, match="release 3 does not exist: releases run from 1 to 2"):
        atlas.pin(3)


def test_reading_imports_neither_dagster_nor_the_declarations(built):
    code = f"""import sys
from atlas_assets.lake.lake import Lake
from atlas_assets.publish.reader import Reader
assert Reader(Lake.open({str(built.path)!r})).rows("FROM atlas_contratos")
assert "atlas_assets.domain" not in sys.modules
from atlas_assets.api import connect
assert connect({str(built.path)!r}, 1).cite("atlas_contratos").files and "dagster" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_diff_names_what_was_added_changed_and_withdrawn(atlas, built):
    found = atlas.diff(1, 2)
    assert {(r.urn, r.change, r.cause) for r in found.records} == {
        (urn_of(contracts()[0]), "changed", "fonte"),
        (urn_of(contracts()[9]), "withdrawn", "fonte"),
        (urn_of(revised()[9]), "added", "fonte"),
    }
    assert FieldChange("valorGlobal", Decimal("1000.1"), Decimal("90000000.55")) in found.records[0].fields
    [change] = [c for c in found.comparisons if c.rule == "concentracao-fornecedores"]
    assert change.state_before == "DENTRO_DA_REFERENCIA" != change.state_after
    assert not atlas.diff(2, 2).records
    text = built.cli("diff", 1, 2).stdout
    assert "valorGlobal: 1000.1 -> 90000000.55" in text and "1 added, 1 changed, 1 withdrawn" in text
    assert built.cli("diff", "a.json", "b.json").exit_code == 2


def test_history_is_the_same_from_a_urn_or_an_old_uid(atlas):
    first, second = atlas.history(urn_of(contracts()[0]))
    assert (first.current, second.current, first.fields) == (False, True, ())
    assert [field.path for field in second.fields] == ["dataAtualizacaoGlobal", "valorGlobal"]
    assert atlas.history(first.evidence_uid) == [first, second]


def test_manifests_lead_to_the_source_files(atlas, built):
    old, new = (p for p in atlas.publications("atlas_contratos") if p.scope == "2025-03")
    assert [(p.active, p.rows, len(p.files)) for p in (old, new)] == [(False, 25, 1), (True, 25, 2)]
    assert old.files[0].sha256 == hashlib.sha256(built.file(contracts()).read_bytes()).hexdigest()
    assert [p for p in atlas.pin(1).publications("atlas_contratos") if p.rows] == [old]
    assert atlas.publications(run_id="another") == []


def test_a_citation_has_the_files_and_the_day_that_they_were_served(atlas, built):
    citation = atlas.pin(1).cite("atlas_contratos")
    [cited] = citation.files
    for text in (citation.text(), citation.bibtex(), citation.csl_json()):
        assert cited.file.sha256 in text and "collected 2026-01-05" in text and f"duckdb {duckdb.__version__}" in text
    assert json.loads(citation.csl_json())[0]["accessed"] == {"date-parts": [[2026, 1, 5]]}
    assert r"atlas\_contratos" in citation.bibtex()
    assert atlas.cite(built.value(CONCENTRATION, release=1)).files == citation.files
    assert [f.file.name for f in atlas.cite(urn_of(contracts()[0])).files] == ["02.json"]
    for unknown in ("atlas_nada", "cmp_0", "ev_0"):
        with pytest.raises(NotFound, match=unknown):
            atlas.cite(unknown)


def test_exports_hold_every_row_and_describe_themselves(atlas, built, tmp_path):
    import frictionless

    folder = atlas.export(tmp_path / "csv", "csv")
    report = frictionless.validate(str(folder / "datapackage.json"))
    assert report.valid, report.flatten(["note"])
    with (folder / "atlas_contratos.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == built.value("SELECT count(*) FROM atlas_contratos")
    assert "'=HYPERLINK(1)" in {cell for row in rows for cell in row.values()}
    assert "atlas_contratos,valor_global," in (folder / "dictionary.csv").read_text()

    query = "FROM {} ORDER BY urn"
    expected = built.tuples(query.format("atlas_contratos"), release=1)
    parquet = atlas.pin(1).export(tmp_path / "parquet", tables=["atlas_contratos"]) / "atlas_contratos.parquet"
    assert frictionless.validate(str(parquet.with_name("datapackage.json"))).valid
    assert duckdb.connect().execute(query.format(f"'{parquet}'")).fetchall() == expected
    assert built.cli("export", tmp_path / "one.duckdb", "--release", 1).exit_code == 0
    with duckdb.connect(tmp_path / "one.duckdb") as con:
        assert con.execute(query.format("atlas_contratos")).fetchall() == expected
    with pytest.raises(UsageError, match="already exists"):
        atlas.export(folder)


def rewritten(bundle, target, change):
    """A forger's copy: `change` edits the files, and the bag's own manifests are then made to fit."""
    with zipfile.ZipFile(bundle) as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    change(files)
    del files["tagmanifest-sha256.txt"]
    for manifest, payload in (("manifest-sha256.txt", True), ("tagmanifest-sha256.txt", False)):
        listed = {name: data for name, data in files.items() if name.startswith("data/") == payload}
        files[manifest] = "".join(f"{hashlib.sha256(d).hexdigest()}  {n}\n" for n, d in listed.items()).encode()
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in files.items():
            archive.writestr(f"bag/{name}", data)
    return target


def test_a_bundle_is_a_bag_that_shows_any_tampering(atlas, built, tmp_path):
    import bagit

    uid = built.value(CONCENTRATION, release=1)  # superseded since, so its inputs are not the current rows
    bundle = atlas.bundle(uid, tmp_path / "bundle.zip")
    assert verify_bundle(bundle) == []
    zipfile.ZipFile(bundle).extractall(tmp_path)
    bag = tmp_path / uid
    bagit.Bag(str(bag)).validate()
    subprocess.run(["sha256sum", "-c", "--quiet", "manifest-sha256.txt", "tagmanifest-sha256.txt"], cwd=bag, check=True)
    payloads = sorted((bag / "data/evidence").iterdir())
    assert len(payloads) == 25
    assert not (bag / "data/snapshots").exists()  # PNCP's bytes may name people

    name = f"data/evidence/{payloads[0].name}"
    payloads[0].write_text("{}")
    assert f"{name} was altered" in verify_bundle(bag)
    for change, problem in (
        (lambda files: files.update({name: b"{}"}), "has another hash"),
        (lambda files: files.update({"data/comparison.json": b"{}"}), f"is not the manifest of {uid}"),
        (lambda files: files.pop("data/index.json"), "not an Atlas bundle"),
    ):
        assert problem in " ".join(verify_bundle(rewritten(bundle, tmp_path / "forged.zip", change)))
    bundle.write_bytes(bundle.read_bytes()[:-200])
    assert "truncated or damaged" in verify_bundle(bundle)[0]


def test_a_bundle_carries_snapshots_that_hold_no_personal_data(home, tmp_path):
    assert not home.collect("siconfi", only=("evidence", "domain", "comparisons"))
    uid = home.value(
        "SELECT min(uid) FROM atlas_comparison_runs WHERE regra = 'lrf-despesa-pessoal' AND valor IS NOT NULL"
    )
    bundle = Atlas(home.lake).bundle(uid, tmp_path / "bundle.zip")
    assert any("/data/snapshots/" in name for name in zipfile.ZipFile(bundle).namelist())
    assert verify_bundle(bundle) == []

    def cite_another_record(files):
        files["data/index.json"] = files["data/index.json"].replace(b'"urn": "urn:', b'"urn": "urn:x', 1)

    assert "does not give urn:x" in " ".join(verify_bundle(rewritten(bundle, tmp_path / "x.zip", cite_another_record)))
    assert public_bytes(home.lake, "siconfi", home.lake.store.put_blob(b'{"nome": "529.982.247-25"}')) is None


def test_the_two_rio_files_differ_in_ten_records(home, real):
    files = [real / "pncp" / f"contratacoes_rio_v{n}.json.gz" for n in (1, 2)]
    for file in files:
        assert not home.load("pncp-contratacoes", file, only=("evidence",))
    released, saved = (
        json.loads(home.cli("diff", *arguments, "--format", "json").stdout)["records"]
        for arguments in ((1, 2), (*files, "--source", "pncp-contratacoes"))
    )
    assert [record["change"] for record in released] == ["changed"] * 10
    assert all(record["fields"] for record in released)
    assert [(r["urn"], r["fields"]) for r in saved] == [(r["urn"], r["fields"]) for r in released]


def test_an_export_is_what_its_name_says_or_is_refused(atlas, built, tmp_path):
    assert (atlas.export(tmp_path / "a.csv", tables=["ATLAS_CONTRATOS"]) / "atlas_contratos.csv").is_file()
    for name, style in (("b.duckdb", "csv"), ("b.zip", None)):
        with pytest.raises(UsageError, match="ends in"):
            atlas.export(tmp_path / name, style)
    with pytest.raises(UsageError, match="is not a writable folder"):
        atlas.export(tmp_path / "a.csv" / "atlas_contratos.csv" / "c")
    assert "no comparison" in built.cli("export", tmp_path / "d", "--bundle", "").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_publications_of_a_misspelt_dataset_are_an_error(atlas):
    assert atlas.publications("PNCP") == atlas.publications("evidence_pncp") != []
    assert atlas.publications("sinan_zika") == []
    with pytest.raises(NotFound, match="'atlas_contrato' is not a dataset"):
        atlas.publications("atlas_contrato")
