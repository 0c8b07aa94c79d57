import csv
from datetime import date

from atlas_assets.brazil import cpf
from atlas_assets.demo.players.sanctions import FINED, register_csv
from atlas_assets.demo.world import COMPANIES, TOWNS, Company, fictional_cnpj
from atlas_assets.sources.sanctions import SCOPE
from atlas_assets_tests.builders import a_contract, a_sanction, ceis, on

RULE = "sancao-vigente-contrato"
INS, OK, OUT = "EVIDENCIA_INSUFICIENTE", "DENTRO_DA_REFERENCIA", "FORA_DA_REFERENCIA"


def summaries(home):
    return {row["codigo_ibge"]: row["estado"] for row in home.comparisons(RULE, "nivel = 'resumo'")}


def test_only_a_complete_register_of_the_time_clears_a_supplier(home):
    signed = {TOWNS[0]: date(2025, 3, 2), TOWNS[1]: date(2025, 2, 20), TOWNS[2]: date(2025, 4, 20)}
    home.load("pncp", [a_contract(town=town, signed=day) for town, day in signed.items()], **on("2026-02-01"))
    never_collected = home.comparisons(RULE)
    assert {(row["estado"], row["comando"]) for row in never_collected} == {(INS, "atlas collect ceis cnep")}

    other = ceis(a_sanction(who=COMPANIES[5]))
    home.load("ceis", home.file(other, "20250301_CEIS.csv"))
    assert set(summaries(home).values()) == {INS}

    home.load("ceis", other, **on("2025-03-01"))
    assert summaries(home) == {TOWNS[0].code: OK, TOWNS[1].code: INS, TOWNS[2].code: INS}
    assert {row["codigo_ibge"]: row["comando"] for row in home.comparisons(RULE, f"estado = '{INS}'")} == {
        TOWNS[1].code: "atlas import ceis ARQUIVO_DA_EPOCA --complete",  # the CGU keeps no archive to collect
        TOWNS[2].code: "atlas collect ceis cnep",
    }

    home.load("ceis", other, **on("2025-05-01"))
    assert summaries(home) == {TOWNS[0].code: OK, TOWNS[1].code: INS, TOWNS[2].code: OK}
    old = [row["uid"] for row in never_collected]
    assert home.value("SELECT count(*) FROM atlas_comparison_history WHERE list_contains(?, uid)", [old]) == 3


def test_a_summary_counts_each_signature_by_its_own_day(home):
    days = [date(2025, 3, day) for day in (1, 9, 10, 14, 15)]
    home.load("ceis", ceis(a_sanction(who=COMPANIES[5])), only=["evidence"], **on("2025-03-10"))
    home.load("pncp", [a_contract(n, signed=day) for n, day in enumerate(days)], **on("2026-02-01"))

    [summary] = home.comparisons(RULE)
    for counted in ("2 sem conferência, pois não há cópia", "2 sem impedimento", "1 sem conferência, pois a cópia"):
        assert counted in summary["motivo"]


def test_a_supplier_is_matched_by_root_or_keyed_hash_and_never_by_name_or_mask(home):
    def person(base):
        return Company(base + cpf.check_digits(base), "FULANO")

    branch = Company(fictional_cnpj(COMPANIES[0].cnpj[:8], 7), "FILIAL")
    namesake = Company(COMPANIES[1].cnpj, COMPANIES[0].name)
    suppliers = (branch, namesake, person("111456789"), person("222456789"))
    home.load("ceis", ceis(a_sanction(1), a_sanction(2, person("111456789"))), only=["evidence"], **on("2025-03-10"))
    home.load("pncp", [a_contract(n, supplier=supplier) for n, supplier in enumerate(suppliers)])

    by_root, by_hash = home.comparisons(RULE, "nivel = 'achado'")
    assert [row["manifesto"]["escopo"]["contrato"][-6] for row in (by_root, by_hash)] == ["0", "2"]
    assert (by_root["estado"], by_hash["estado"]) == (OUT, OUT)
    assert "outro estabelecimento da mesma raiz" in by_root["motivo"]
    assert [cited["urn"].split(":")[3] for cited in by_root["manifesto"]["entradas"]] == ["ceis", "pncp"]


def test_a_partial_set_of_contracts_is_never_summarised_as_clear(home):
    home.load("ceis", ceis(a_sanction(who=COMPANIES[5])), only=["evidence"], **on("2025-03-10"))
    home.load("pncp", [a_contract()])

    assert summaries(home) == {TOWNS[0].code: INS}


def test_the_real_overlaps_are_never_out_of_reference(home, real):
    """The sanctions are real facts, written in the current layout with invented codes."""
    bases = {"Suspensão": "LEI 8666 - ART. 87, III"}
    rows = []
    with (real / "ceis-cnep/ceis_facts_for_pncp_suppliers.csv").open() as facts:
        for code, fact in enumerate(csv.DictReader(facts), 9_000_001):
            kind = (fact["categoria"], bases.get(fact["categoria"], "LEI 14133 - ART. 156, III"))
            dates = [date.fromisoformat(fact[name]) if fact[name] else None for name in ("inicio", "fim")]
            cells = {SCOPE: fact["abrangencia"], "ÓRGÃO SANCIONADOR": fact["orgao_sancionador"]}
            cells |= {"UF ÓRGÃO SANCIONADOR": "", "ESFERA ÓRGÃO SANCIONADOR": ""}
            rows.append(a_sanction(code, Company(fact["cnpj"], fact["nome"]), kind, TOWNS[0], *dates, **cells))
    fine = a_sanction(288304, Company("21831246000185", "MULTADA"), FINED, end=None)
    home.load("ceis", ceis(*rows), only=["evidence"], **on("2026-10-22"))
    home.load("cnep", register_csv("CNEP", [fine]), only=["evidence"], **on("2026-10-22"))
    home.load("pncp", *(real / "pncp").glob("contratos_*"), *(real / "pncp/orgaos").glob("contratos_ST[MJF]*"))

    found = {row["manifesto"]["escopo"]["contrato"]: row for row in home.comparisons(RULE, "nivel = 'achado'")}
    with (real / "ceis-cnep/ceis_x_pncp_expected.csv").open() as overlaps:
        expected = list(csv.DictReader(overlaps))
    within = {row["numeroControlePNCP"] for row in expected if row["signed_vs_sanction_period"] == "within"}
    assert len(within) == 19 + 16 + 17
    assert {key for key, row in found.items() if row["estado"] == "REVISAO_HUMANA_NECESSARIA"} == within
    assert {row["estado"] for key, row in found.items() if key not in within} == {INS}
    assert "não impede de contratar" in found["00497560000101-2-000361/2025"]["motivo"]
    assert not home.comparisons(RULE, f"estado = '{OUT}'")


def test_an_older_register_is_no_sudden_loss_and_a_shorter_new_one_is(home):
    def register(codes, day):
        return home.load("ceis", ceis(*map(a_sanction, codes)), only=["evidence"], **on(day))

    assert register(range(200, 400), "2026-01-05") == []
    assert register(range(1, 250), "2024-01-05") == []
    assert home.value("SELECT count(DISTINCT urn) FROM atlas_evidences") == 399
    [held] = register(range(200, 250), "2026-01-06")
    assert "150 of 200 records vanished at once" in held
