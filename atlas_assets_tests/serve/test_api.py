"""The REST routes, over the demo's sample."""

import csv
import hashlib
import io
import json
import zipfile
from decimal import Decimal
from urllib.parse import quote, unquote

import pytest

from atlas_assets.brazil.cnpj import punctuated
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS
from atlas_assets.rules import all_rules
from atlas_assets.serve.guard import MAX_BODY_BYTES
from atlas_assets_tests.serve.web import API, pages

TOWN = TOWNS[0].code


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_every_evidence_is_served_with_the_text_that_its_hash_is_of(demo, demo_home):
    for row in demo_home.rows("FROM atlas_evidences QUALIFY row_number() OVER (PARTITION BY fonte, tipo, versao) <= 3"):
        reply = demo.get(f"{API}/evidencia/{row['evidence_uid']}").json()
        assert (reply["payload_canonico"], reply["atual"]) == (row["payload_canonico"], row["atual"])
        assert sha256(reply["payload_canonico"]) == reply["content_hash"]
        assert reply["ficticio"] and "fictícios" in reply["aviso"]


def test_a_urn_gives_the_current_version_however_it_is_encoded(demo, demo_home):
    urn, uid = demo_home.tuples("SELECT urn, evidence_uid FROM atlas_evidences WHERE versao = 2 AND tipo = 'contrato'")[
        0
    ]
    assert "%2F" in urn
    for spelling in (urn, unquote(urn), quote(urn, safe=""), quote(quote(urn, safe=""), safe="")):
        assert demo.get(f"{API}/evidencia/{spelling}").json()["evidence_uid"] == uid
    first, second = demo.get(f"{API}/evidencia/{uid}").json()["versoes"]
    assert "valorGlobal" in [change["campo"] for change in second["alteracoes"]]
    old = demo.get(f"{API}/evidencia/{first['evidence_uid']}").json()
    assert (old["versao"], old["atual"], old["uid_atual"]) == (1, False, uid)
    assert demo.get(f"{API}/evidencia/{urn}?release=1").json()["evidence_uid"] == first["evidence_uid"]


def test_every_comparison_leads_to_its_inputs_even_once_superseded(demo, demo_home):
    rows = demo_home.rows(
        """FROM atlas_comparison_history
        QUALIFY row_number() OVER (PARTITION BY regra, nivel, atual ORDER BY length(manifesto) DESC, uid) = 1"""
    )
    releases = set()
    for row in rows:
        reply = demo.get(f"{API}/comparacao/{row['uid']}").json()
        assert (reply["atual"], reply["desatualizada"]) == (row["atual"], False)
        assert f"cmp_{sha256(reply['manifesto_canonico'])[:32]}" == row["uid"]
        for cited in reply["entradas"][:2]:
            assert demo.get(f"{API}/evidencia/{cited['evidence_uid']}").json()["content_hash"] == cited["content_hash"]
        for cited in reply["conjuntos"]:
            members = pages(demo, cited["url"], "membros", limite=11)
            assert sha256("".join(sorted(one["content_hash"] for one in members))) == cited["sha256"]
            assert members[: len(cited["membros"])] == cited["membros"]
            releases.add(cited["release"])
    assert releases == {1, 2}


def test_a_list_of_entes_alone_does_not_make_a_state_look_collected(demo):
    states = {row["fonte"]: row["estado"] for row in demo.get("/api/public/atlas/43").json()["cobertura"]}

    assert (states["siconfi"], states["tce-rs"], states["ceis"]) == ("nao_coletada", "nao_coletada", "completa")


def test_a_municipality_has_every_rule_and_its_own_spending(demo, demo_home):
    reply = json.loads(demo.get(f"{API}/{TOWN}").text, parse_float=Decimal)
    assert (reply["nome"], reply["uf"], reply["release"]) == (TOWNS[0].name, "RS", 2)
    assert [rule["regra"] for rule in reply["regras"]] == list(all_rules())
    spent = "SELECT sum(valor_global) FROM atlas_contratos WHERE ente_codigo = ? AND receita IS NOT TRUE"
    assert sum(year["valor_global"] for year in reply["contratos"]) == demo_home.value(spent, [TOWN])
    stored = demo_home.tuples("SELECT uid FROM atlas_comparison_runs WHERE codigo_ibge = ?", [TOWN])
    assert {(row["uid"],) for row in reply["comparacoes"]} == set(stored)
    assert "tce-sp" not in [row["fonte"] for row in reply["cobertura"]]


