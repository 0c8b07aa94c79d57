"""The TCU: a few decisions, in the API and in their yearly file, and one barred bidder."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from atlas_assets.brazil import cnpj
from atlas_assets.demo.downloads import delimited
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import TOWNS, YEAR, Company, World, fictional_cnpj
from atlas_assets.sources.tcu.collector import FILES, RECENT

BARRED_COMPANY = Company(fictional_cnpj("DEMOT001"), "Terraplenagem Quixabeira Fictícia Ltda")
_FILES = FILES[FILES.index("/dados-abertos/") :]


def decision(number: int, session: date, summary: str | None = None) -> dict[str, Any]:
    return {
        "key": f"ACORDAO-FICTICIO-{number}", "tipo": "ACÓRDÃO", "anoAcordao": str(session.year),
        "titulo": f"ACÓRDÃO FICTÍCIO {number}/{session.year} - PLENÁRIO", "numeroAcordao": str(number),
        "colegiado": "Plenário", "dataSessao": f"{session:%d/%m/%Y}", "relator": "RELATORA FICTÍCIA",
        "situacao": "OFICIALIZADO", "sumario": summary,
    }  # fmt: skip


def decisions(world: World) -> list[dict[str, Any]]:
    """Newest first."""
    return [
        decision(9903, date(YEAR, 12, 3)),
        decision(9902, date(YEAR, 11, 12), f"CONVÊNIO COM O MUNICÍPIO DE {TOWNS[1].name.upper()}. ARQUIVAMENTO."),
        decision(9901, date(YEAR, 2, 5), f"REPRESENTAÇÃO. {BARRED_COMPANY.name.upper()}. INIDONEIDADE."),
    ]


def barred_bidder(case: int, who: Company, start: date, end: date) -> dict[str, Any]:
    return {
        "nome": who.name, "tipoRegistro": "CNPJ", "numeroRegistro": cnpj.punctuated(who.cnpj),
        "numeroProcessoFormatado": f"999.{case:03}/{YEAR - 1}-0", "numeroAcordaoFormatado": f"9901/{YEAR}-PL",
        "dataTransitoEmJulgado": f"{start:%d/%m/%Y}", "dataFinalSancao": f"{end:%d/%m/%Y}",
    }  # fmt: skip


def barred(world: World) -> list[dict[str, Any]]:
    return [barred_bidder(1, BARRED_COMPANY, date(YEAR, 4, 1), date(YEAR + 3, 4, 1))]


def piped(rows: Sequence[Sequence[Any]]) -> bytes:
    return delimited(rows, "|", quoted=True).encode()


def yearly_csv(items: Sequence[dict[str, Any]]) -> bytes:
    header = "KEY TIPO TITULO NUMACORDAO ANOACORDAO COLEGIADO DATASESSAO SUMARIO PROC ACORDAO".split()  # noqa: SIM905
    fields = ("key", "tipo", "titulo", "numeroAcordao", "anoAcordao", "colegiado", "dataSessao", "sumario")
    text = '<p>VISTOS e relatados estes autos "fictícios",\nACORDAM os Ministros.</p>'
    return piped([header, *([*(item[name] for name in fields), f"999.001/{YEAR - 1}-0", text] for item in items)])


def answer(world: World, call: Call) -> Answer:
    if call.path == RECENT:
        start = int(call.params["inicio"])
        return json_answer(world.part(decisions)[start : start + int(call.params["quantidade"])])
    if call.path.endswith("/responsaveis-inidoneos-com-paginacao") and call.method == "POST":
        rows, number, size = world.part(barred), int(call.params["paginaAtual"]), int(call.params["tamanhoPagina"])
        counts = {"totalPaginas": -(-len(rows) // size), "totalElementos": len(rows), "paginaAtual": number}
        return json_answer({**counts, "elementos": rows[(number - 1) * size : number * size]})
    name = f"/acordao-completo/acordao-completo-{YEAR}.csv"
    yearly = yearly_csv([item for item in world.part(decisions) if item["anoAcordao"] == str(YEAR)])
    index = [
        [f"31/12/{YEAR}"],
        ["BASE", "ANO", "TAMANHO", "ARQUIVO"],
        ["Acórdãos", str(YEAR), f"{len(yearly)} B", FILES + name],
    ]
    files = {f"{_FILES}/jurisprudencia-arquivos.csv": piped(index), _FILES + name: yearly}
    return Answer(files[call.path], content_type="text/csv") if call.path in files else NOT_FOUND


PLAYER = Player("tcu", answer)
