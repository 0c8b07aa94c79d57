"""The portal in Chromium, at a phone's width."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets_tests.serve.web import listening

pytestmark = pytest.mark.slow
FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
WIDTH = 375


@pytest.fixture(scope="module")
def page(demo_home):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("ATLAS_TEST_REQUIRE_SERVICES") else pytest.skip)("needs chromium on PATH")
    with listening(demo_home) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page, errors = browser.new_page(base_url=address, viewport={"width": WIDTH, "height": 800}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith(address) or errors.append(request.url))
        yield page
        browser.close()
    assert not errors


def check(page):
    page.wait_for_load_state()
    page.evaluate("document.querySelectorAll('details:not(.menu)').forEach(one => one.open = true)")
    found = Axe().run(page).response["violations"]
    serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
    assert not serious, page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH, page.url


def find(page, text):
    page.goto("/")
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")
    page.locator(".resultados a").first.click()


def test_from_a_town_to_a_verified_hash(page):
    find(page, "vila ficticia")
    expect(page.locator("h1")).to_have_text(TOWNS[0].name)
    check(page)
    page.locator("#achados .achado a").first.click()
    expect(page.locator(".resultado")).to_contain_text("Fora da referência")
    check(page)
    page.locator("#evidencias a").first.click()
    page.wait_for_url("**/evidencia/*")
    page.get_by_role("button", name="Recalcular").click()
    expect(page.get_by_role("status")).to_contain_text(f"Confere. O seu navegador calculou {page.inner_text('.hash')}")
    check(page)
    page.evaluate("document.querySelector('.conferir pre').append(' ')")
    page.get_by_role("button", name="Recalcular").click()
    expect(page.get_by_role("status")).to_contain_text("Não confere")


def test_from_a_company_through_its_network_to_a_neighbour(page):
    find(page, "construtora aroeira")
    expect(page.locator("h1")).to_have_text(COMPANIES[0].name)
    expect(page.locator(".rede")).to_have_count(0)
    page.get_by_role("switch").click()
    expect(page.locator(".rede")).to_be_visible()
    check(page)
    page.locator(".aresta.contracted:visible").first.click()
    expect(page.locator(".lista a").first).to_contain_text("Contrato")
    page.go_back()
    page.locator(".no:visible", has_text=TOWNS[0].name).first.locator("circle").click()
    expect(page.locator("h1")).to_have_text(TOWNS[0].name)


def test_screening_a_pasted_list(page):
    page.goto("/triagem")
    page.get_by_label("Município comprador").fill(TOWNS[0].name)
    page.get_by_label("Cole os CNPJs").fill(f"{COMPANIES[0].cnpj} 28/05/2025")
    page.get_by_role("button", name="Conferir").click()
    expect(page.locator("#resultado .lista")).to_contain_text("Impedido")
    check(page)


@pytest.mark.parametrize(
    "path",
    ["/", "/busca?q=ficticio", "/estado/43", "/fontes", "/regras", "/dados", "/dados/contratos", "/docs", "/nada",
     f"/api/public/relatorio/{TOWNS[0].code}.html"],
)  # fmt: skip
def test_the_other_pages_are_accessible(page, path):
    page.goto(path)
    check(page)