def test_peers_are_the_other_towns_of_a_similar_size(demo, demo_home):
    [personnel, *_] = demo.get(f"/api/public/series/{TOWN}").json()["regras"]
    last = personnel["pontos"][-1]
    median = demo_home.value(
        """SELECT avg(valor) FROM atlas_comparison_runs WHERE regra = 'lrf-despesa-pessoal' AND codigo_ibge IN ?
        AND (ano, periodo) = (?, ?) AND (escopo ->> 'poder') = 'E'""",
        [[town.code for town in TOWNS[1:3]], last["ano"], last["periodo"]],
    )
    assert (last["pares"]["entes"], last["pares"]["mediana"]) == (2, pytest.approx(median))
    assert last["limites"] == {"Limite máximo": 54, "Limite prudencial": 51.3, "Limite de alerta": 48.6}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("VILA FICTICIA do sul", f"ibge:{TOWN}"),
        ("porto fict", f"ibge:{TOWNS[1].code}"),
        ("serra ficticia/SP", f"ibge:{TOWNS[2].code}"),
        (TOWN, f"ibge:{TOWN}"),
        (TOWNS[0].cnpj, f"ibge:{TOWN}"),
        (f"Prefeitura de {TOWNS[2].name}", f"ibge:{TOWNS[2].code}"),
        (f"Cambará, CNPJ {punctuated(COMPANIES[2].cnpj)}.", "cnpj:DEMOE002"),
        ("são paulo", "ibge:35"),
        ("cambara", "cnpj:DEMOE002"),
        (COMPANIES[2].cnpj.lower(), "cnpj:DEMOE002"),
        ("Pessoa Fictícia", None),
        ("d'oeste \" OR * (", None),
    ],
)
def test_search(demo, text, first):
    found = demo.get("/api/public/busca", params={"q": text}).json()["resultados"]
    assert (found[0]["id"] if found else None) == first


@pytest.mark.parametrize("order", ["", "-valor_global", "data_assinatura", "-valor_acumulado", "fornecedor_raiz"])
def test_pages_hold_each_row_once_in_any_order(demo, demo_home, order):
    rows = pages(demo, "/api/public/tabelas/contratos", "linhas", limite=13, ordem=order)
    assert sorted(row["urn"] for row in rows) == demo_home.value("SELECT list(urn ORDER BY urn) FROM atlas_contratos")


def test_filters_hold_in_json_and_csv(demo, demo_home):
    filters = {"ente_codigo": TOWN, "data_assinatura.de": "2025-04-15"}
    count = demo_home.value(
        "SELECT count(*) FROM atlas_contratos WHERE ente_codigo = ? AND data_assinatura >= '2025-04-15'", [TOWN]
    )
    sheet = demo.get("/api/public/tabelas/contratos", params={**filters, "formato": "csv"})
    assert len(list(csv.DictReader(io.StringIO(sheet.text)))) == count > 0
    assert len(pages(demo, "/api/public/tabelas/contratos", "linhas", **filters)) == count
    assert "ficticio" in sheet.headers["content-disposition"]
    assert demo.get("/api/public/tabelas/contratos", params={"objeto": "' OR 1=1 --"}).json()["linhas"] == []


