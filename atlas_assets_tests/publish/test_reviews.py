import json
from decimal import Decimal

import pytest

from atlas_assets.demo.players.siconfi import personnel
from atlas_assets.demo.world import TOWNS
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.publish.reviews import MAX_TEXT, add_note, list_notes, notes_on
from atlas_assets_tests.home import Home


@pytest.fixture(scope="module")
def restated(tmp_path_factory):
    """A home, and the comparison before and after its report was restated."""
    home, found = Home(tmp_path_factory.mktemp("reviews") / "home"), []
    for spending in (56, 50):
        report = personnel(TOWNS[0], 2025, 3, Decimal(spending), Decimal(100))
        home.load("siconfi", report, only=("evidence", "domain", "comparisons"))
        found += home.comparisons("lrf-despesa-pessoal")
    return home, *found


def test_a_note_outlives_the_uid_that_it_saw_and_alters_nothing(restated):
    home, before, after = restated
    release = home.release

    add_note(home.lake, before["uid"], "Auditoria", "Conferido com o CPF 529.982.247-25.")
    added = home.cli("review", "add", after["uid"], "-", "--author", "Prefeitura", "--reply", stdin="Já retificado.")

    assert added.exit_code == 0
    assert [(n.uid, n.estado, n.tipo, n.texto) for n in notes_on(home.lake, after["uid"])] == [
        (before["uid"], "FORA_DA_REFERENCIA", "revisao", "Conferido com o CPF ***.982.247-**."),
        (after["uid"], "ATENCAO", "resposta", "Já retificado."),
    ]
    assert (home.release, home.comparisons("lrf-despesa-pessoal")) == (release, [after])
    assert home.value("SELECT count(*) FROM atlas_reviews JOIN atlas_comparison_runs USING (regra, escopo)") == 2
    assert len(json.loads(home.cli("review", "list", before["uid"], "--format", "json").stdout)) == 2
    assert list_notes(home.lake, ente=TOWNS[1].code) == []


def test_a_note_needs_a_comparison_an_author_and_a_text(restated):
    home, _, current = restated
    with pytest.raises(NotFound):
        add_note(home.lake, "cmp_" + "0" * 32, "A", "texto")
    for bad in ((" ", "texto"), ("A", "\x00"), ("A", "x" * (MAX_TEXT + 1)), ("A", "texto", "veredito")):
        with pytest.raises(UsageError):
            add_note(home.lake, current["uid"], *bad)
