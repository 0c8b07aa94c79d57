"""IBGE: the towns, their population and their GDP."""

import re
from typing import Any

from atlas_assets.brazil.ibge import STATES
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import TOWNS, YEAR, Town, World

# Table: variable, its name, its unit, and each period's value for one inhabitant.
_TABLES = {
    "6579": ("9324", "População residente estimada", "Pessoas", {YEAR - 1: 0.993, YEAR: 1.0}),
    "4714": ("93", "População residente", "Pessoas", {2022: 0.96}),
    "5938": ("37", "Produto Interno Bruto a preços correntes", "Mil Reais", {2022: 41.2, 2023: 44.7}),
}


def _state(code: str) -> dict[str, Any]:
    return {"id": int(code), "sigla": STATES[code][0], "nome": STATES[code][1]}


def _municipality(town: Town) -> dict[str, Any]:
    region = {"id": int(town.code[:2]) * 100 + 99, "nome": "Região Fictícia", "UF": _state(town.code[:2])}
    nearby = {
        "id": int(town.code[:2]) * 10_000 + 99,
        "nome": "Região Fictícia",
        "regiao-intermediaria": region,
    }
    return {"id": int(town.code), "nome": town.name, "microrregiao": None, "regiao-imediata": nearby}


def answer(world: World, call: Call) -> Answer:
    if call.path == "/api/v1/localidades/municipios":
        return json_answer([_municipality(town) for town in TOWNS])
    if call.path == "/api/v1/localidades/estados":
        return json_answer([_state(code) for code in sorted({town.code[:2] for town in TOWNS})])
    if not (match := re.fullmatch(r"/api/v3/agregados/(\d+)/periodos(?:/(\d+)/variaveis/\d+)?", call.path)):
        return NOT_FOUND
    variable, name, unit, periods = _TABLES[match[1]]
    if not match[2]:
        return json_answer([{"id": str(p), "literals": [str(p)], "modificacao": f"28/08/{p}"} for p in periods])
    asked = call.params["localidades"]
    series = [
        {
            "localidade": {
                "id": town.code,
                "nivel": {"id": "N6", "nome": "Município"},
                "nome": f"{town.name} ({town.uf})",
            },
            "serie": {match[2]: str(round(town.population * periods[int(match[2])]))},
        }
        for town in TOWNS
        if asked == "N6[all]" or town.code in asked
    ]
    results = [{"classificacoes": [], "series": series}]
    return json_answer([{"id": variable, "variavel": name, "unidade": unit, "resultados": results}])


PLAYER = Player("ibge", answer)
