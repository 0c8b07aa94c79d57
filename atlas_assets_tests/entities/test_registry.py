from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.demo.players.pncp import contract
from atlas_assets.demo.players.sanctions import UNFIT, register_csv, sanction
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS, Company, fictional_cnpj
from atlas_assets.entities import decisions
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.lake import publications
from atlas_assets.publish import merges
from atlas_assets.publish.graph import evidence, graph_of
from atlas_assets.publish.reader import Reader
from atlas_assets_tests.entities.world import LAYERS, article, misspelt, orphans, sample_home
from atlas_assets_tests.home import Home

TOWN, FIRM, DAY = TOWNS[0], COMPANIES[0], date(2025, 3, 3)
TRADER = Company(fictional_cnpj("DEMOI001"), f"PESSOA FICTICIA {PERSON_CPF}")
FUND = {"cnpj": fictional_cnpj("DEMOF001"), "razaoSocial": "FUNDO DE SAUDE", "poderId": "E", "esferaId": "M"}
MINISTRY = {
    **FUND,
    "cnpj": fictional_cnpj("DEMOU001"),
    "razaoSocial": "MINISTERIO FICTICIO DAS CIDADES",
    "esferaId": "F",
}
CONTRACTS = [
    contract(TOWN, 1, FIRM, Decimal("100.10"), DAY),
    contract(TOWN, 2, Company(fictional_cnpj(FIRM.cnpj[:8], 2), "AROEIRA FILIAL"), Decimal("200.20"), date(2025, 4, 3)),
    contract(TOWN, 3, TRADER, Decimal(5), DAY, orgaoEntidade=FUND),
    contract(TOWN, 4, FIRM, Decimal(7), DAY, orgaoEntidade=MINISTRY),
    contract(TOWN, 5, COMPANIES[1], Decimal(9), DAY, receita=True),
    contract(TOWN, 6, Company(fictional_cnpj("DEMOP001"), "ASSOCIACAO AZUL"), Decimal(3), DAY),
]
STORY = f"O Ministério Fictício das Cidades pagou a {FIRM.name}, disse Maria Exemplo Dias. Vale a Lei nº 99.001."
ARTICLES = [
    article(1, f"{STORY} Veja o [**Conselho** Naval de Cartas](https://example.org/a_(b)) (CNC)."),
    article(2, f"{STORY} O CNC citou a Lei 99.001/2024 e a Secretaria de Portos Antigos (SPA).", "2025-04-01"),
    article(3, "A Secretaria de Praias Abertas (SPA) e a Associação Azul."),
    article(4, "Ninguém sabe o que fez a SPA."),
    article(5, "A Secretaria de Praias Abertas (SPA) e a Associação Azul. Mais.", title="Notícia 3"),
]
REGISTERS = (
    "siorg_code,name,acronym,parent_siorg_code\n1,Ministério Fictício das Cidades,MFC,\n2,Instituto Alfa,,1".encode(),
    "key,name,parent\nmfc,Ministério Fictício das Cidades,presidencia\n".encode(),
)
GRAPH = ("atlas_entities", "atlas_entity_aliases", "atlas_entity_edges", "atlas_entity_redirects", "atlas_mentions")


def contents(home):
    return {table: home.tuples(f"FROM {table} ORDER BY ALL") for table in GRAPH}


