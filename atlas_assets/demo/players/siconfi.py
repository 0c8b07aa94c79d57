"""SICONFI: each town's fiscal reports. The smallest town files by semester."""

from decimal import Decimal
from typing import Any

from atlas_assets.brazil.money import rounded
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import TOWNS, YEAR, Town, World

_PERSONNEL = (
    ("47.10", "49.35", "52.04"),
    ("53.20", "54.90", "56.41"),
    ("41.29", "42.02", "42.77"),
    ("44.50", "45.80"),
)


def cell(
    town: Town, year: int, period: int, annex: str, code: str, column: str, value: Decimal, **changes: Any
) -> dict[str, Any]:
    """One item of a town hall's RGF."""
    return {
        "exercicio": year, "periodo": period, "periodicidade": "S" if town.population < 50_000 else "Q",
        "instituicao": f"Prefeitura Municipal de {town.name} - {town.uf}", "cod_ibge": int(town.code), "uf": town.uf,
        "co_poder": "E", "populacao": town.population, "anexo": annex, "esfera": "M", "rotulo": "Padrão",
        "coluna": column, "cod_conta": code, "conta": code, "valor": value, **changes,
    }  # fmt: skip


def personnel(
    town: Town, year: int, period: int, spending: Decimal, revenue: Decimal, **changes: Any
) -> list[dict[str, Any]]:
    cells = (
        ("ReceitaCorrenteLiquidaAjustada", "Valor", revenue),
        ("DespesaComPessoalTotal", "Valor", spending),
        ("DespesaComPessoalTotal", "% sobre a RCL Ajustada", rounded(spending * 100 / revenue)),
    )
    return [cell(town, year, period, "RGF-Anexo 01", *values, **changes) for values in cells]


def reports(world: World) -> list[dict[str, Any]]:
    items = []
    for town, shares in zip(TOWNS, _PERSONNEL, strict=True):
        for period, share in enumerate(shares, 1):
            revenue = Decimal(town.population * (5200 + 60 * period))
            items += personnel(town, YEAR, period, revenue * Decimal(share) / 100, revenue)
    return items


def deliveries(world: World) -> list[dict[str, Any]]:
    rows = {}
    for item in world.part(reports):
        semestral = item["periodicidade"] == "S"
        month = item["periodo"] * (6 if semestral else 4)
        rows[item["cod_ibge"], item["exercicio"], item["periodo"]] = {
            **{name: item[name] for name in ("exercicio", "cod_ibge", "populacao", "instituicao")},
            "periodo": item["periodo"], "periodicidade": item["periodicidade"],
            "entregavel": "Relatório de Gestão Fiscal" + (" Simplificado" if semestral else ""),
            "status_relatorio": "HO", "forma_envio": "P", "tipo_relatorio": "S" if semestral else "P",
            "data_status": f"{item['exercicio'] + month // 12}-{month % 12 + 1:02}-27T14:00:00Z",
        }  # fmt: skip
    return list(rows.values())


def page(items: list[dict[str, Any]], call: Call, limit: int = 5000) -> Answer:
    offset = int(call.params.get("offset", 0))
    shown = items[offset : offset + limit]
    return json_answer(
        {
            "items": shown,
            "hasMore": offset + limit < len(items),
            "limit": limit,
            "offset": offset,
            "count": len(shown),
        }
    )


def _matching(items: list[dict[str, Any]], call: Call) -> list[dict[str, Any]]:
    fields = {
        "id_ente": "cod_ibge", "an_referencia": "exercicio", "an_exercicio": "exercicio", "nr_periodo": "periodo",
        "in_periodicidade": "periodicidade", "co_poder": "co_poder", "no_anexo": "anexo",
    }  # fmt: skip
    asked = {fields[name]: value for name, value in call.params.items() if name in fields}
    return [item for item in items if all(str(item.get(name)) == value for name, value in asked.items())]


def answer(world: World, call: Call) -> Answer:
    if call.path == "/entes":
        entes = [
            {"cod_ibge": int(t.code), "ente": t.name, "capital": "0  ", "regiao": "SU", "uf": t.uf, "esfera": "M",
             "exercicio": YEAR, "populacao": t.population, "cnpj": t.cnpj}
            for t in TOWNS
        ]  # fmt: skip
        return page(entes, call)
    if call.path == "/extrato_entregas":
        return page(_matching(world.part(deliveries), call), call)
    if call.path == "/rgf":
        simplified = call.params["co_tipo_demonstrativo"].endswith("Simplificado")
        return page(
            [i for i in _matching(world.part(reports), call) if (i["periodicidade"] == "S") == simplified],
            call,
        )
    return NOT_FOUND


PLAYER = Player("siconfi", answer)
