"""One server that outlives its home's releases, and the awkward text that they hold."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from decimal import Decimal
from threading import Event
from types import SimpleNamespace

import feedparser
import openpyxl
import pypdfium2
import pytest

from atlas_assets.demo.players.pncp import contract
from atlas_assets.demo.world import COMPANIES, TOWNS, Town
from atlas_assets.lake.store import sha256
from atlas_assets.publish.suppress import suppress
from atlas_assets_tests.home import Home
from atlas_assets_tests.serve.web import API, client_of, soup

MARKUP = '=1+1 <script>alert(1)</script> & "aspas" ]]> \x0b \'; --'
TOWN = replace(TOWNS[0], name="Bom Jesus")
NAMESAKE = Town("4299905", "Bom Jesus", 3000)
SUPPLIER = replace(COMPANIES[0], name=MARKUP)
TOKEN = {"Authorization": "Bearer segredo"}


def a_contract(number, town=TOWN, value=1000, **changes):
    return contract(town, number, SUPPLIER, Decimal(value), date(2025, 3, number), objetoContrato=MARKUP, **changes)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """No release, then contracts alone, then one of them rectified while a reader keeps asking."""
    home, done = Home(tmp_path_factory.mktemp("serve") / "home", {"token": "segredo"}), Event()
    with client_of(home) as client, ThreadPoolExecutor() as pool:
        empty = {path: client.get(path) for path in ("/", "/municipio/43", f"{API}/43", "/health")}
        assert not home.load("pncp", [a_contract(1), a_contract(2, value=0), a_contract(3, NAMESAKE)])
        first = client.get(f"{API}/{TOWN.code}").json()
        indexed = {path: path.stat().st_mtime_ns for path in (home.path / "index").glob("*.arrow")}

        def keep_asking():
            replies = []
            while not done.wait(0.05):
                replies.append(client.get(f"{API}/{TOWN.code}").status_code)
            return replies

        asking = pool.submit(keep_asking)
        try:
            assert not home.load("pncp", [a_contract(1, value=2500, dataAtualizacaoGlobal="2025-09-01T10:00:00")])
            second = client.get(f"{API}/{TOWN.code}?release=2").json()
        finally:
            done.set()
        yield SimpleNamespace(
            home=home, client=client, empty=empty, first=first, second=second, statuses=asking.result(), indexed=indexed
        )


def test_with_no_release_pages_say_how_to_get_one(story):
    assert [reply.status_code for reply in story.empty.values()] == [200, 404, 404, 200]
    assert all("atlas collect" in reply.text for path, reply in story.empty.items() if path != "/health")


def test_a_new_release_is_served_with_no_restart_and_no_failed_request(story):
    assert set(story.statuses) == {200}
    assert [reply["contratos"][0]["valor_global"] for reply in (story.first, story.second)] == [1000, 2500]
    assert story.client.get(f"{API}/{TOWN.code}").json()["release"] == 2
    assert story.client.get(f"{API}/{TOWN.code}?release=1").json()["contratos"] == story.first["contratos"]
    assert {path: path.stat().st_mtime_ns for path in story.indexed} == story.indexed


def test_one_source_is_enough_and_what_is_missing_is_never_clean(story):
    rules = {rule["regra"]: rule for rule in story.first["regras"]}
    coverage = {row["fonte"]: row["estado"] for row in story.first["cobertura"]}
    assert story.first["nome"] == "Bom Jesus"
    assert (coverage["pncp"], coverage["ceis"]) == ("parcial", "nao_coletada")
    assert rules["lrf-despesa-pessoal"]["comando"] == f"atlas collect siconfi --municipio {TOWN.code}"
    assert {rules[slug]["estado"] for slug in ("lrf-despesa-pessoal", "sancao-vigente-contrato")} == {
        "EVIDENCIA_INSUFICIENTE"
    }
    page = soup(story.client.get(f"/municipio/{TOWN.code}"))
    assert "R$\u00a00,00" in page.select_one(".tabela").text
    assert any("atlas collect obrasgov" in box.text for box in page.select(".nao-coletado"))


def test_namesakes_stay_apart(story):
    links = soup(story.client.get("/busca?q=BOM JESUS")).select(".resultados a")
    assert {(a.text, a["href"]) for a in links[:2]} == {
        ("Bom Jesus (RS)", f"/municipio/{TOWN.code}"),
        ("Bom Jesus (SC)", f"/municipio/{NAMESAKE.code}"),
    }
    form = {"lista": SUPPLIER.cnpj, "data": "2025-03-01"}
    refused = story.client.post("/api/public/triagem", data={**form, "municipio": "Bom Jesus"}).json()["detail"]
    assert TOWN.code in refused and NAMESAKE.code in refused
    chosen = story.client.post("/api/public/triagem", data={**form, "municipio": "Bom Jesus - SC"}).json()
    assert (chosen["municipio"], chosen["linhas"][0]["resultado"]) == (NAMESAKE.code, "INDETERMINADO")


def test_source_text_stays_text(story):
    client, uid = story.client, story.home.value("SELECT evidence_uid FROM atlas_evidences WHERE versao = 2")
    company = f"/entidade/cnpj:{SUPPLIER.cnpj[:8]}"
    for path in (f"/municipio/{TOWN.code}", f"/evidencia/{uid}", f"{company}?rede=1", "/busca?q=script"):
        page = soup(client.get(path))
        assert "<script>alert(1)</script>" in page.text and len(page.select("script")) == 1
    [row, *_] = csv.DictReader(io.StringIO(client.get("/api/public/tabelas/contratos?formato=csv").text))
    assert row["objeto"].startswith("'=1+1")
    form = {
        "municipio": TOWN.code,
        "lista": f"cnpj;nome\n{SUPPLIER.cnpj};=1+1",
        "data": "2025-03-01",
        "formato": "xlsx",
    }
    book = openpyxl.load_workbook(io.BytesIO(client.post("/triagem", data=form).content))
    assert {cell.data_type for sheet in book for row in sheet for cell in row if "=1+1" in str(cell.value)} == {"s"}


def test_feeds_tell_what_changed(story):
    for path, records in ((f"municipio/{TOWN.code}", 3), (f"entidade/cnpj:{SUPPLIER.cnpj[:8]}", 4)):
        feed = feedparser.parse(story.client.get(f"/feeds/{path}.atom").content)
        entries = [entry for entry in feed.entries if "/evidencia/" in entry.link]
        assert (feed.bozo, feed.version, len(entries)) == (False, "atom10", records)
        [edit] = [entry for entry in entries if entry.title.startswith("Alterado na fonte")]
        assert "valorGlobal: 1000 → 2500" in edit.summary
        assert "<script>alert(1)</script>" in entries[-1].summary


def test_a_reply_needs_the_token_and_follows_its_comparison_into_the_report(story, tmp_path):
    client, home = story.client, story.home
    old, new = (
        next(row["uid"] for row in reply["comparacoes"] if row["regra"] == "concentracao-fornecedores")
        for reply in (story.first, story.second)
    )
    url, note = f"/api/atlas/comparacao/{old}/revisoes", {"autor": "Ente", "texto": "<b>Veja</b>", "tipo": "resposta"}
    assert client.post(url, json=note, headers={"Authorization": "Bearer outro"}).status_code == 401
    assert client.post(url, json=note, headers=TOKEN).status_code == 201
    assert [one["uid"] for one in client.get(f"{API}/comparacao/{new}").json()["revisoes"]] == [old]
    assert "sobre outra versão" in soup(client.get(f"/comparacao/{new}")).select_one("#revisoes").text
    assert "substituída" in soup(client.get(f"/comparacao/{old}")).select_one(".recado").text

    pdf, html = home.cli("report", TOWN.code, "--release", 1, "-o", tmp_path).stdout.split()
    text = "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))
    assert all(part in text for part in ("Achados", "não pôde ser decidido", "foi conferido", old, "<b>Veja</b>"))
    served = [client.get(f"/api/public/relatorio/{TOWN.code}.{style}?release=1").content for style in ("pdf", "html")]
    assert home.tuples("SELECT release, sha256 FROM atlas_reports ORDER BY id") == [(1, sha256(one)) for one in served]
    assert home.cli("report", TOWN.code, "-o", html).exit_code == 2


def test_a_suppressed_record_is_gone_from_every_release_at_once(home):
    assert not home.load("pncp", [a_contract(1), a_contract(2)], only=("evidence",))
    gone, kept = home.value("SELECT list(evidence_uid ORDER BY urn) FROM atlas_evidences")
    with client_of(home) as client:
        assert client.get(f"{API}/evidencia/{gone}").status_code == 200
        suppress(home.lake, gone, "ordem judicial", "operador")
        assert client.get("/health").status_code == 200
        for pin in ("", "?release=1"):
            assert [client.get(f"{API}/evidencia/{uid}{pin}").status_code for uid in (gone, kept)] == [410, 200]
        assert "ordem judicial" in client.get(f"/evidencia/{gone}").text


def test_a_comparison_left_behind_by_its_inputs_says_so_and_keeps_its_members(home):
    def contracts(count):
        return [contract(TOWN, number, SUPPLIER, Decimal(10), date(2025, 3, 1)) for number in range(1, count + 1)]

    assert not home.load("pncp", contracts(30))
    [stored] = home.comparisons("concentracao-fornecedores")
    assert not home.load("pncp", contracts(31), only=("evidence", "domain"))
    with client_of(home) as client:
        for release, outdated in ((1, False), (2, True)):
            reply = client.get(f"{API}/comparacao/{stored['uid']}?release={release}").json()
            [cited] = reply["conjuntos"]
            rest = client.get(cited["url"], params={"cursor": cited["proximo"], "release": release}).json()
            assert (reply["desatualizada"], cited["release"]) == (outdated, 1)
            assert (len(cited["membros"]), len(rest["membros"]), rest["proximo"]) == (25, 5, None)
        assert all(row["desatualizada"] for row in client.get(f"{API}/{TOWN.code}").json()["comparacoes"])


def test_one_real_report_is_enough_for_a_town_that_no_source_names(home, real):
    assert not home.load("siconfi", real / "siconfi" / "rgf_3515707_2026_q2_anexo01.json")
    [stored] = home.comparisons("lrf-despesa-pessoal")
    with client_of(home) as client:
        personnel = client.get(f"{API}/3515707").json()["regras"][0]
        assert (personnel["uid"], personnel["valor"]) == (stored["uid"], float(stored["valor"]))
        assert soup(client.get("/municipio/3515707")).h1.text == "Município 3515707"
        assert soup(client.get("/busca?q=3515707")).select_one(".resultados a")["href"] == "/municipio/3515707"


def test_what_a_company_pays_the_government_is_not_added_to_what_it_is_paid(home):
    assert not home.load("pncp", [a_contract(1), a_contract(2, value=9000, receita=True)])
    with client_of(home) as client:
        totals = [
            client.get(f"/api/public/linha-do-tempo/{who}").json()["totais"] for who in (SUPPLIER.cnpj, TOWN.code)
        ]
        assert "o governo recebe" in client.get("/dados/contratos").text
    assert [{kind: total["valor"] for kind, total in one.items()} for one in totals] == [
        {"contrato": 1000, "contrato_receita": 9000},
        {"compra": 1000, "venda": 9000},
    ]
