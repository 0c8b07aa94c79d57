import dataclasses
import hashlib
import itertools
import json
import os
from dataclasses import replace
from datetime import date, datetime

import pytest

from atlas_assets.collect.imports import Import, all_known, import_files
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS, Company
from atlas_assets.evidence import ingest
from atlas_assets.lake import publications
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.publish.build import build
from atlas_assets.publish.stages import all_stages
from atlas_assets.sources import all_sources, source_named
from atlas_assets_tests.builders import EVIDENCE, TABLES, a_contract, a_sanction, ceis, on
from atlas_assets_tests.home import Home

A, B = a_sanction(1, OBSERVAÇÕES="A"), a_sanction(1, OBSERVAÇÕES="B")
NOTE = "payload_canonico ->> 'OBSERVAÇÕES'"


def test_a_b_a_is_three_versions_and_every_uid_follows_from_its_content(home):
    for day, row in (("2025-01-01", A), ("2025-01-02", B), ("2025-01-03", A)):
        home.load("ceis", ceis(row), only=EVIDENCE, **on(day))

    assert home.tuples(f"SELECT versao, {NOTE}, atual FROM atlas_evidences ORDER BY 1") == [
        (1, "A", False), (2, "B", False), (3, "A", True),
    ]  # fmt: skip
    for row in home.rows("FROM atlas_evidences"):
        assert row["content_hash"] == hashlib.sha256(row["payload_canonico"].encode()).hexdigest()
        named = f"{row['urn']}@{row['versao']}@{row['content_hash']}"
        assert row["evidence_uid"] == "ev_" + hashlib.sha256(named.encode()).hexdigest()[:32]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_what_is_current_or_absent_does_not_depend_on_the_order_of_imports(home, order):
    days = [("2025-01-01", [A, a_sanction(2)]), ("2025-01-02", [B, a_sanction(3)]), ("2025-01-03", [A, a_sanction(3)])]
    for place in order:
        home.load("ceis", ceis(*days[place][1]), only=EVIDENCE, **on(days[place][0]))

    shown = (
        f"SELECT urn[-1], {NOTE}, ausente_desde FROM atlas_evidences WHERE atual OR ausente_desde NOTNULL ORDER BY 1"
    )
    assert home.tuples(shown) == [
        ("1", "A", None), ("2", "Registro fictício", datetime(2025, 1, 2)), ("3", "Registro fictício", None),
    ]  # fmt: skip


def test_daily_files_imported_together_are_one_reading_each(home):
    days = {"20250101": [A, a_sanction(2)], "20250102": [B], "20250103": [A]}
    home.load(
        "ceis", *(home.file(ceis(*rows), f"{day}.csv") for day, rows in days.items()), complete=True, only=EVIDENCE
    )

    query = "SELECT urn[-1], max(versao), max(ausente_desde) FROM atlas_evidences GROUP BY 1 ORDER BY 1"
    assert home.tuples(query) == [
        ("1", 3, None), ("2", 1, datetime(2025, 1, 2)),
    ]  # fmt: skip


@pytest.mark.parametrize(("by_name", "known"), [(False, True), (True, False)])
def test_a_renamed_copy_is_known_unless_the_name_says_what_it_holds(home, by_name, known):
    home.load("ceis", home.file(ceis(A), "one.csv"), only=EVIDENCE)

    assert all_known(home.lake, "ceis", Import((str(home.file(ceis(A), "other.csv")),), by_name=by_name)) is known


def test_an_older_file_imported_later_does_not_roll_a_record_back(home):
    home.load("pncp", [a_contract(value=2, dataAtualizacaoGlobal="2025-06-01T00:00:00")], only=TABLES)
    home.load("pncp", [a_contract(value=1)], only=TABLES)

    assert home.value("SELECT valor_global FROM atlas_contratos") == 2
    assert home.value("SELECT count(*) FROM atlas_evidences") == 2


