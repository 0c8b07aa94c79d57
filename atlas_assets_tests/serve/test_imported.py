"""Pages about records that came from saved files."""

from datetime import date

from atlas_assets.demo.players import tce_sp
from atlas_assets.demo.world import COMPANIES
from atlas_assets_tests.builders import TABLES, a_contract
from atlas_assets_tests.serve.web import API, client_of, soup


def test_a_courts_file_makes_its_towns_coverage_partial(home):
    town, paid = tce_sp.TOWN, tce_sp.expense("7-2025", "Valor Pago", 1500, date(2025, 1, 20), COMPANIES[0])
    home.load("ibge", [{"municipio-id": int(town.code), "municipio-nome": town.name}], only=())
    assert home.load("tce-sp", tce_sp.bulk_csv(tce_sp.numbered([paid])), only=TABLES) == []

    with client_of(home) as client:
        states = {row["fonte"]: row["estado"] for row in client.get(f"{API}/{town.code}").json()["cobertura"]}
        assert (states["tce-sp"], states["pncp"]) == ("parcial", "nao_coletada")
        assert "TCE-SP" in soup(client.get(f"/municipio/{town.code}")).select_one(".cobertura").text


def test_a_supplier_with_a_blank_name_is_shown_by_its_cnpj(home):
    assert home.load("pncp", [a_contract(nomeRazaoSocialFornecedor=" ")]) == []

    with client_of(home) as client:
        assert COMPANIES[0].cnpj in soup(client.get(f"/entidade/cnpj:{COMPANIES[0].cnpj[:8]}")).h1.text
