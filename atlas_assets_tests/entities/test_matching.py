import csv

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from atlas_assets.cli import command_line
from atlas_assets.entities import ids
from atlas_assets.entities.dedup import Named, propose
from atlas_assets.entities.matching import match

CASES = [
    ("same", "ORG", "Instituto Naval de Cartas", "INSTITUTO NAVAL DE CARTAS (Inac)"),
    ("same", "ORG", "Instituto Naval de Cartas – INAC", "Instituto Naval de Cartas"),
    ("same", "ORG", "Instituto Naval de Cartas", "INC"),
    ("same", "ORG", "J. B. Ferragens Ltda - ME", "JB FERRAGENS"),
    ("same", "ORG", "Tamboril Combustives S/A", "Tamboril Combustíveis"),
    ("same", "ORG", "Tamboril", "Tamboril Transportes e Turismo Ltda"),
    ("same", "LOC", "Santa Rita d'Oeste", "SANTA RITTA D OESTE"),
    ("same", "LAW", "Lei 8.666/93", "Lei Federal nº 8.666, de 21 de junho de 1993"),
    ("same", "POLICY", "Programa Água Boa", "Água Boa"),
    ("review", "PER", "Maria Exemplo Souza", "Maria Exemplo Souza"),
    ("review", "ORG", "Tamboril Ltda", "Tamboril Transportes Ltda"),
    ("review", "LAW", "Lei nº 8.666", "Lei nº 8.666/1993"),
    ("apart", "ORG", "Ministério da Pesca (Irã)", "Ministério da Pesca"),
    ("apart", "ORG", "Secretaria de Saúde (SE)", "Secretaria de Saúde"),
    ("apart", "ORG", "Secretaria de Cartas Navais (SCN)", "Secretaria de Contas Nacionais (SCN)"),
    ("apart", "ORG", "Agência Naval - D - Acari", "Agência Naval - E - Acari"),
    ("apart", "ORG", "Agência Naval em Itapira", "Agência Naval em Itabira"),
    ("apart", "ORG", "Coordenação de Cartas II", "Coordenação de Cartas III"),
    ("apart", "ORG", "Posto Marina Ltda", "Posto Mariana Ltda"),
    ("apart", "ORG", "Hotel Tamboril", "Posto Tamboril"),
    ("apart", "LOC", "Itaporanga", "Itapuranga"),
    ("different", "EVENT", "Feira do Livro 2024", "Feira do Livro 2025"),
    ("different", "EVENT", "Feira do Livro", "Feira do Livro 2025"),
    ("different", "LAW", "Lei nº 101/2000", "Lei Complementar nº 101/2000"),
    ("different", "LAW", "Lei Estadual nº 101/2000", "Lei nº 101/2000"),
]


@pytest.mark.parametrize(("verdict", "kind", "one", "other"), CASES)
def test_a_pair_of_names(verdict, kind, one, other):
    assert match(one, other, kind).verdict in (("review", "different") if verdict == "apart" else (verdict,))


NAMES = st.lists(st.sampled_from(["Posto", "da", "Silva", "(PS)", "-", "Ltda", "2024", "É", "S.A.", "Lei", "nº 1"]))


@given(NAMES.map(" ".join), NAMES.map(" ".join), st.sampled_from(ids.TYPES))
def test_the_order_of_a_pair_does_not_matter(one, other, kind):
    assert match(one, other, kind).verdict == match(other, one, kind).verdict


@given(st.lists(st.text("abc", min_size=1), min_size=1))
def test_internal_ids_fit_in_64_characters_and_stay_distinct(words):
    long = ["x" * 70, *words]
    assert len(ids.internal("POLICY", long)) == 64
    assert ids.internal("POLICY", long) != ids.internal("POLICY", [*long, "y"])


def _match(*arguments, stdin=None):
    return CliRunner().invoke(command_line(), ["entities", "match", *map(str, arguments)], stdin)


def test_the_command_adds_a_column_and_names_a_bad_row():
    result = _match("-", stdin="Type;NAME_A;name_b\norg;Alfa Ltda;ALFA\n\nLOC;Alfa;Beta\n")
    assert result.stdout == "type\tname_a\tname_b\tmerge\norg\tAlfa Ltda\tALFA\tyes\nLOC\tAlfa\tBeta\tno\n"
    quoted = _match("-", stdin='name_a\tname_b\ttype\n"Alfa\t"Alfa" Ltda\tORG\n')
    assert quoted.stdout.splitlines()[1] == '"Alfa\t"Alfa" Ltda\tORG\tyes'
    refused = _match("-", stdin="name_a\tname_b\ttype\nAlfa\tBeta\tCITY\n")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "line 2: the type is 'CITY'" in refused.stderr


def test_the_real_pairs(real):
    lines = _match(real / "entities" / "name-pairs.tsv").stdout.splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    right = sum(row["merge"] == row["same"] == "yes" for row in rows)
    assert len(rows) == 342
    assert right / sum(row["merge"] == "yes" for row in rows) >= 0.98
    assert right / sum(row["same"] == "yes" for row in rows) >= 0.70
    assert [row["merge"] == row["same"] for row in rows if row["basis"].startswith("published")] == [True] * 15


def test_one_name_is_not_enough_for_a_town_or_for_units_of_two_bodies():
    named = [Named("loc:panama", "LOC", "Panamá"), Named("ibge:5216007", "LOC", "Panamá")]
    named += [Named(ids.internal("org", ["ouvidoria"] * 9, owner), "ORG", "Ouvidoria Geral") for owner in "ab"]
    assert [(p.loser.entity_id, p.match.verdict) for p in propose(named, ids.Groups())] == [("loc:panama", "review")]


def test_identifiers_decide_before_names():
    names = {
        "cnpj:11111111": "Tamboril Alimentos Ltda", "cnpj:22222222": "Tamboril Alimentos Ltda",
        "org:tamboril": "Tamboril Alimentos", "Q7": "Instituto Naval de Cartas", "org:inac": "Instituto Naval Cartas",
        "org:a": "Clube Náutico Azul", "org:b": "Clube Nautico Azul", "cnpj:33333333": "Sucupira Transportes Ltda",
        "org:sucupira": "Sucupira",
    }  # fmt: skip
    found = propose([Named(key, "ORG", name) for key, name in names.items()], ids.Groups([("org:a", "org:b")]))
    assert {(p.loser.entity_id, p.winner.entity_id, p.match.verdict) for p in found} == {
        ("org:inac", "Q7", "same"),
        ("org:tamboril", "cnpj:11111111", "review"),
        ("org:tamboril", "cnpj:22222222", "review"),
        ("org:sucupira", "cnpj:33333333", "review"),
    }