def test_a_record_whose_date_changes_is_still_one_record(home):
    moved = {"dataPublicacaoPncp": "2025-07-01T00:00:00", "dataAtualizacaoGlobal": "2025-07-01T00:00:00"}
    home.load("pncp", [a_contract()], only=TABLES)
    home.load("pncp", [a_contract(**moved)], only=TABLES)

    assert home.tuples("SELECT data_publicacao FROM atlas_contratos") == [(date(2025, 7, 1),)]


def test_a_quiet_day_makes_no_version_and_no_release(home):
    home.load("ceis", ceis(A), **on("2025-01-01"))
    assert not home.load("ceis", ceis(A), **on("2025-01-02"))

    assert home.release == 1


def test_removal_is_inferred_only_inside_a_scope_proved_complete(home):
    first, middle, last = (a_contract(n, signed=date(2025, 3, n)) for n in (1, 2, 3))
    outside = [a_contract(4, signed=date(2025, 9, 1)), a_contract(2, town=TOWNS[1], signed=date(2025, 3, 2))]
    home.load("pncp", [first, middle, last, *outside], only=TABLES, collected_at=datetime(2026, 1, 1))
    home.load("pncp", [first, last], only=TABLES, collected_at=datetime(2026, 2, 1))
    assert home.value("SELECT count(*) FROM atlas_contratos") == 5

    home.load("pncp", [first, last], only=TABLES, **on("2026-03-01"))
    assert home.tuples("SELECT dia, ente_codigo, ausente_desde FROM atlas_evidences WHERE NOT atual") == [
        (date(2025, 3, 4), TOWNS[0].code, datetime(2026, 3, 1))
    ]
    assert home.value("SELECT count(*) FROM atlas_contratos") == 4

    home.load("pncp", [middle], only=TABLES, collected_at=datetime(2026, 4, 1))
    assert home.value("SELECT count(*) FROM atlas_contratos") == home.value("SELECT count(*) FROM atlas_evidences") == 5


def test_one_page_of_many_cannot_be_declared_complete(home):
    [problem] = home.load("pncp", {"data": [a_contract()], "totalRegistros": 900}, only=EVIDENCE, **on("2026-01-01"))

    assert "1 distinct records of the 900" in problem
    assert home.tuples("SELECT DISTINCT estado FROM atlas_coverage") == [("parcial",)]


def test_a_bad_record_is_rejected_with_its_place_and_makes_the_coverage_partial(home):
    records = [a_contract(1), a_contract(2, dataAssinatura="2025-02-31"), a_contract(3, valorGlobal="muito")]
    [problem] = home.load("pncp", records, only=TABLES, **on("2026-01-01"))

    assert "2 record(s) rejected" in problem
    assert home.tuples("SELECT localizador, motivo LIKE '%dataAssinatura%' FROM atlas_rejects") == [
        ("/1", True),
        ("/2", False),
    ]
    assert home.tuples("SELECT DISTINCT estado FROM atlas_coverage") == [("parcial",)]
    assert home.value("SELECT count(*) FROM atlas_contratos") == 1
    assert home.value("SELECT status FROM atlas_collection_runs") == "partial"


def test_one_bad_file_keeps_its_whole_import_out_and_stored(home):
    [problem] = home.load("pncp", [a_contract()], home.file(b'{"data": [', "cut.json"), only=EVIDENCE)

    assert problem.startswith("cut.json: the JSON is truncated")
    assert home.release is None
    assert home.tuples("SELECT estado FROM atlas_snapshots") == [("refused",), ("refused",)]


