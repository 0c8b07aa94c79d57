import pytest

from atlas_assets.sources import all_sources

URL = "https://example.org/dados"


def test_an_operator_adds_to_the_backlog_and_a_declared_source_is_integrated(home):
    assert home.cli("candidates", "add", "TCE-MG", "Despesas em CSV", "--url", URL).stdout == "tce-mg is qualified\n"
    assert home.cli("candidates", "add", "tce-mg", "Pede captcha", "--blocked").exit_code == 0
    home.collect("lexml", only=["evidence"])
    backlog = {row[0]: row[1:] for row in home.tuples("SELECT fonte, estado, url, nota FROM atlas_source_candidates")}
    assert backlog["tce-mg"] == ("blocked", URL, "Pede captcha")
    assert {slug for slug, row in backlog.items() if row[0] == "integrated"} == set(all_sources())
    assert "tce-mg,blocked" in home.cli("candidates", "list", "--format", "csv").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("pncp", "nota", "--url", URL), "already integrated"),
        (("um nome", "nota", "--url", URL), "not a source's name"),
        (("nova", "nota"), "--url"),
        (("nova", "nota", "--url", "https://user:secret@example.org/"), "no password"),
        (("nova", " ", "--url", URL), "give a note"),
    ],
)
def test_a_bad_entry_is_refused(home, arguments, cause):
    result = home.cli("candidates", "add", *arguments)
    assert (result.exit_code, cause in result.stderr) == (2, True)