def spans(home):
    return [p.id for p in publications.admitted(home.lake.catalog, ["mention_spans"])]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The news come first, and the contracts after them."""
    home = sample_home(tmp_path_factory.mktemp("graph"), "ibge")
    by_court = {"ÓRGÃO SANCIONADOR": "Tribunal de Justiça Fictício", "ESFERA ÓRGÃO SANCIONADOR": "ESTADUAL"}
    sanctions = [sanction(1, FIRM, UNFIT, TOWNS[1], DAY, None), sanction(2, FIRM, UNFIT, TOWN, DAY, None) | by_court]
    home.inputs = [("noticias", ARTICLES, *REGISTERS), ("ceis", register_csv("CEIS", sanctions)), ("pncp", CONTRACTS)]
    assert not home.load(*home.inputs[0], only=LAYERS)
    home.first_spans = spans(home)
    assert not home.load(*home.inputs[1], only=("evidence",))
    assert not home.load(*home.inputs[2], only=LAYERS)
    return home


def test_one_node_whatever_the_source(built):
    graph = graph_of(Reader(built.lake))
    assert graph.entity(TOWN.cnpj).entity_id == graph.entity(TOWN.code).entity_id == f"ibge:{TOWN.code}"
    assert graph.entity("cnpj:demou001").entity_id == "siorg:1"
    assert {(n.entity.entity_id, n.edge.kind, n.edge.weight, n.edge.valor) for n in graph.related(FIRM.cnpj)} == {
        (f"ibge:{TOWN.code}", "contracted", 2, Decimal("300.30")),
        ("siorg:1", "co_mention", 2, None),
        ("norma:lei:99001:2024", "co_mention", 2, None),
        ("org:conselho-naval-cartas", "co_mention", 2, None),
        (f"ibge:{TOWNS[1].code}", "sanctioned", 1, None),
        ("org:rs.tribunal-justica-ficticio", "sanctioned", 1, None),
    }
    assert orphans(built) == []


def test_the_hierarchy(built):
    assert set(built.tuples("SELECT src, kind, dst FROM atlas_entity_edges WHERE weight = 0")) == {
        ("siorg:2", "subordinate_to", "siorg:1"),
        ("siorg:1", "is_agency", "agencia:mfc"),
        ("agencia:mfc", "subordinate_to", "agencia:presidencia"),
        ("cnpj:DEMOF001", "subordinate_to", f"ibge:{TOWN.code}"),
    }


def test_edges_lead_to_their_records(built):
    reader = Reader(built.lake)
    sql = "SELECT evidence_uid FROM atlas_contratos WHERE valor_global > 100 ORDER BY 1"
    assert [(uid,) for uid in evidence(reader, TOWN.code, FIRM.cnpj, "contracted")] == built.tuples(sql)
    assert len(evidence(reader, "siorg:1", FIRM.cnpj, "co_mention")) == 2
    assert built.value("SELECT count(*) FROM atlas_entity_edges WHERE kind = 'co_mention' AND src >= dst") == 0


def test_offsets_point_into_the_published_text(built):
    sql = """SELECT DISTINCT unnest([texto[inicios[n] + 1:fins[n]] FOR n IN range(1, len(inicios) + 1)])
        FROM atlas_mentions JOIN atlas_noticias USING (evidence_uid) WHERE entity_id = ? ORDER BY 1"""
    assert built.tuples(sql, ["org:conselho-naval-cartas"]) == [("CNC",), ("Conselho Naval de Cartas",)]


def test_what_never_becomes_a_node_or_an_edge(built):
    """A person, an acronym of two names, a copy of an article, a short name, a payment to the government."""
    unresolved = "SELECT DISTINCT id FROM atlas_mention_spans EXCEPT FROM (SELECT entity_id FROM atlas_entities)"
    unresolved += " EXCEPT SELECT id FROM atlas_entity_redirects ORDER BY 1"
    assert built.tuples(unresolved) == [("per:maria-exemplo-dias",), ("sigla:spa",)]
    graph = graph_of(Reader(built.lake))
    assert graph.entity("org:associacao-azul").entity_id == "org:associacao-azul"
    assert graph.related("org:associacao-azul") == graph.related(COMPANIES[1].cnpj) == []
    assert built.tuples("SELECT nome FROM atlas_entities WHERE individual") == [("PESSOA FICTICIA ***.000.123-**",)]


def test_a_supplier_is_found_in_the_news_by_its_whole_name_with_no_cue(home):
    names = ("JB ENGENHARIA LTDA", "ALFA COMERCIO E SERVICOS LTDA", "MEIO AMBIENTE LTDA", "BETA TURISMO LTDA")
    firms = [Company(fictional_cnpj(f"DEMON00{number}"), name) for number, name in enumerate(names)]
    story = "Ontem, a JB Engenharia e a Alfa Comércio e Serviços falaram de Meio Ambiente com a Nova Beta Turismo."
    assert not home.load("noticias", [article(1, story)], only=("evidence",))
    assert not home.load(
        "pncp", [contract(TOWN, n, one, Decimal(1), DAY) for n, one in enumerate(firms, 1)], only=LAYERS
    )
    sql = "SELECT entity_id, texto[inicios[1] + 1:fins[1]] FROM atlas_mentions JOIN atlas_noticias USING (evidence_uid)"
    assert sorted(home.tuples(sql)) == [
        ("cnpj:DEMON000", "JB Engenharia"),
        ("cnpj:DEMON001", "Alfa Comércio e Serviços"),
    ]


def test_a_company_that_only_an_audit_court_names_is_an_entity(tmp_path):
    home = sample_home(tmp_path, "ibge", "tce-rs", "tce-sp")
    for table in ("atlas_contratos_rs", "atlas_despesas"):
        named = set(home.tuples(f"SELECT 'cnpj:' || fornecedor_raiz FROM {table} WHERE fornecedor_raiz IS NOT NULL"))
        assert set() < named <= set(home.tuples("SELECT entity_id FROM atlas_entities"))


def test_contracts_do_not_make_the_news_be_read_again(built):
    assert spans(built) == built.first_spans != []


@pytest.mark.slow
def test_the_order_of_imports_does_not_matter(built, tmp_path):
    other = sample_home(tmp_path, "ibge")
    assert not other.load(*built.inputs[2], only=LAYERS)
    assert not other.load(*built.inputs[1], only=("evidence",))
    assert not other.load(*built.inputs[0], only=LAYERS)
    assert contents(other) == contents(built)


@pytest.mark.parametrize(
    ("one", "other", "why"),
    [
        (FIRM.cnpj, TRADER.cnpj, "different entries of one register"),
        (TOWN.cnpj, TOWN.code, "already one entity"),
        ("per:maria-exemplo-dias", FIRM.cnpj, "never merged by name"),
        ("agencia:mfc", "siorg:1", "never merged"),
        ("org:nada", "siorg:1", "no entity has the id"),
    ],
)
def test_merges_that_are_refused(built, one, other, why):
    with pytest.raises((UsageError, NotFound), match=why):
        merges.merge(built.lake, one, other, "tester")


def test_decisions_change_the_next_release_and_can_be_undone(built):
    before, lake = contents(built), built.lake
    merges.merge(lake, "Q42", "org:conselho-naval-cartas", "tester")
    merges.merge(lake, "per:maria-exemplo-dias", "q43", "tester")
    merges.merge(lake, "Q44", "siorg:1", "tester")
    merges.merge(lake, "cnpj:DEMOF001", "siorg:2", "tester")
    merges.separate(lake, "org:construtora-aroeira-ficticia", FIRM.cnpj, "tester")
    assert not built.build(LAYERS)

    graph = graph_of(Reader(lake))
    assert graph.entity("org:conselho-naval-cartas").entity_id == graph.entity("sigla:cnc").wikidata_id == "Q42"
    assert (graph.entity("Q44").entity_id, graph.entity("siorg:1").wikidata_id) == ("siorg:1", "Q44")
    assert graph.entity("Q43").tipo == "PER"
    assert graph.related(TRADER.cnpj)[0].entity.entity_id == "siorg:2"
    assert graph.related(FIRM.cnpj, kind="co_mention") == []
    assert orphans(built) == []
    assert spans(built) == built.first_spans

    decisions.undo(lake, [row.id for row in decisions.log(lake)], "tester")
    assert not built.build(LAYERS)
    assert contents(built) == before
    assert [row.desfeita_por for row in decisions.log(lake)] == ["tester"] * 5


def test_a_transfer_reaches_its_town_with_no_other_source(tmp_path):
    home = sample_home(tmp_path, "transferegov")
    graph = graph_of(Reader(home.lake))
    for cnpj, ente in home.tuples("SELECT DISTINCT recebedor_cnpj, ente_codigo FROM atlas_transferencias"):
        if cnpj and ente:
            assert len(graph.path(cnpj, ente).nodes) in (1, 2)
    assert graph.entity(TOWN.cnpj).entity_id == f"ibge:{TOWN.code}"
    sql = "SELECT sum(valor_repasse) FROM atlas_transferencias WHERE ente_codigo = ?"
    assert graph.related(TOWN.code, kind="transferred")[0].edge.valor == home.value(sql, [TOWN.code])
    assert orphans(home) == []


@pytest.mark.slow
def test_dedup_from_the_command_line(tmp_path):
    home = Home(tmp_path / "home")
    doubtful = article(1, "O Centro Naval de Cartas Antigas e o Centro Naval de Cartas Amigas.")
    assert not home.load("noticias", [*misspelt(), doubtful])
    count = "SELECT count(*) FROM atlas_entities"

    assert "36 to merge" in home.cli("entities", "dedup").stderr
    assert (home.release, decisions.log(home.lake), decisions.waiting(home.lake)) == (1, [], [])
    assert home.cli("entities", "dedup", "--apply").exit_code == 0
    assert home.value(count) == home.value(count, release=1) - 36
    assert "Cartas Amigas" in home.cli("entities", "review").stdout

    pair = ("org:centro-naval-cartas-antigas", "org:centro-naval-cartas-amigas")
    assert home.cli("entities", "separate", *pair).exit_code == home.cli("entities", "undo", 1).exit_code == 0
    assert "Cartas Amigas" not in home.cli("entities", "review").stdout
    assert home.value(count) == home.value(count, release=1) - 35
    again = home.cli("entities", "dedup")
    assert "0 to merge" in again.stderr
    assert "Cartas Amigas" not in again.stdout
    assert home.cli("verify").exit_code == 0

    urn = home.value("SELECT urn FROM atlas_noticias WHERE texto LIKE '%Cartas Amigas%'")
    assert graph_of(Reader(home.lake, 1)).entity(pair[1])
    assert home.cli("suppress", urn, "--reason", "ordem fictícia", "--apply").exit_code == 0
    for release in (1, None):
        with pytest.raises(NotFound):
            graph_of(Reader(home.lake, release)).entity(pair[1])
