"""The STJ's portal. The precedents are made up, and numbered far past the real ones."""

from collections.abc import Iterable
from typing import Any

from atlas_assets.demo.downloads import table
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import YEAR, World
from atlas_assets.sources.stj.collector import ESPELHOS, PORTAL, SHOW, TEMAS

_PRIVATE_LAW = ESPELHOS[6]
_MONTH = f"{YEAR}0430.json"


def tema(number: int, status: str, subject: str, thesis: str) -> dict[str, str]:
    return {
        "sequencialPrecedente": str(number), "tipoPrecedente": "Tema", "numeroPrecedente": str(number),
        "dataJulgamento": f"{YEAR}-03-12" if thesis else "", "situacao": status,
        "questaoSubmetidaAJulgamento": "Questão fictícia.", "teseFirmada": thesis, "orgaoJulgador": "S2 ",
        "Assuntos": subject, "numeroRepercussaoGeralSTF": "",
    }  # fmt: skip


def temas(world: World) -> list[dict[str, str]]:
    consumer, procedure = "DIREITO DO CONSUMIDOR", "DIREITO PROCESSUAL CIVIL"
    settled = "Trânsito em Julgado"
    return [
        tema(9001, settled, consumer, "A inscrição indevida em cadastro de inadimplentes gera dano moral presumido."),
        tema(9002, "Cancelado", consumer, "A inscrição indevida em cadastro de inadimplentes não gera dano moral."),
        tema(9003, settled, procedure, "Há cerceamento de defesa quando se indefere a perícia grafotécnica pedida."),
        tema(9004, settled, procedure, "No cumprimento de sentença, a multa incide após o prazo para pagamento."),
        tema(9005, "Afetado", procedure, ""),
    ]


def espelho(number: int, headnote: str, **fields: Any) -> dict[str, Any]:
    return {
        "id": f"{number:09}", "numeroProcesso": str(number), "siglaClasse": "REsp", "tipoDeDecisao": "ACÓRDÃO",
        "nomeOrgaoJulgador": "TERCEIRA TURMA", "ministroRelator": "MINISTRA FICTÍCIA", "dataDecisao": f"{YEAR}0318",
        "ementa": headnote, "tema": None, "referenciasLegislativas": [], **fields,
    }  # fmt: skip


def espelhos(world: World) -> list[dict[str, Any]]:
    return [
        espelho(99000001, "CIVIL. CASO FICTÍCIO. NEGATIVAÇÃO POR DÍVIDA PAGA.\nAplica-se o Tema 9001/STJ."),
        espelho(99000002, "CIVIL. CASO FICTÍCIO. LOCAÇÃO.\nO fiador responde até a entrega das chaves."),
    ]


def temas_csv(rows: Iterable[dict[str, str]]) -> bytes:
    return table(list(rows), tema(0, "", "", "")).encode()


def answer(world: World, call: Call) -> Answer:
    if call.path == SHOW and (dataset := call.params.get("id")) in (TEMAS, *ESPELHOS):
        files = {TEMAS: ["temas.csv", "processos.csv"], _PRIVATE_LAW: [_MONTH]}.get(dataset or "", [])
        resources = [{"url": f"{PORTAL}/dataset/{dataset}/resource/1/download/{name}"} for name in files]
        modified = f"{YEAR}-{'06' if world.revised else '05'}-20T12:00:00"
        return json_answer({"success": True, "result": {"metadata_modified": modified, "resources": resources}})
    if call.path.endswith("/temas.csv"):
        return Answer(temas_csv(world.part(temas)), content_type="application/octet-stream")
    return json_answer(world.part(espelhos)) if call.path.endswith(_MONTH) else NOT_FOUND


PLAYER = Player("stj", answer)
