from datetime import date

import pytest

from atlas_assets.demo.players import lexml
from atlas_assets.demo.server import json_answer
from atlas_assets.demo.world import REQUEST, YEAR
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.output import JSON
from atlas_assets.sources.lexml import LEXML
from atlas_assets.sources.running import client_for, run_collector

DOMAIN = ["evidence", "domain"]


def test_the_recorded_replies_import_with_their_counts(home, real):
    folder = real / "lexml"
    assert home.load("lexml", *folder.glob("senado*"), *folder.glob("normas*"), only=DOMAIN) == []
    assert dict(home.tuples("SELECT tipo, count(*) FROM atlas_evidences GROUP BY 1")) == {
        "lista": 5, "detalhe": 1, "metadados": 1, "tipo-norma": 3,
    }  # fmt: skip
    sql = """SELECT numero, urn_lexml, normas_posteriores, texto_vigente_url, len(evidence_uids) FROM atlas_normas
        WHERE tipo = 'MPV' ORDER BY numero"""
    assert home.tuples(sql) == [
        ("2206", None, None, None, 1),
        ("2206-1", "urn:lex:br:federal:medida.provisoria:2001-09-06;2206-1", ["402767", "540635"], None, 3),
    ]
    assert home.value("SELECT count(*) FROM atlas_normas") == 5
    assert "challenge page" in home.load("lexml", folder / "sru_challenge_page_trimmed.html", only=DOMAIN)[0]
    assert "SRU" in home.load("lexml", folder / "sru_record_2019_fragment.xml", only=DOMAIN)[0]


def test_only_a_new_norm_and_those_it_amends_are_read_again(home, sources):
    def token():
        with client_for(home.lake, LEXML) as client:
            return [signal.token for signal in LEXML.poll(client, REQUEST)]

    assert home.collect("lexml", only=DOMAIN) == []
    before = token()
    sources.world.part(lexml.laws).append(lexml.Law(99003, date(YEAR, 12, 1), "Altera outra vez.", amends=99001))
    assert token() != before
    sources.calls.clear()
    assert home.collect("lexml", only=DOMAIN) == []
    assert [call.path for call in sources.calls if call.path[1:].isdigit()] == ["/99003", "/99001"]
    assert home.value("SELECT normas_posteriores FROM atlas_normas WHERE numero = '99001'") == ["99002", "99003"]


def test_a_description_of_another_norm_fails_the_collection(home, sources):
    other = json_answer({"legislationIdentifier": "urn:lex:br:federal:lei:2000-01-01;1"})
    sources.intercept = lambda call: other if "urn" in call.params else None
    assert "not the norm asked for" in run_collector(home.lake, LEXML, REQUEST)[0]


def test_only_the_version_in_force_is_offered_as_such(home):
    texts = [
        {"version": v, "contentUrl": f"https://example.org/api/binario/{v}/texto"} for v in ("Original", "Current")
    ]
    assert (
        home.load(
            "lexml", {"legislationIdentifier": "urn:lex:br:federal:lei:2000-01-01;1@v", "encoding": texts}, only=DOMAIN
        )
        == []
    )
    assert home.tuples("SELECT urn_lexml, texto_vigente_url FROM atlas_normas") == [
        ("urn:lex:br:federal:lei:2000-01-01;1", "https://example.org/api/public/binario/Current/texto")
    ]


def parsed(data):
    return [record.data for record in LEXML.parse(Document.of("reply", data))]


def test_xml_and_json_give_one_payload_whatever_the_time_of_the_request():
    xml = b"""<DetalheDocumento><Metadados><Versao>1</Versao></Metadados><documentos><documento id="7">
        <identificacao><numero>1</numero></identificacao><vides><vide><pagina>3</pagina><itens/></vide></vides><disps/>
        </documento></documentos></DetalheDocumento>"""
    norm = {"id": "7", "identificacao": {"numero": "1"}, "vides": {"vide": [{"pagina": "3", "itens": ""}] * 2}}
    reply = {"DetalheDocumento": {"Metadados": {"Versao": "2"}, "documentos": {"documento": [norm]}}}
    assert parsed(xml) == parsed(JSON.encode(reply)) == [{"id": "7", "numero": "1", "vides": [{"pagina": "3"}]}]


@pytest.mark.parametrize(
    "data",
    [
        b"<ListaDocumento><documentos>",
        b"<a>" * 5000 + b"</a>" * 5000,
        b'<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><ListaDocumento>&e;</ListaDocumento>',
    ],
    ids=["cut", "deep", "external entity"],
)
def test_bad_xml_is_refused(data):
    with pytest.raises(BadFile, match="well-formed XML"):
        parsed(data)
