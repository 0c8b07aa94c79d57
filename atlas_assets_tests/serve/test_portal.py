"""Every kind of page, reached by its links."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

import atlas_assets.serve
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS
from atlas_assets.rules import all_rules
from atlas_assets.serve import wording
from atlas_assets.serve.portal.drawings import chart
from atlas_assets.serve.portal.listings import LISTINGS
from atlas_assets.serve.queries import series
from atlas_assets.serve.reports.paper import paper
from atlas_assets_tests.serve.web import soup

JUDGING = re.compile(r"irregular|suspeit|culpad|fraud|corrup|ilegal|il[ií]cit|criminos|superfatur|desonest", re.I)


def test_every_link_works_and_every_page_says_that_the_data_is_fictional(demo):
    waiting, kinds = ["/", "/busca?q=aroeira"], set()
    for url in waiting:
        kind = re.sub(r"(ev_|cmp_|cnpj:|ibge:|atlas_)\w+|\d+|=[^&]*", "", url)
        if kind in kinds or url.startswith(("/processos", "/api/", "/feeds/", "/openapi")):
            continue
        kinds.add(kind)
        page = soup(reply := demo.get(url))
        assert "fictícios" in page.select_one(".faixa").text, url
        assert PERSON_CPF not in reply.text
        assert all((tag.get("src") or tag["href"]).startswith("/") for tag in page.select("script, link, img"))
        waiting += [a["href"].partition("#")[0] for a in page.select('a[href^="/"]') if "release=" not in a["href"]]
    assert {"/municipio/", "/estado/", "/comparacao/", "/evidencia/", "/entidade/?rede", "/dados/"} <= kinds


def test_a_pinned_release_stays_pinned(demo):
    page = soup(demo.get(f"/municipio/{TOWNS[0].code}?release=1"))
    links = [a["href"] for a in page.select('main a[href^="/"]') if not a["href"].startswith("/feeds/")]
    assert links and all("release=1" in link for link in links)


def test_the_network_is_off_until_asked_for(demo):
    url = f"/entidade/{COMPANIES[0].cnpj}"
    assert soup(demo.get(url)).select("#relacionadas .fichas a") and not soup(demo.get(url)).select(".rede")
    edge = soup(demo.get(f"{url}?rede=1")).select_one(".aresta.sanctioned")
    assert soup(demo.get(edge["href"])).select_one(".lista a").text.startswith("Sanção")


def test_our_own_wording_calls_nobody_irregular_suspect_or_guilty(demo_home):
    root = Path(atlas_assets.serve.__file__).parent
    files = [path for path in root.rglob("*") if path.suffix in (".py", ".html", ".js")]
    texts = [path.read_text() for path in files if root / "cases" not in path.parents]
    texts += [f"{rule.title} {rule.method}" for rule in all_rules().values()]
    texts += demo_home.value("SELECT list(motivo) FROM atlas_comparison_history")
    assert [match[0] for text in texts for match in JUDGING.finditer(text)] == []


@pytest.mark.parametrize(
    ("value", "unit", "full", "brief"),
    [
        (None, "BRL", "não declarado", "não declarado"),
        (0, "BRL", "R$ 0,00", "R$ 0,00"),
        (Decimal("1234567.8912"), "BRL", "R$ 1.234.567,8912", "R$ 1,2 mi"),
        (Decimal("54.004"), "%", "54,004%", "54,00%"),
        (184300, None, "184.300", "184.300"),
    ],
)
def test_spelling(value, unit, full, brief):
    assert [spell(value, unit).replace("\u00a0", " ") for spell in (wording.figure, wording.brief)] == [full, brief]


def test_a_chart_does_not_draw_across_a_missing_year():
    points = [
        {"ano": year, "periodo": None, "tempo": year + 0.5, "passo": 1, "valor": 50, "pares": None, "limites": {}}
        for year in (2020, 2021, 2023, 2024)
    ]
    assert chart(points).line.count("M") == 2


def test_every_listing_shows_its_table(demo):
    for name, listing in LISTINGS.items():
        assert soup(demo.get(f"/dados/{name}")).h1.text == listing.title


def test_a_shortened_paper_still_counts_everything(demo):
    whole, short = (paper(demo.app.state.editions.get(), TOWNS[0].code, most=most) for most in (None, 1))
    [findings], [fewer] = ([s.items for s in one.sections if s.title == "Achados"] for one in (whole, short))
    left_out = [int(item.text.split()[1]) for item in fewer if item.tag == "Lista abreviada"]
    assert short.counts == whole.counts
    assert len(fewer) - len(left_out) + sum(left_out) == len(findings) == whole.counts[0] and left_out


def test_an_unknown_company_is_not_said_to_have_no_records(demo):
    assert "não está nos dados coletados" in demo.get("/entidade/cnpj:99999999").text


def test_comparisons_with_the_same_sentence_are_told_apart(demo):
    rows = [row.text for row in soup(demo.get("/dados/atlas_comparison_runs")).select("tbody tr")]
    assert len(set(rows)) == len(rows) > 20
    cards = soup(demo.get(f"/municipio/{TOWNS[0].code}")).select_one("#achados").text
    assert any(company.name in cards for company in COMPANIES)


@pytest.mark.parametrize(
    ("scope", "said"),
    [
        ({"obra": "9002.43-00"}, "Obra 9002.43-00"),
        ({"comprador": "3599903", "empenho": "4-2025"}, "Empenho 4-2025"),
        (
            {"exercicio": 2025, "inciso": "I", "orgao_cnpj": "11222333000181"},
            "Inciso I · Órgão de CNPJ 11.222.333/0001-81",
        ),
        ({"area": "saude"}, "Saúde"),
    ],
)
def test_a_scope_says_what_each_code_is(scope, said):
    assert wording.subject({"ano": 2025, "codigo_ibge": "3599903", **scope}) == said


def test_namesakes_with_no_code_are_told_apart():
    ids = ("siorg:1", "agencia:a", "org:a.ouvidoria", "org:b.ouvidoria")
    assert len({wording.entity_kind(one, "ORG") for one in ids}) == len(ids)


def test_a_governments_timeline_says_what_its_totals_leave_out(demo):
    text = soup(demo.get(f"/entidade/ibge:{TOWNS[0].code}")).main.text
    assert "só para o que foi coletado" in text and "CNPJ próprio não entram" in text


def test_a_chart_names_its_limits_when_the_last_period_has_none(demo, monkeypatch):
    def drawn():
        page = soup(demo.get(f"/municipio/{TOWNS[0].code}"))
        assert "`" not in page.main.text
        return [item.text for item in page.select_one(".grafico").select(".legenda li")]

    whole, found = drawn(), series.rule_series(demo.app.state.editions.get(), TOWNS[0].code)
    found[0]["pontos"][-1] |= {"valor": None, "limites": {}}
    monkeypatch.setattr(series, "rule_series", lambda *_: found)
    assert drawn() == whole and "Limite máximo 54%" in whole


def test_the_portal_refuses_in_portuguese(demo):
    assert "A release 99 não existe" in demo.get("/?release=99").text
    assert "<code>release</code> falta ou não é válido" in demo.get("/?release=x").text
    form = {"municipio": TOWNS[0].code, "lista": "fornecedor;valor"}
    assert "A lista não pôde ser lida" in demo.post("/triagem", data=form).text


def test_the_dictionary_is_in_portuguese(demo):
    assert not re.findall(r"(?i)\b(?:the|one|its|of|null)\b", soup(demo.get("/dados")).main.get_text(" "))
