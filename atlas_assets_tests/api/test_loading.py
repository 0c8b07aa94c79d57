import gzip
import json
from dataclasses import replace
from datetime import date, datetime

import pytest

from atlas_assets.api import Atlas
from atlas_assets.brazil.dates import now
from atlas_assets.collect import runlog
from atlas_assets.collect.ftp import entries
from atlas_assets.collect.http import FetchFailed
from atlas_assets.collect.request import Request
from atlas_assets.demo.players.datasus import dbc, ftp_server, handler_for, put
from atlas_assets.errors import UsageError
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.sources import all_sources
from atlas_assets.sources.datasus import DATASUS
from atlas_assets.sources.datasus.collector import offers_in
from atlas_assets.sources.datasus.datasets import DATASETS
from atlas_assets.sources.running import client_for
from atlas_assets_tests.home import Home

pytest.importorskip("datasus_dbc")
FINAL, PRELIMINARY, SIA = "SIM/CID10/DORES", "SIM/PRELIM/DORES", "SIASUS/200801_/Dados"
LATER = datetime(2026, 9, 1, 15, 5)
LAYERS = ("evidence", "domain")


def rows(count):
    return dbc([("CODMUNRES", "C", 6, 0)], [("120040",)] * count)


class Server:
    """`faults` are replies, or bytes to send, that the next downloads get in the file's place."""

    def __init__(self, root):
        self.root, self.downloads, self.faults, self.listings = root, [], [], {}
        root.mkdir()
        base, server = handler_for(root), self

        class Handler(base):
            def ftp_RETR(self, file):
                server.downloads.append(file.rpartition("/")[2])
                fault = server.faults.pop(0) if server.faults else None
                if fault is None:
                    return super().ftp_RETR(file)
                return self.respond(fault) if isinstance(fault, str) else self.push_dtp_data(fault, cmd="RETR")

            def ftp_LIST(self, path):
                listing = server.listings.get(self.fs.cwd[1:])
                return self.push_dtp_data(listing, cmd="LIST") if listing else super().ftp_LIST(path)

        self.handler = Handler


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path / "ftp")


@pytest.fixture
def home(tmp_path, server):
    with ftp_server(server.handler) as url:
        yield Home(tmp_path / "home", {"datasus_base_url": url, "http_attempts": 3, "http_backoff": 0})


def told(loaded):
    return {outcome.scope: (outcome.status, outcome.reason) for outcome in loaded.outcomes}


@pytest.mark.slow
def test_outcomes_policies_and_manifests(home, server, monkeypatch):
    atlas, scopes = Atlas(home.lake), {"years": [2024], "ufs": ["ac", "RR", "AP", "TO"]}
    for name, data in (("DOAC2024.dbc", rows(3)), ("DOBR2024.dbc", rows(9)), ("DOAP2024.dbc", rows(2)[:-2] + b"xx")):
        put(server.root, f"{PRELIMINARY}/{name}", data)
    put(server.root, f"{PRELIMINARY}/DOTO2024.dbc", rows(1))
    server.faults = ["530 Too many", "550 Not found", None, None, b"short", b"short", b"short"]
    first = atlas.load("sim_obitos", **scopes, run_id="tese-1")
    assert told(first) == {
        "2024|AC": ("ok", None),
        "2024|AP": ("failed", "invalid_file"),
        "2024|RR": ("skipped", "not_listed"),
        "2024|TO": ("failed", "fetch_failed"),
    }
    assert "5 bytes arrived" in first.outcomes[3].message and "damaged" in first.outcomes[1].message
    [manifest] = atlas.publications("sim_obitos", run_id="tese-1")
    [file] = manifest.files
    assert (manifest.id, manifest.status, manifest.rows) == (first.outcomes[0].publication, "preliminar", 3)
    assert (file.uri.endswith(f"{PRELIMINARY}/DOAC2024.dbc"), file.server_time) == (True, "2026-06-15T10:30")
    assert [cited.file for cited in atlas.cite("sim_obitos", scope="2024|ac").files] == [file]
    with pytest.raises(UsageError, match="already used"):
        atlas.load("sim_obitos", **scopes, run_id="tese-1")

    def acre(**options):
        server.downloads.clear()
        return told(atlas.load("sim_obitos", years=2024, ufs="AC", **options))["2024|AC"]

    assert (acre(), server.downloads, atlas.outdated()) == (("skipped", "unchanged"), [], [])
    put(server.root, f"{PRELIMINARY}/DOAC2024.dbc", rows(3), LATER)
    assert acre(policy="skip_same") == ("skipped", "unchanged")  # only the listing's time moved
    with monkeypatch.context() as patch:
        patch.setitem(all_sources(), "datasus", replace(DATASUS, parser_version=2))
        assert acre(policy="skip_same") == ("failed", "parser_changed")

    put(server.root, f"{FINAL}/DOAC2024.dbc", rows(4))  # now in both folders
    put(server.root, f"{FINAL}/DOAC2025.dbc", rows(1))
    assert [(o.scope, o.change) for o in atlas.outdated()] == [("2024|AC", "now_final"), ("2025|AC", "new")]
    assert (acre(policy="skip_same"), atlas.release) == (("failed", "source_changed"), first.release)
    assert acre() == ("ok", None)
    count = "SELECT situacao, count(*) FROM sim_obitos GROUP BY ALL"
    assert (home.tuples(count), home.tuples(count, release=first.release)) == ([("final", 4)], [("preliminar", 3)])
    assert [p.active for p in atlas.publications("sim_obitos")] == [False, True]


