"""CEIS and CNEP, the CGU's sanction registers. Only the latest daily file is served: there is no archive."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from atlas_assets.brazil.dates import today
from atlas_assets.brazil.money import parse_amount
from atlas_assets.brazil.names import fold
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import Blocked, FetchFailed, Reply
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, read_sheet
from atlas_assets.metadata.model import Grain
from atlas_assets.sources.cells import document_number, respell_dates, whole
from atlas_assets.sources.model import Kind, Parsed, Record, Signal, Source
from atlas_assets.sources.parsing import each_row, hide_person
from atlas_assets.sources.rebuilt_files import is_zip

CODE, DOCUMENT, FINE = "CÓDIGO DA SANÇÃO", "CPF OU CNPJ DO SANCIONADO", "VALOR DA MULTA"
SCOPE = "ABRAGÊNCIA DA SANÇÃO"  # the publisher's own spelling
COLUMNS = (
    "CADASTRO", CODE, "TIPO DE PESSOA", DOCUMENT, "NOME DO SANCIONADO",
    "NOME INFORMADO PELO ÓRGÃO SANCIONADOR", "RAZÃO SOCIAL - CADASTRO RECEITA",
    "NOME FANTASIA - CADASTRO RECEITA", "NÚMERO DO PROCESSO", "CATEGORIA DA SANÇÃO", "DATA INÍCIO SANÇÃO",
    "DATA FINAL SANÇÃO", "DATA PUBLICAÇÃO", "PUBLICAÇÃO", "DETALHAMENTO DO MEIO DE PUBLICAÇÃO",
    "DATA DO TRÂNSITO EM JULGADO", SCOPE, "ÓRGÃO SANCIONADOR", "UF ÓRGÃO SANCIONADOR",
    "ESFERA ÓRGÃO SANCIONADOR", "FUNDAMENTAÇÃO LEGAL", "DATA ORIGEM INFORMAÇÃO", "ORIGEM INFORMAÇÕES",
    "OBSERVAÇÕES",
)  # fmt: skip
_DATES = [name for name in COLUMNS if name.startswith("DATA ")]
_ALIASES = {"ABRAGÊNCIA DEFINIDA EM DECISÃO JUDICIAL": SCOPE, "ABRANGÊNCIA DA SANÇÃO": SCOPE}
_SCOPES = (
    "Sem Informação", "No órgão sancionador", "Em todos os Poderes da Esfera do órgão sancionador",
    "Na Esfera e no Poder do órgão sancionador", "Todas as Esferas em todos os Poderes", "Em outro órgão",
)  # fmt: skip
SANCTION = Kind(
    "sancao",
    "One sanction on one company or person",
    frozenset([*COLUMNS, FINE]),
    codes={(SCOPE,): frozenset(_SCOPES), ("TIPO DE PESSOA",): frozenset("JF")},
    whole=True,
)
_DAYS_BACK = 7


def _sanction(register: str, cells: dict[str, Any], locator: str) -> Record:
    if (written := cells.get("CADASTRO", "").upper()) != register:
        raise ValueError(f"CADASTRO is {written!r}, not {register}")
    if not (code := whole(cells.get(CODE, ""))).isdecimal():
        raise ValueError(f"{CODE} is {code!r}, not a number")
    cells[CODE] = str(int(code))
    for name in ("CADASTRO", "TIPO DE PESSOA", "UF ÓRGÃO SANCIONADOR", "ESFERA ÓRGÃO SANCIONADOR"):
        if name in cells:
            cells[name] = cells[name].upper()
    for name in _DATES:
        if fold(cells.get(name, "")) == "sem informacao":
            del cells[name]
    respell_dates(cells, _DATES, locator)
    if FINE in cells:
        cells[FINE] = parse_amount(cells[FINE], ",")
        if abs(cells[FINE]) >= 10**19:
            raise ValueError(f"{FINE} is out of range")
    if bases := cells.get("FUNDAMENTAÇÃO LEGAL"):  # sibling rows list the same ones in different orders
        cells["FUNDAMENTAÇÃO LEGAL"] = ";;".join(sorted(map(str.strip, bases.split(";;"))))
    if "*" not in cells.get(DOCUMENT, "*"):  # a row with no type is never padded into a CNPJ
        cells[DOCUMENT] = document_number(DOCUMENT, cells[DOCUMENT], cells.get("TIPO DE PESSOA") == "J")
    person = hide_person(cells, DOCUMENT, cells.get("TIPO DE PESSOA") == "F")
    return Record(SANCTION, cells[CODE], cells, locator, person=person)


def _parse(register: str, document: Document) -> Iterator[Parsed]:
    wanted = f"import the daily {register} ZIP or its CSV"
    if document.is_json:
        layouts = {
            b"skSancao": "the website's table listing",
            b"dataInicioSancao": "a reply of the keyed API",
        }
        layout = next((name for mark, name in layouts.items() if mark in document.head), "JSON")
        raise BadFile(f"it is {layout}, not the register's file: {wanted}")
    try:
        sheet = read_sheet(document, COLUMNS, [FINE], _ALIASES)
    except NoHeader as error:
        if "tipo sancao" in map(fold, error.header):
            raise BadFile(
                f"it has the old {len(error.header)}-column layout of 2018, with no {CODE}: {wanted}"
            ) from None
        raise BadFile(f"unknown layout for {register}: {error}") from None
    return each_row(sheet, partial(_sanction, register))


def _listed_day(page: Reply) -> date:
    """The one available date is in the page's script. Its visible "Última atualização" is stale."""
    found = re.findall(rb'"ano"\s*:\s*"(\d{4})"\s*,\s*"mes"\s*:\s*"(\d\d?)"\s*,\s*"dia"\s*:\s*"(\d\d?)"', page.body)
    if not found:
        raise Blocked(f"{page.url}: blocked (the page lists no file)", page)
    return max(date(*map(int, parts)) for parts in found)


