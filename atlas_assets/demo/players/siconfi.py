"""SICONFI: each town's fiscal reports. The smallest town files by semester."""

from decimal import Decimal
from typing import Any

from atlas_assets.brazil.money import rounded
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import TOWNS, YEAR, Town, World
from atlas_assets.domain import accounts

_PERSONNEL = (
    ("47.10", "49.35", "52.04"),
    ("53.20", "54.90", "56.41"),
    ("41.29", "42.02", "42.77"),
    ("44.50", "45.80"),
)
# Net debt, credit operations, health and education at the year's end, in percent.
_OTHER_SHARES = (
    ("34.80", "3.10", "21.40", "26.15"),
    ("111.60", "15.02", "16.05", "24.31"),
    ("-11.13", "1.25", "24.90", "27.60"),
    ("8.45", "0", "15.00", "25.72"),
)
_DELIVERABLES = {
    "RGF": "Relatório de Gestão Fiscal",
    "RREO": "Relatório Resumido de Execução Orçamentária",
    "DCA": "Balanço Anual (DCA)",
}


def _periodicity(town: Town) -> str:
    return "S" if town.population < 50_000 else "Q"


def cell(
    town: Town, year: int, period: int, annex: str, code: str, column: str, value: Decimal, **changes: Any
) -> dict[str, Any]:
    """One item of a town hall's RGF."""
    return {
        "exercicio": year, "periodo": period, "periodicidade": _periodicity(town),
        "instituicao": f"Prefeitura Municipal de {town.name} - {town.uf}", "cod_ibge": int(town.code), "uf": town.uf,
        "co_poder": "E", "populacao": town.population, "anexo": annex, "esfera": "M", "rotulo": "Padrão",
        "coluna": column, "cod_conta": code, "conta": code, "valor": value, **changes,
    }  # fmt: skip


def personnel(
    town: Town, year: int, period: int, spending: Decimal, revenue: Decimal, **changes: Any
) -> list[dict[str, Any]]:
    cells = (
        (accounts.PERSONNEL_ADJUSTED_RCL, "Valor", revenue),
        (accounts.PERSONNEL, "Valor", spending),
        (accounts.PERSONNEL, "% sobre a RCL Ajustada", rounded(spending * 100 / revenue)),
    )
    return [cell(town, year, period, accounts.PERSONNEL_ANNEX, *values, **changes) for values in cells]


def debt(town: Town, year: int, period: int, net: Decimal, revenue: Decimal, **changes: Any) -> list[dict[str, Any]]:
    semestral = changes.get("periodicidade", _periodicity(town)) == "S"
    column = f"Até o {period}º {'Semestre' if semestral else 'Quadrimestre'}"
    cells = (
        (accounts.DEBT_ADJUSTED_RCL if year >= accounts.DEBT_ADJUSTED_SINCE else accounts.DEBT_RCL, revenue),
        (accounts.NET_DEBT, net),
        (accounts.NET_DEBT_SHARE, rounded(net * 100 / revenue)),
    )
    return [cell(town, year, period, accounts.DEBT_ANNEX, code, column, value, **changes) for code, value in cells]


def credit(town: Town, year: int, period: int, amount: Decimal, revenue: Decimal) -> list[dict[str, Any]]:
    """As in SICONFI, a zero is left out."""
    cells = (
        (accounts.DEBT_ADJUSTED_RCL, "VALOR", revenue),
        (accounts.CREDIT, "VALOR", amount),
        (accounts.CREDIT, "% SOBRE A RCL AJUSTADA", rounded(amount * 100 / revenue)),
    )
    return [cell(town, year, period, accounts.CREDIT_ANNEX, *values) for values in cells if values[2]]


def rreo_cell(town: Town, year: int, period: int, annex: str, code: str, column: str, value: Decimal) -> dict[str, Any]:
    item = cell(town, year, period, annex, code, column, value, periodicidade="B", demonstrativo="RREO")
    del item["co_poder"]
    return item


