"""The Senado's legislation service and normas.leg.br: two laws, of which the later amends the earlier."""

from dataclasses import dataclass
from datetime import date
from xml.sax.saxutils import escape

from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import YEAR, World


@dataclass(frozen=True)
class Law:
    number: int
    signed: date
    summary: str
    amends: int | None = None

    @property
    def urn(self) -> str:
        return f"urn:lex:br:federal:lei:{self.signed};{self.number}"

    @property
    def identity(self) -> str:
        return (
            f"<tipo>LEI-n</tipo><numero>{self.number}</numero><normaNome>Lei fictícia nº {self.number}</normaNome>"
            f"<dataassinatura>{self.signed:%d/%m/%Y}</dataassinatura><anoassinatura>{self.signed.year}</anoassinatura>"
            f"<ementa>{escape(self.summary)}</ementa>"
        )


def laws(world: World) -> list[Law]:
    return [
        Law(99001, date(YEAR, 3, 12), "Institui o Programa Fictício de Pontes Rurais."),
        Law(99002, date(YEAR, 9, 3), "Altera o Programa Fictício de Pontes Rurais.", amends=99001),
    ]


def _xml(root: str, documents: dict[int, str]) -> Answer:
    items = "".join(f'<documento id="{number}">{body}</documento>' for number, body in documents.items())
    return Answer(f"<{root}><documentos>{items}</documentos></{root}>".encode(), content_type="application/xml")


def answer(world: World, call: Call) -> Answer:
    every = world.part(laws)
    if call.path == "/lista":
        listed = [law for law in every if (call.params["tipo"], call.params["ano"]) == ("LEI", str(law.signed.year))]
        return _xml("ListaDocumento", {law.number: law.identity for law in listed})
    for law in every:
        if call.path == f"/{law.number}":
            amending = [other.number for other in every if other.amends == law.number]
            later = "".join(f"<vide><codnormaposterior>{number}</codnormaposterior></vide>" for number in amending)
            earlier = f"<ediv><codnormaAnterior>{law.amends}</codnormaAnterior></ediv>" if law.amends else ""
            identity = f"{law.identity}<urlDocumento>https://example.org/?urn={law.urn}</urlDocumento>"
            body = f"<identificacao>{identity}</identificacao><vides>{later}</vides><edivs>{earlier}</edivs>"
            return _xml("DetalheDocumento", {law.number: body})
        if call.path == "/api/public/normas" and call.params.get("urn") == law.urn:
            text = {"version": "Original", "contentUrl": f"https://example.org/api/binario/{law.number}/texto"}
            return json_answer({"legislationIdentifier": law.urn, "legislationDate": law.signed, "encoding": text})
    return NOT_FOUND


PLAYER = Player("lexml", answer)
