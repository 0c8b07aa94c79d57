"""IBGE: the list of municipalities and states, population and GDP."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any

import msgspec

from atlas_assets.brazil import ibge
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed, Reply
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.lake.publications import digest_of
from atlas_assets.metadata.model import Grain
from atlas_assets.sources.ibge_sheets import sheet_values
from atlas_assets.sources.model import Kind, Parsed, Record, Signal, Source
from atlas_assets.sources.parsing import attempt, each_item, names

_LEVELS = (
    "municipio",
    "microrregiao",
    "mesorregiao",
    "regiao-imediata",
    "regiao-intermediaria",
    "UF",
    "regiao",
)
_FLAT = frozenset(f"{level}-{part}" for level in _LEVELS for part in ("id", "nome", "sigla"))
MUNICIPALITY = Kind("municipio", "A municipality, in IBGE's flat (`nivelado`) form", _FLAT, whole=True, directory=True)
STATE = Kind("estado", "A state, in the same flat form", _FLAT, whole=True, directory=True)
VALUE = Kind(
    "agregado",
    "One variable's value for one place and period",
    names("variavel variavel-nome unidade periodo nivel localidade categorias valor"),
)
# Table and variable: population estimate, Censo 2022 population, GDP at current prices.
SERIES = {"6579": "9324", "4714": "93", "5938": "37"}
_VALUE = re.compile(r"-?\d{1,15}(\.\d+)?|-|\.\.|\.\.\.|X", re.ASCII)


def _flatten(place: dict[str, Any], level: str) -> dict[str, Any]:
    """IBGE serves one list in two shapes. Both give the same payload."""
    flat: dict[str, Any] = {}
    for name, value in place.items():
        if isinstance(value, dict):
            flat |= _flatten(value, name)
        elif value is not None:
            flat[f"{level}-{name}"] = value
    return flat


def _place(item: Any, locator: str) -> Record:
    if not isinstance(item, dict):
        raise ValueError("not an IBGE locality")
    is_state = "sigla" in item
    level = "UF" if is_state else "municipio"
    flat = item if "municipio-id" in item else _flatten(item, level)
    code = str(flat.get(f"{level}-id"))
    if not (code in ibge.STATES if is_state else ibge.is_municipality(code)) or not flat.get(f"{level}-nome"):
        raise ValueError("not an IBGE municipality or state: it needs its id and nome")
    return Record(STATE if is_state else MUNICIPALITY, code, flat, locator, ente=code)


class _Level(msgspec.Struct):
    id: str


class _Locality(msgspec.Struct):
    id: str
    nivel: _Level


class _Series(msgspec.Struct):
    localidade: _Locality
    serie: dict[str, str | None]


class _Classification(msgspec.Struct):
    id: str
    categoria: dict[str, str]


class _Result(msgspec.Struct):
    classificacoes: list[_Classification]
    series: list[_Series]


class _Variable(msgspec.Struct):
    id: str
    variavel: str
    unidade: str
    resultados: list[_Result]


def _value(data: dict[str, Any], locator: str) -> Record:
    if not _VALUE.fullmatch(data["valor"] or ""):
        raise ValueError(f"{data['valor']!r} is neither a number nor one of IBGE's symbols")
    if not re.fullmatch(r"[12][0-9]{3}", data["periodo"]):
        raise ValueError(f"period {data['periodo']!r} is not a year")
    key = ":".join(filter(None, (data[n] for n in ("variavel", "periodo", "nivel", "localidade", "categorias"))))
    is_ente = data["nivel"] in ("N1", "N3", "N6") and ibge.is_ente(data["localidade"])
    return Record(VALUE, key, data, locator, f"{data['periodo']}-01-01", ente=data["localidade"] if is_ente else None)


def _values(reply: Any) -> Iterator[Parsed]:
    try:
        variables = msgspec.convert(reply, list[_Variable])
    except msgspec.ValidationError as error:
        raise BadFile(f"it is not an agregados reply ({error})") from error
    for v, variable in enumerate(variables):
        for r, result in enumerate(variable.resultados):
            categories = ",".join(sorted(f"{c.id}={code}" for c in result.classificacoes for code in c.categoria))
            for s, series in enumerate(result.series):
                for period, value in series.serie.items():
                    data = {
                        "variavel": variable.id,
                        "variavel-nome": variable.variavel,
                        "unidade": variable.unidade,
                        "periodo": period,
                        "nivel": series.localidade.nivel.id,
                        "localidade": series.localidade.id,
                        "categorias": categories or None,
                        "valor": value,
                    }
                    yield attempt(_value, data, f"/{v}/resultados/{r}/series/{s}/serie/{period}")


def parse(document: Document) -> Iterator[Parsed]:
    if not document.is_json:
        return (attempt(_value, data, locator) for data, locator in sheet_values(document))
    reply = document.json(lines=True)
    items = reply if isinstance(reply, list) else [reply]
    first = items[0] if items and isinstance(items[0], dict) else {}
    if "modificacao" in first or "nivelTerritorial" in first:
        raise BadFile("it is a table's `periodos` or `metadados` reply, which holds no values")
    return _values(items) if "resultados" in first else each_item(items, _place)


def _is_list(reply: Reply) -> None:
    if not (isinstance(reply.json, list) and reply.json and all(isinstance(item, dict) for item in reply.json)):
        raise FetchFailed(f"{reply.url}: the reply is not a list of records", reply)


def _read_list(path: str, step: Step) -> None:
    step.count = step.expected = len(step.get(f"/api/v1/localidades/{path}", check=_is_list).json)


def _wanted(periods: Reply, request: Request) -> dict[str, str]:
    """Each period of the request with its change token, and always the newest one before it."""
    tokens = {str(p.get("id")): str(p.get("modificacao")) for p in periods.json if str(p.get("id")).isdigit()}
    earlier = max((period for period in tokens if int(period) < request.years[0]), default=None)
    earlier = None if "tabelas" in request.options else earlier
    return {period: token for period, token in tokens.items() if int(period) in request.years or period == earlier}


def _localities(request: Request) -> dict[str, list[str]]:
    """Each `localidades` filter, with the entes that it covers."""
    if request.municipios and not request.ufs:
        return {"N3[all]": [], f"N6[{','.join(request.municipios)}]": list(request.municipios)}
    return {"N3[all]": [], "N6[all]": [EVERYTHING]}


def _read_series(table: str, step: Step) -> None:
    collection, variable = step.collection, SERIES[table]
    periods = step.get(f"/api/v3/agregados/{table}/periodos", records=False, check=_is_list)
    step.count = 0
    for period, token in _wanted(periods, collection.request).items():
        for localities, entes in _localities(collection.request).items():
            path = f"/api/v3/agregados/{table}/periodos/{period}/variaveis/{variable}"
            params, context = {"localidades": localities}, {"modificacao": token}
            if not collection.has(path, params, context):
                reply = step.get(path, params, context=context, records=False)
                found = [r.data for r in _values(reply.json) if isinstance(r, Record)]
                asked = (variable, period, localities[:2])
                if any((data["variavel"], data["periodo"], data["nivel"]) != asked for data in found):
                    raise FetchFailed(f"{reply.url}: the reply is not the variable, period and level asked for")
                step.take(reply)
                step.count += len(found)
            year = int(period)
            step.covers += [Cover(VALUE.name, ente, None, date(year, 1, 1), date(year, 12, 31)) for ente in entes]


def collect(collection: Collection) -> None:
    """The option `tabelas` keeps to those tables, and to the years asked for."""
    chosen = collection.request.options.get("tabelas", "").split()
    for path, kind in () if chosen else (("municipios", MUNICIPALITY), ("estados", STATE)):
        collection.step(path, partial(_read_list, path), Cover(kind.name, EVERYTHING, EVERYTHING))
    for table in chosen or SERIES:
        collection.step(f"tabela {table}", partial(_read_series, table))


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    places = client.fetch("/api/v1/localidades/municipios", check=_is_list).json
    periods = [client.fetch(f"/api/v3/agregados/{table}/periodos", check=_is_list) for table in SERIES]
    token = digest_of([sorted(map(digest_of, places)), [_wanted(reply, watch) for reply in periods]])
    yield Signal("tabelas", token, watch)


IBGE = Source(
    slug="ibge",
    name="IBGE: localidades, população e PIB",
    publisher="Instituto Brasileiro de Geografia e Estatística",
    homepage="https://servicodados.ibge.gov.br/api/docs",
    base_url="https://servicodados.ibge.gov.br",
    kinds=(MUNICIPALITY, STATE, VALUE),
    parse=parse,
    collect=collect,
    poll=poll,
    windows="year",
    grain=Grain.YEAR,
    first_day=date(2001, 1, 1),
    stale_after=timedelta(days=400),
    poll_every=timedelta(days=7),
    crawls=False,
)