def test_a_month_in_parts_is_published_whole_or_not_at_all(home, server):
    request = Request((), ("SP",), date(2024, 1, 1), date(2024, 1, 31), options={"datasets": "sia"})

    def collect():
        problems = home.collect("datasus", request=request, only=LAYERS)
        return bool(problems), home.value("SELECT count(*) FROM sia_pa")

    def token():
        with client_for(home.lake, DATASUS) as client:
            return [signal.token for signal in DATASUS.poll(client, request)]

    for name, count in (("PASP2401", 50), ("PASP2401a", 1), ("PASP2401b", 2), ("PASP2401c", 4), ("PASP2402", 60)):
        put(server.root, f"{SIA}/{name}.dbc", rows(count))
    assert collect() == (False, 7)
    before = token()
    assert (collect(), home.release, len(server.downloads), token()) == ((False, 7), 1, 3, before)
    (server.root / SIA / "PASP2401c.dbc").unlink()
    put(server.root, f"{SIA}/PASP2401a.dbc", rows(10), LATER)
    assert token() != before
    server.faults = [None, bytes(len(rows(2)))]  # the second part arrives damaged
    assert collect() == (True, 7)
    assert collect() == (False, 12)


@pytest.mark.slow
def test_population_follows_the_same_model(tmp_path, sources):
    atlas = Atlas(Home(tmp_path / "ibge", sources.settings).lake)
    assert [offer.scope for offer in atlas.available("ibge_populacao")] == ["2022", "2024", "2025"]
    loaded = atlas.load("ibge_populacao", years=[2023, 2025], run_id="populacao")
    assert told(loaded) == {"2023": ("skipped", "not_listed"), "2025": ("ok", None)}
    assert atlas.sql("SELECT DISTINCT ano_base FROM atlas_observations")["ano_base"].tolist() == [2025]
    assert any("6579/periodos/2025" in file.uri for p in atlas.publications(run_id="populacao") for file in p.files)
    assert "6579/periodos/2025" in atlas.cite("ibge_populacao", scope="2025").text()
    sources.calls.clear()
    assert told(atlas.load("ibge_populacao", years=[2025])) == {"2025": ("skipped", "unchanged")}
    assert not [call for call in sources.calls if "variaveis" in call.path]
    with pytest.raises(UsageError, match="not published by state"):
        atlas.load("ibge_populacao", years=[2025], ufs=["AC"])


def test_listings_of_both_kinds_are_read_and_a_strange_line_is_not_dropped():
    listing = (
        b"01-31-20  02:48PM       <DIR>          uma pasta\r\n12-01-99  12:05AM   5000000000 se\xe7\xe3o 1.dbc\r\n"
        b"total 2\r\n-rw-r--r--   1 a  b   76107 Jan 31  2020 A.dbc\r\ndrwxr-xr-x   2 a  b   4096 Jan 31 14:48 d\r\n"
    )
    assert entries(listing) == [("seção 1.dbc", 5_000_000_000, "1999-12-01T00:05"), ("A.dbc", 76107, "Jan 31 2020")]
    with pytest.raises(FetchFailed, match="cannot read"):
        entries(b"<html>blocked</html>")


def test_the_two_real_sih_listings_give_exactly_the_changed_scopes(home, server, real):
    folder = DATASETS["sih_rd"].final[0]
    old, new = (
        gzip.decompress((real / f"datasus/listings/sih_rd_2026-{d}.txt.gz").read_bytes()) for d in ("03-26", "04-08")
    )
    run = {"run_id": runlog.start(home.lake.catalog, "datasus", "coleta", "{}", None), "fonte": "datasus"}
    held = [
        {"sha256": o.token, "bytes": o.bytes, "nome": o.files[0].path[-12:], "url": o.files[0].path,
         "contexto": json.dumps({"listagem": o.token, "situacao": o.status, "partes": [o.token]})}
        for o in offers_in(DATASETS["sih_rd"], {folder: entries(old)})
    ]  # fmt: skip
    with home.lake.catalog.transaction() as connection:
        connection.execute(snapshots.insert().values(**run, coletado_em=now(), visto_em=now(), estado="read"), held)
    (server.root / folder).mkdir(parents=True)
    server.listings[folder] = new
    found = json.loads(home.cli("outdated", "--format", "json").stdout)
    names = [line.split()[-1].decode() for line in set(new.splitlines()) - set(old.splitlines())]
    assert sorted(o["scope"] for o in found) == sorted(f"20{n[4:6]}-{n[6:8]}|{n[2:4]}" for n in names)
    assert [sum(o["change"] == kind for o in found) for kind in ("changed", "new")] == [295, 26]
    assert not server.downloads


def test_real_listings_give_one_offer_a_scope(real):
    def offers(dataset, *files):
        folders = (*DATASETS[dataset].final[:1], *DATASETS[dataset].preliminary)
        listed = (entries((real / "datasus/listings" / file).read_bytes()) for file in files)
        return {o.scope: o for o in offers_in(DATASETS[dataset], dict(zip(folders, listed, strict=True)))}

    deaths = offers("sim_obitos", "sim_cid10_dores_2025-10-17.txt", "sim_prelim_dores_2025-10-17.txt")
    assert (len(deaths), deaths["2024|AC"].status, deaths["2023|AC"].status) == (27 * 29, "preliminar", "final")
    assert offers("sinan_coqu", "sinan_finais.txt", "sinan_prelim.txt")["2024|BR"].status == "final"
    assert len(offers("sia_pa", "sia_pa_sp_mg_rj.txt")["2024-01|SP"].files) == 3
