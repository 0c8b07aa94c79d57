"""CEIS and CNEP: one sanction for each way in which date, kind and reach can combine."""

from collections.abc import Iterable
from datetime import date

from atlas_assets.demo.downloads import table, zipped
from atlas_assets.demo.server import Answer, Call, Player
from atlas_assets.demo.world import COMPANIES, TOWNS, YEAR, Company, Town, World
from atlas_assets.sources.sanctions import CODE, COLUMNS, DOCUMENT, FINE, SCOPE

UNFIT = (
    "Declaração de Inidoneidade com prazo determinado",
    "LEI 14133 - ART. 156, IV - DECLARAÇÃO DE INIDONEIDADE",
)
IMPEDIMENT = (
    "Impedimento/proibição de contratar com prazo determinado",
    "LEI 14133 - ART. 156, III - IMPEDIMENTO",
)
SUSPENSION = ("Suspensão", "LEI 8666 - ART. 87, III - SUSPENSÃO TEMPORÁRIA DE PARTICIPAÇÃO EM LICITAÇÃO")
FINED = ("Multa", "LEI 12846 - ART. 6º, I - MULTA")


def sanction(code: int, who: Company, kind: tuple[str, str], by: Town, start: date, end: date | None) -> dict[str, str]:
    """A row of the daily file, by column."""
    return {
        "CADASTRO": "CNEP" if kind is FINED else "CEIS", CODE: str(code), DOCUMENT: who.cnpj,
        "TIPO DE PESSOA": "J" if len(who.cnpj) == 14 else "F", "NOME DO SANCIONADO": who.name,
        "NÚMERO DO PROCESSO": f"{code}/{start.year}", "CATEGORIA DA SANÇÃO": kind[0], "FUNDAMENTAÇÃO LEGAL": kind[1],
        "DATA INÍCIO SANÇÃO": f"{start:%d/%m/%Y}", "DATA FINAL SANÇÃO": f"{end:%d/%m/%Y}" if end else "",
        SCOPE: "Sem Informação", "ÓRGÃO SANCIONADOR": f"Prefeitura Municipal de {by.name} ({by.uf})",
        "UF ÓRGÃO SANCIONADOR": by.uf, "ESFERA ÓRGÃO SANCIONADOR": "MUNICIPAL", "OBSERVAÇÕES": "Registro fictício",
        **({FINE: "42000,00"} if kind is FINED else {}),
    }  # fmt: skip


def sanctions(world: World) -> list[dict[str, str]]:
    start, end = date(YEAR - 1, 6, 10), date(YEAR + 2, 6, 10)
    return [
        sanction(9000001, COMPANIES[0], UNFIT, TOWNS[2], start, end),
        sanction(9000002, COMPANIES[1], IMPEDIMENT, TOWNS[0], start, end),
        sanction(9000003, COMPANIES[2], SUSPENSION, TOWNS[1], start, date(YEAR + 1, 6, 10)),
        sanction(9000004, COMPANIES[3], IMPEDIMENT, TOWNS[0], date(YEAR - 2, 1, 5), date(YEAR - 1, 1, 5)),
        sanction(9000005, COMPANIES[4], FINED, TOWNS[1], start, None),
    ]


def register_csv(register: str, rows: Iterable[dict[str, str]]) -> bytes:
    columns = [*COLUMNS[:10], *([FINE] if register == "CNEP" else []), *COLUMNS[10:]]
    return table([row for row in rows if row["CADASTRO"] == register], columns, ";", quoted=True).encode("cp1252")


def file_day(world: World) -> list[date]:
    """In a list, so that a test can move it."""
    return [date(YEAR, 5, 29) if world.revised else date(YEAR, 3, 1)]


def answer(world: World, call: Call) -> Answer:
    register, [day] = call.source.upper(), world.part(file_day)
    if call.path == f"/download-de-dados/{call.source}":
        listed = f'{{"ano" : "{day:%Y}", "mes" : "{day:%m}", "dia" : "{day:%d}", "origem" : "{register}"}}'
        return Answer(f"<html><script>arquivos.push({listed});</script></html>".encode(), content_type="text/html")
    name = f"{day:%Y%m%d}_{register}"
    stored = f"/PortalDaTransparencia/saida/{call.source}/{name}.zip"
    if call.path == f"/download-de-dados/{call.source}/{day:%Y%m%d}":
        return Answer(status=302, headers={"Location": f"/{call.source}{stored}"})
    if call.path == stored:
        return zipped({f"{name}.csv": register_csv(register, world.part(sanctions))})
    return Answer(status=403)


PLAYERS = (Player("ceis", answer, revises=True), Player("cnep", answer))