def _download(step: Step) -> None:
    slug = step.collection.source
    try:
        newest = _listed_day(step.get(f"/download-de-dados/{slug}", records=False, expect="html"))
        path = f"/download-de-dados/{slug}/{{day}}"
    except FetchFailed:  # the files also have an address of their own, on the CGU's download host
        newest = today()
        path = f"https://dadosabertos-download.cgu.gov.br/PortalDaTransparencia/saida/{slug}/{{day}}_{slug.upper()}.zip"
    for back in range(_DAYS_BACK):
        day = datetime(newest.year, newest.month, newest.day) - timedelta(back)
        reply = step.get(path.format(day=f"{day:%Y%m%d}"), dated=day, expect="bytes", allow=(403, 404), check=is_zip)
        if reply.status == 200:
            step.count, step.observed_at = 1, day
            return
    raise Blocked(f"blocked: no file for the {_DAYS_BACK} days up to {newest}; download it and use `atlas import`")


def _collect(collection: Collection) -> None:
    collection.step("arquivo do dia", _download, Cover(SANCTION.name, EVERYTHING, EVERYTHING), resumable=False)


def _poll(client: Client, watch: Request) -> Iterator[Signal]:
    page = client.fetch(f"/download-de-dados/{client.source}", expect="html")
    yield Signal("arquivo", str(_listed_day(page)), Request())


def _register(slug: str, name: str) -> Source:
    return Source(
        slug=slug,
        name=f"{slug.upper()}: {name}",
        publisher="Controladoria-Geral da União",
        homepage=f"https://portaldatransparencia.gov.br/download-de-dados/{slug}",
        base_url="https://portaldatransparencia.gov.br",
        kinds=(SANCTION,),
        parse=partial(_parse, slug.upper()),
        collect=_collect,
        poll=_poll,
        windows="day",
        grain=Grain.NONE,
        first_day=date(2026, 1, 1),
        stale_after=timedelta(days=4),
        interval=1.5,
        personal_data=True,
        crawls=False,
    )


CEIS = _register("ceis", "Cadastro de Empresas Inidôneas e Suspensas")
CNEP = _register("cnep", "Cadastro Nacional de Empresas Punidas")