def minimums(town: Town, year: int, period: int, health: Decimal, education: Decimal) -> list[dict[str, Any]]:
    shares = ((accounts.HEALTH, health), (accounts.EDUCATION, education))
    return [
        rreo_cell(town, year, period, accounts.SUMMARY_ANNEX, code, accounts.APPLIED_SHARE, share)
        for code, share in shares
    ]


def _budget(town: Town, period: int) -> list[dict[str, Any]]:
    revenue = Decimal(town.population * 950 * period)
    cells = (
        (accounts.REVENUE, "Até o Bimestre (c)", revenue),
        (accounts.EXPENSE, "DESPESAS EMPENHADAS ATÉ O BIMESTRE (f)", revenue * 98 / 100),
        (accounts.EXPENSE, "DESPESAS LIQUIDADAS ATÉ O BIMESTRE (h)", revenue * 94 / 100),
        (accounts.EXPENSE, "DESPESAS PAGAS ATÉ O BIMESTRE (j)", revenue * 91 / 100),
    )
    return [rreo_cell(town, YEAR, period, accounts.BUDGET_ANNEX, *values) for values in cells]


def _annual_accounts(town: Town) -> dict[str, Any]:
    revenue = Decimal(town.population * 6300)
    item = cell(town, YEAR, 1, "DCA-Anexo I-C", accounts.REVENUE, "Receitas Brutas Realizadas", revenue)
    return {name: value for name, value in item.items() if name not in ("periodo", "periodicidade", "co_poder")}


def reports(world: World) -> list[dict[str, Any]]:
    """The last town has not filed its annual accounts."""
    items = [_annual_accounts(town) for town in TOWNS[:-1]]
    for town, shares, others in zip(TOWNS, _PERSONNEL, _OTHER_SHARES, strict=True):
        owed, borrowed, health, education = map(Decimal, others)
        for period, share in enumerate(shares, 1):
            revenue = Decimal(town.population * (5200 + 60 * period))
            items += personnel(town, YEAR, period, revenue * Decimal(share) / 100, revenue)
            items += debt(town, YEAR, period, revenue * owed / 100, revenue)
            items += credit(town, YEAR, period, rounded(revenue * borrowed * period / len(shares) / 100), revenue)
        for period in range(1, 7):
            items += _budget(town, period)
        items += minimums(town, YEAR, 6, health, education)
    return items


def _report(item: dict[str, Any]) -> str:
    return str(item["anexo"]).partition("-")[0]


def delivery(item: dict[str, Any], **changes: Any) -> dict[str, Any]:
    """The extrato's row for the report that `item` belongs to, filed on time."""
    periodicity, period = item.get("periodicidade", "A"), item.get("periodo", 1)
    month = period * {"B": 2, "Q": 4, "S": 6, "A": 15}[periodicity]
    return {
        **{name: item[name] for name in ("exercicio", "cod_ibge", "populacao", "instituicao")},
        "periodo": period, "periodicidade": periodicity,
        "entregavel": _DELIVERABLES[_report(item)] + (" Simplificado" if periodicity == "S" else ""),
        "status_relatorio": "HO", "forma_envio": "P", "tipo_relatorio": "S" if periodicity == "S" else "P",
        "data_status": f"{item['exercicio'] + month // 12}-{month % 12 + 1:02}-27T14:00:00Z", **changes,
    }  # fmt: skip


def deliveries(world: World) -> list[dict[str, Any]]:
    """The second town filed one RREO late."""
    rows = {
        (item["cod_ibge"], item["exercicio"], _report(item), item.get("periodo"), item["instituicao"]): delivery(item)
        for item in world.part(reports)
    }
    for (code, year, report, period, _), row in rows.items():
        if (str(code), report, period) == (TOWNS[1].code, "RREO", 3):
            row["data_status"] = f"{year}-08-11T14:00:00Z"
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
    if call.path in ("/rgf", "/rreo", "/dca"):
        simplified = call.params.get("co_tipo_demonstrativo", "").endswith("Simplificado")
        items = [item for item in _matching(world.part(reports), call) if _report(item) == call.path[1:].upper()]
        return page([item for item in items if (item.get("periodicidade") == "S") == simplified], call)
    return NOT_FOUND


PLAYER = Player("siconfi", answer)
