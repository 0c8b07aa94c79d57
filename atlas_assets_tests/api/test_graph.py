import pytest
from fastapi.testclient import TestClient

from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets.serve.app import create_app
from atlas_assets_tests.entities.world import sample_home

ROUTE, MINISTRY, TOWN = "/api/public/atlas/entidade", "siorg:9900001", f"ibge:{TOWNS[0].code}"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    home = sample_home(tmp_path_factory.mktemp("graph"), "ibge", "pncp", "noticias")
    with TestClient(create_app(home.lake)) as opened:
        yield opened


def ask(client, query):
    return client.post("/graphql", json={"query": query}).json()


def test_graphql_and_rest_agree(client):
    data = ask(
        client,
        f"""{{ relatedEntities(id: "{MINISTRY}", limit: 3) {{ canonicalId canonicalName type weight }}
            entityNetwork(id: "{MINISTRY}", depth: 9) {{ nodes {{ entityId aliases }} edges {{ src dst kind }} }} }}""",
    )["data"]
    related = client.get(f"{ROUTE}/{MINISTRY}/relacionadas?limit=3").json()["related"]
    assert [(r["canonicalId"], r["weight"]) for r in data["relatedEntities"]] == [
        (r["entity"]["entity_id"], r["edge"]["weight"]) for r in related
    ]
    assert (related[0]["entity"]["entity_id"], related[0]["edge"]["weight"]) == ("norma:lei:99001:2024", 8)
    network = client.get(f"{ROUTE}/{MINISTRY}/rede?depth=2").json()
    assert [node["entityId"] for node in data["entityNetwork"]["nodes"]] == [n["entity_id"] for n in network["nodes"]]
    assert data["entityNetwork"]["nodes"][0]["aliases"] == ["MFC", "Ministério Fictício das Cidades"]


def test_an_entity_by_a_cnpj_its_path_and_its_evidence(client):
    assert client.get(f"{ROUTE}/{TOWNS[0].cnpj}").json()["entity_id"] == TOWN
    path = client.get(f"{ROUTE}/{MINISTRY}/caminho/{COMPANIES[0].cnpj}").json()
    assert [node["entity_id"] for node in path["nodes"]] == [MINISTRY, TOWN, "cnpj:DEMOE000"]
    query = f'{{ shortestPath(src: "{MINISTRY}", dst: "{COMPANIES[0].cnpj}") {{ edges {{ kind }} }} }}'
    assert ask(client, query)["data"]["shortestPath"]["edges"] == [{"kind": "co_mention"}, {"kind": "contracted"}]
    uids = client.get(f"{ROUTE}/{TOWN}/evidencias/cnpj:DEMOE000?kind=contracted").json()["evidence_uids"]
    assert len(uids) == path["edges"][1]["weight"] == 2
    assert client.get(f"/api/public/atlas/evidencia/{uids[0]}").json()["tipo"] == "contrato"


def test_refusals(client):
    assert client.get(f"{ROUTE}/org:nada/rede").status_code == 404
    aliases = " ".join(f'a{n}: entity(id: "{TOWN}") {{ type }}' for n in range(11))
    for query, why in {
        '{ entity(id: "org:nada") { type } }': "no entity has the id",
        "{ release " + "{ a " * 7 + "}" * 8: "exceeds maximum operation depth of 5",
        "{ a " * 5000 + "}" * 5000: "nested too deeply",
        "{ " + "a " * 5000 + "}": "tokens",
        f"{{ {aliases} }}": "aliases",
    }.items():
        assert why in str(ask(client, query)["errors"])


def test_clients_can_read_the_schema(client):
    from graphql import get_introspection_query

    assert ask(client, get_introspection_query())["data"]["__schema"]["queryType"]["name"] == "Query"
