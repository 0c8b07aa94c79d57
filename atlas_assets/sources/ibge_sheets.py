"""IBGE's figures in tables: the yearly workbook of population estimates, and a CSV of state GDP."""

import re
from collections.abc import Iterator
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.money import decimal_mark, parse_amount
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, Sheet, read_sheet
from atlas_assets.sources.cells import whole

_UF, _TOWN, _POPULATION, _STATE = "COD. UF", "COD. MUNIC", "POPULAÇÃO ESTIMADA", "BRASIL E UNIDADES DA FEDERAÇÃO"
_GDP = "pib_nominal_mil"
_ESTIMATE = {"variavel": "9324", "variavel-nome": "População residente estimada", "unidade": "Pessoas"}
_PRODUCT = {"variavel": "37", "variavel-nome": "Produto Interno Bruto a preços correntes", "unidade": "Mil Reais"}
_CODES = {fold(name): code for code, (_, name) in ibge.STATES.items()} | {"brasil": ibge.UNION}
Item = tuple[dict[str, Any], str]


def _item(variable: dict[str, str], year: str, code: str, value: str, locator: str) -> Item:
    """In the shape that an API reply gives, so that both make the same record."""
    if not ibge.is_ente(code):
        raise BadFile(f"{locator}: {code!r} is not a state or a municipality")
    level = {1: "N1", 2: "N3", 7: "N6"}[len(code)]
    return {
        **variable,
        "periodo": year,
        "nivel": level,
        "localidade": code,
        "categorias": None,
        "valor": value,
    }, locator


def _year(sheet: Sheet) -> str:
    if not (found := re.search(r"julho de (\d{4})", fold(" ".join(sheet.titles)))):
        raise BadFile("its title does not give the year of the estimates")
    return found[1]


def _people(text: str) -> str:
    """A figure set by a court is typed as text, with a footnote: `12.345(1)`."""
    return whole(re.sub(r"\s*\(.*\)$", "", text))


def _is_total(cells: dict[str, str]) -> bool:
    return any(fold(text) in ("total", "total geral") for text in cells.values())


def _estimates(document: Document, towns: Sheet) -> Iterator[Item]:
    year = _year(towns)
    for line, cells, _ in towns.rows:
        if (_TOWN in cells or _POPULATION in cells) and not _is_total(cells):  # the notes below the table have neither
            code = whole(cells.get(_UF, "")) + whole(cells.get(_TOWN, "")).zfill(5)
            yield _item(_ESTIMATE, year, code, _people(cells.get(_POPULATION, "")), f"municípios, line {line}")
    try:
        states = read_sheet(document, [_STATE, _POPULATION])
    except NoHeader:
        return
    for line, cells, _ in states.rows:
        if state := _CODES.get(fold(cells.get(_STATE, "").partition("(")[0])):  # regions are no governments
            yield _item(_ESTIMATE, year, state, _people(cells.get(_POPULATION, "")), f"UFs, line {line}")


def _gdp(sheet: Sheet) -> Iterator[Item]:
    rows = [row for row in sheet.rows if not _is_total(row.cells)]
    mark = decimal_mark(row.cells.get(_GDP, "") for row in rows)
    for line, cells, problem in rows:
        try:
            if problem:
                raise ValueError(problem)
            value = format(parse_amount(cells.get(_GDP, ""), mark).normalize(), "f")
        except ValueError as error:
            raise BadFile(f"line {line}: {error}") from error
        uf = cells.get("uf", "").upper()
        yield _item(_PRODUCT, whole(cells.get("year", "")), ibge.STATE_CODES.get(uf, uf), value, f"line {line}")


def sheet_values(document: Document) -> Iterator[Item]:
    try:
        return _estimates(document, read_sheet(document, [_UF, _TOWN, _POPULATION]))
    except NoHeader:
        try:
            return _gdp(read_sheet(document, ["uf", "year", _GDP], aliases={"ano": "year"}))
        except NoHeader:
            raise BadFile(
                f"it is not JSON, IBGE's workbook of population estimates, or a CSV of uf, year and {_GDP}"
            ) from None