@pytest.mark.parametrize(
    ("url", "status", "said"),
    [
        (f"{API}/12345", 400, "7 dígitos"),
        (f"{API}/4300000", 404, "atlas collect --municipio 4300000"),
        (f"{API}/{TOWN}?release=99", 404, "release 99"),
        (f"{API}/evidencia/ev_{'0' * 32}", 404, "evidência"),
        (f"{API}/comparacao/x", 404, "comparação"),
        (f"/api/public/busca?q={PERSON_CPF}", 400, "pessoas físicas"),
        ("/api/public/tabelas/contratos?fornecedor_documento=***.000.123-**", 400, "pessoas físicas"),
        ("/api/public/tabelas/sancoes?nome=Fulano", 400, "pessoas físicas"),
        ("/api/public/tabelas/mention_spans?id=per:fulano-tal", 400, "pessoas físicas"),
        ("/api/public/tabelas/sim_obitos?DTNASC=01011950", 400, "DTNASC"),
        ("/api/public/tabelas/contratos?limite=1001", 422, "1000"),
        ("/api/public/tabelas/contratos?ano=x&formato=csv", 400, "INTEGER"),
        ("/api/public/tabelas/contratos?ano=2024.6", 400, "INTEGER"),
        ("/api/public/tabelas/contratos?data_assinatura.de=01/02/25", 400, "2025-12-31"),
        ("/api/public/tabelas/contratos?anno=2025", 400, "anno"),
        ("/api/public/tabelas/contratos?cursor=x", 400, "cursor"),
        ("/api/public/tabelas/atlas_snapshots", 404, "tabela"),
    ],
)
def test_errors_are_problem_details(demo, url, status, said):
    reply = demo.get(url)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status and said in reply.json()["detail"]
    assert PERSON_CPF not in reply.text


def test_caching_cors_and_limits(demo, demo_home):
    uid = demo_home.value("SELECT min(evidence_uid) FROM atlas_evidences")
    town = demo.get(f"{API}/{TOWN}", headers={"Origin": "http://localhost"})
    assert (town.headers["access-control-allow-origin"], town.headers["cache-control"]) == ("*", "no-cache")
    assert demo.get(f"{API}/{TOWN}", headers={"If-None-Match": town.headers["etag"]}).status_code == 304
    assert "immutable" in demo.get(f"{API}/evidencia/{uid}/payload").headers["cache-control"]
    assert demo.post(f"{API}/{TOWN}").status_code == 405
    closed = demo.post(f"/api/relatorio/{TOWN}.pdf", headers={"Origin": "http://localhost", "Authorization": "Bearer "})
    assert closed.status_code == 403 and "access-control-allow-origin" not in closed.headers
    big = b"lista=" + b"1" * MAX_BODY_BYTES
    for body in (big, iter([big])):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        assert demo.post("/api/public/triagem", content=body, headers=form).status_code == 413


def test_screening_takes_a_paste_or_an_upload(demo):
    barred, clear = COMPANIES[0].cnpj, COMPANIES[13].cnpj
    form = {"municipio": "vila ficticia do sul", "data": "28/05/2025"}
    sheet = {"arquivo": ("lista.csv", f"CNPJ\n{barred}\n{clear}\n")}
    for pasted, files in (
        (f"{barred}\n{clear} 27/05/2025", None),
        (f"cnpj\n{barred}\n{clear}", None),
        (f"{barred}, {clear}", None),
        ("", sheet),
    ):
        lines = demo.post("/api/public/triagem", data={**form, "lista": pasted}, files=files).json()["linhas"]
        assert [line["resultado"] for line in lines] == ["IMPEDIDO", "SEM_IMPEDIMENTO"]
    assert demo.post("/api/public/triagem", data={**form, "lista": barred}, files=sheet).status_code == 400


def test_citation_bundle_and_download(demo, demo_home):
    uid = demo_home.value("SELECT min(uid) FROM atlas_comparison_runs WHERE nivel = 'achado'")
    assert uid in demo.get(f"/api/public/citacao/{uid}").text
    for url, member in (
        (f"{API}/comparacao/{uid}", f"{uid}/bagit.txt"),
        ("/api/public/tabelas/sancoes", "datapackage.json"),
    ):
        assert member in zipfile.ZipFile(io.BytesIO(demo.get(f"{url}/pacote").content)).namelist()


@pytest.mark.parametrize("typed", [10, 18])
def test_a_shared_listing_finds_a_root_however_it_is_written(demo, typed):
    number, url = COMPANIES[2].cnpj, "/api/public/tabelas/contratos"
    rows = pages(demo, url, "linhas", fornecedor_raiz=punctuated(number)[:typed], utm_source="x", fbclid="y")
    assert rows and rows == pages(demo, url, "linhas", fornecedor_raiz=number[:8])
