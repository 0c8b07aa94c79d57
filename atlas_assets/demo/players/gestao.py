"""The API that ObrasGov and TransfereGov share: equality filters, and a page envelope."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from atlas_assets.demo.server import NOT_FOUND, Answer, Call, json_answer
from atlas_assets.demo.world import YEAR, World

Tables = Mapping[str, list[dict[str, Any]]]


def load_day(world: World) -> list[date]:
    """In a list, so that a test can move it."""
    return [date(YEAR, 12, 31)]


def answer_from(tables: Tables, world: World, call: Call) -> Answer:
    """As the real one does, it ignores a parameter that is not one of the table's fields."""
    if call.path.endswith("/data-atualizacao"):
        return json_answer({"data_ultima_atualizacao": f"{world.part(load_day)[0]}T00:00:00"})
    if call.path not in tables:
        return NOT_FOUND
    number, size = int(call.params.get("pagina", 1)), int(call.params.get("tamanho_da_pagina", 50))
    if size > 200:
        return json_answer({"detail": "tamanho_da_pagina"}, 422)
    rows = [row for row in tables[call.path] if all(str(row.get(k, v)) == v for k, v in call.params.items())]
    shown = rows[(number - 1) * size : number * size]
    counts = {"total_pages": -(-len(rows) // size), "total_items": len(rows), "page_size": len(shown)}
    return json_answer({"data": shown, "page_number": number, **counts})
