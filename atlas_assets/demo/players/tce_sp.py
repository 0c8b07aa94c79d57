"""TCE-SP: one town's first two months, in which one commitment is paid beyond what was settled."""

import re
from datetime import date
from decimal import Decimal

from atlas_assets.brazil.dates import MONTHS
from atlas_assets.demo.downloads import table, with_etag, zipped
from atlas_assets.demo.players.tce_rs import Row
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import COMPANIES, TOWNS, YEAR, Company, World
from atlas_assets.sources.parsing import slug

TOWN = TOWNS[2]
_API_NAMES = {
    "ds_orgao": "orgao", "mes_ref_extenso": "mes", "tp_despesa": "evento", "nr_empenho": "nr_empenho",
    "identificador_despesa": "id_fornecedor", "ds_despesa": "nm_fornecedor", "dt_emissao_despesa": "dt_emissao_despesa",
    "vl_despesa": "vl_despesa",
}  # fmt: skip


def _booked(day: date) -> Row:
    return {
        "ano_exercicio": str(day.year), "ds_municipio": TOWN.name,
        "ds_orgao": f"PREFEITURA MUNICIPAL DE {TOWN.name.upper()}", "mes_referencia": str(day.month),
        "mes_ref_extenso": MONTHS[day.month - 1].title(), "ds_fonte_recurso": "01 - TESOURO",
    }  # fmt: skip


def expense(commitment: str, event: str, value: Decimal | int, day: date, who: Company, **cells: str) -> Row:
    """A row of the bulk file, which `numbered` gives its id."""
    return {
        **_booked(day), "tp_despesa": event, "nr_empenho": commitment,
        "identificador_despesa": f"CNPJ - PESSOA JURÍDICA - {who.cnpj}", "ds_despesa": who.name,
        "dt_emissao_despesa": f"{day:%d/%m/%Y}", "vl_despesa": f"{value:.2f}".replace(".", ","),
        "ds_funcao_governo": "ADMINISTRAÇÃO", "historico_despesa": "Despesa fictícia", **cells,
    }  # fmt: skip


def numbered(rows: list[Row]) -> list[Row]:
    return [{"id_despesa_detalhe": str(900_000_000 + place), **row} for place, row in enumerate(rows)]


def api_row(row: Row) -> Row:
    return {theirs: row[ours] for ours, theirs in _API_NAMES.items()}


def bulk_csv(rows: list[Row]) -> bytes:
    return table(rows, separator=";").encode("cp1252")


def files(world: World) -> dict[str, list[Row]]:
    """Each bulk file's rows. A test that deletes `despesas` leaves the API as the only way in."""
    january, february = date(YEAR, 1, 15), date(YEAR, 2, 17)
    events = [expense(f"812-{YEAR - 1}", "Valor Pago", 3_100, january, COMPANIES[0])]
    for number, who in enumerate(COMPANIES[5:9], 1):
        commitment, value = f"{number:06}-{YEAR}", number * 12_000
        events += [
            expense(commitment, "Empenhado", value, january, who),
            expense(commitment, "Valor Liquidado", value, february, who),
            *[expense(commitment, "Valor Pago", value // 2, february, who)] * (3 if number == 4 else 2),
        ]
    revenues = [
        {
            "id_rec_arrec_detalhe": str(90_000_000 + day.month), **_booked(day), "ds_poder": "EXECUTIVO",
            "ds_categoria": "10000000 - Receitas Correntes", "vl_arrecadacao": f"{21_400_000 + day.month * 9_130},45",
        }
        for day in (january, february)
    ]  # fmt: skip
    return {"despesas": numbered(events), "api": events, "receitas": revenues}


def answer(world: World, call: Call) -> Answer:
    rows, town = world.part(files), slug(TOWN.name)
    if call.path == "/api/json/municipios":
        return json_answer([{"municipio": town, "municipio_extenso": TOWN.name}])
    if asked := re.fullmatch(rf"/api/json/despesas/{town}/(\d+)/(\d+)", call.path):
        return json_answer(
            [api_row(r) for r in rows["api"] if (r["ano_exercicio"], r["mes_referencia"]) == asked.groups()]
        )
    asked = re.fullmatch(rf"/sites/default/files/csv/((despesas|receitas)-{town}-{YEAR})\.zip", call.path)
    if asked and asked[2] in rows:
        return with_etag(zipped({f"{asked[1]}.csv": bulk_csv(rows[asked[2]])}))
    return NOT_FOUND


PLAYER = Player("tce-sp", answer)
