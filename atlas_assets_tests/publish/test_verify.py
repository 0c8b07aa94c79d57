import re
import shutil

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import zstandard

from atlas_assets.lake import parquet, publications, releases
from atlas_assets.lake.schema.publishing import publications as catalog_rows
from atlas_assets.publish.verify import Verification
from atlas_assets_tests.builders import a_contract, a_sanction, ceis, on
from atlas_assets_tests.home import Home


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("verify") / "home")
    home.load("ceis", ceis(a_sanction()), only=["evidence"], **on("2025-03-10"))
    home.load("pncp", [a_contract(1), a_contract(2)])
    home.lake.catalog.engine.dispose()
    return home


@pytest.fixture
def home(original, tmp_path):
    return Home(shutil.copytree(original.path, tmp_path / "home"))


def problems(home):
    return "\n".join(Verification(home.lake).problems())


def first_file(home, dataset):
    [publication] = [p for p in publications.admitted(home.lake.catalog, [dataset]) if p.rows]
    return publication, publication.of("rows")[0]


def changed(rows, column, old, new):
    return rows.set_column(rows.column_names.index(column), column, pc.replace_substring(rows[column], old, new))


def forge(home, dataset, change):
    """Rewrites a table as someone would who can write to the catalog too, so that every file's hash holds."""
    publication, file = first_file(home, dataset)
    fake = parquet.write(home.lake, change(parquet.read(home.lake, [file])))
    forged = msgspec.structs.replace(publication, files=tuple(fake if f == file else f for f in publication.files))
    body = msgspec.json.encode(forged).decode()
    home.lake.catalog.write(catalog_rows.update().where(catalog_rows.c.id == forged.id).values(corpo=body))
    last = releases.load(home.lake)
    listed = tuple(forged if p.id == forged.id else p for p in last.publications)
    releases.commit(
        home.lake,
        msgspec.structs.replace(last, number=last.number + 1, previous_sha256=last.sha256, publications=listed),
    )


def test_an_untouched_home_verifies(home):
    result = home.cli("verify")

    assert result.exit_code == 0
    assert re.fullmatch(
        r"verified: 2 releases, \d+ files, 2 snapshots, 3 evidence versions, \d+ other derived rows, \d+ comparisons\n",
        result.stdout,
    )


def test_an_altered_snapshot_is_named(home):
    digest = home.value("SELECT sha256 FROM atlas_snapshots WHERE fonte = 'pncp'")
    altered = home.lake.store.get_blob(digest).replace(b"1000", b"9000")
    home.lake.store.put("restricted/blobs", digest, zstandard.compress(altered))
    result = home.cli("verify")

    assert result.exit_code == 1
    assert f"snapshot {digest} (file1) was altered" in result.stdout


def test_an_altered_payload_is_named(home):
    _, file = first_file(home, "evidence_pncp")
    rows = parquet.read(home.lake, [file])
    pq.write_table(changed(rows, "payload_canonico", "1000", "9000"), home.lake.paths([file])[0])

    found = problems(home)
    assert f"{file.sha256}.parquet (evidence_pncp 2025-03) was altered" in found
    assert f"{rows['evidence_uid'][0]} was altered" in found


def test_a_missing_or_cut_file_is_named(home):
    (_, gone), (_, cut) = first_file(home, "domain_contratos"), first_file(home, "evidence_ceis")
    (home.lake.store.root / home.lake.store.name("tables", gone.sha256)).unlink()
    home.lake.store.put("tables", cut.sha256, home.lake.store.get("tables", cut.sha256)[:100])

    found = problems(home)
    assert f"{gone.sha256}.parquet is missing" in found
    assert f"{cut.sha256}.parquet (evidence_ceis geral) was altered" in found


def test_an_altered_manifest_is_named(home):
    digest = releases.load(home.lake, 1).sha256
    home.lake.store.put("manifests", digest, home.lake.store.get("manifests", digest).replace(b"ceis", b"cnep"))

    assert "the manifest of release 1 was altered" in problems(home)


def test_evidence_that_was_dropped_does_not_follow_from_its_snapshot(home):
    forge(home, "evidence_pncp", lambda rows: rows.slice(1))

    assert "and missing from the evidence" in problems(home)


def test_a_forged_table_does_not_follow_from_its_evidence(home):
    forge(home, "domain_contratos", lambda rows: changed(rows, "fornecedor_raiz", "E000", "E001"))

    found = problems(home)
    assert re.search(r"atlas_contratos \S+/2025 does not follow from its inputs", found)
    assert re.search(r"comparison cmp_\w+ does not follow from its inputs", found)


def test_a_finding_that_was_dropped_is_missed_by_the_replay(home):
    forge(
        home, "comparisons_sancao_vigente_contrato", lambda rows: rows.filter(pc.field("nivel") != pa.scalar("achado"))
    )

    assert problems(home).count("follows from its inputs, and is missing") == 2


def test_a_forged_state_does_not_follow_from_its_manifest(home):
    forge(home, "comparisons_sancao_vigente_contrato", lambda rows: changed(rows, "estado", "FORA", "DENTRO"))

    assert re.search(r"comparison cmp_\w+ does not follow from its inputs", problems(home))