def test_a_file_that_crashes_the_parser_is_refused_and_stops_no_other(home, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr("atlas_assets.sources.sanctions.each_row", lambda sheet, make: {}["no such column"])
        [problem] = home.load("ceis", home.file(ceis(A), "odd.csv"), only=EVIDENCE)

    assert problem.startswith("odd.csv: its shape is not one that the parser knows (KeyError")
    assert not home.load("ceis", ceis(B), only=EVIDENCE)
    assert home.value("SELECT count(*) FROM atlas_evidences") == 1


@pytest.mark.slow
def test_a_file_that_kills_its_reader_is_refused_and_stops_no_other(home, monkeypatch):
    pncp = all_sources()["pncp"]

    def parse(document):
        return os._exit(9) if document.name == "huge.json" else pncp.parse(document)

    monkeypatch.setattr("atlas_assets.evidence.workers._WORTH_PROCESSES_BYTES", 0)
    import_files(home.lake, "pncp", Import((str(home.file([a_contract(1)], "huge.json")),)))
    import_files(home.lake, "pncp", Import((str(home.file([a_contract(2)])),)))
    [draft] = ingest.ingest(home.lake, replace(pncp, parse=parse)).publications

    assert draft.rows == 1
    [problem] = home.build(EVIDENCE)
    assert problem.startswith("huge.json: the process that read it was killed")


def test_a_parser_fix_is_never_shown_as_a_change_by_the_government(home):
    home.load("ceis", ceis(A), only=EVIDENCE)
    source = source_named("ceis")
    fixed = dataclasses.replace(
        source,
        parser_version=2,
        parse=lambda d: (r._replace(data=r.data | {"OBSERVAÇÕES": "a"}) for r in source.parse(d)),
    )
    home.lake.catalog.write(snapshots.update().values(estado="pending"))
    build(
        home.lake,
        dataclasses.replace(all_stages()["evidence_ceis"], draft=lambda lake: ingest.ingest(lake, fixed)),
        "t",
    )
    home.build(EVIDENCE)

    assert home.tuples(f"SELECT {NOTE}, causa, atual FROM atlas_evidences ORDER BY versao") == [
        ("A", "fonte", False), ("a", "reprocessamento", True),
    ]  # fmt: skip


def test_small_changes_add_small_files_whose_number_stays_bounded(home, monkeypatch):
    for number in range(1, 7):
        home.load("pncp", [a_contract(number, value=number)], only=TABLES)

    assert all(len(p.of("rows")) <= 3 for p in publications.admitted(home.lake.catalog))
    assert home.value("SELECT sum(valor_global) FROM atlas_contratos") == 21
    assert home.value("SELECT sum(valor_global) FROM atlas_contratos", release=2) == 3


def test_waves_and_worker_processes_give_the_same_evidence_as_one_pass(home, tmp_path, monkeypatch):
    pages = [
        [a_contract(n, value=page, dataAtualizacaoGlobal=f"2025-06-0{page}") for n in range(page, 9)]
        for page in (2, 1, 3)
    ]
    home.load("pncp", *pages, only=EVIDENCE)
    monkeypatch.setattr(ingest, "WAVE_BYTES", 1)
    monkeypatch.setattr("atlas_assets.evidence.workers._WORTH_PROCESSES_BYTES", 0)
    (other := Home(tmp_path / "other")).load("pncp", *pages, only=EVIDENCE)

    query = "SELECT urn, content_hash, atual FROM atlas_evidences ORDER BY ALL"
    assert other.tuples(query) == home.tuples(query)
    assert len(home.tuples(query)) == 21


def test_no_full_cpf_leaves_the_restricted_store(home):
    person, mistyped = Company(PERSON_CPF, f"FULANO {PERSON_CPF}"), Company("98765432199", "BELTRANO 98765432199")
    records = [
        a_contract(1, supplier=person, objetoContrato="Aluguel de imóvel de CPF 123.456.789-09"),
        a_contract(2, supplier=mistyped),
        a_contract(3, supplier=Company("00012345678909", "CICRANO")),
        a_contract(4, supplier=Company(COMPANIES[0].cnpj, "MARIA 12345678909")),
        a_contract(5, dataAssinatura="12345678909"),
    ]
    home.load("pncp", home.file(records, "12345678909.json"))
    home.load("ceis", ceis(a_sanction(who=person)))

    everything = json.dumps([home.rows(f'FROM "{name}"') for (name,) in home.tuples("SHOW TABLES")], default=str)
    assert "***.456.789-**" in everything
    for number in (PERSON_CPF, "12345678909", "123.456.789-09", "98765432199"):
        assert number not in everything
        assert number.encode() not in (home.path / "catalog.db-wal").read_bytes()
