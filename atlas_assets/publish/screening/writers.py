"""A receipt as CSV, XLSX or JSON."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time
from typing import Any, NamedTuple

import msgspec

from atlas_assets.files.output import JSON, write_csv
from atlas_assets.publish.screening.receipt import Match, Receipt

_DECIDING = (
    "cadastro", "codigo_sancao", "tipo", "categoria", "alcance", "orgao_sancionador", "inicio", "fim",
    "cnpj_sancionado", "correspondencia", "evidence_uid",
)  # fmt: skip
_COLUMNS = ("item", "cnpj", "nome", "data", "resultado", "motivo", *_DECIDING, "outras_sancoes")
_WIDTHS = {"item": 7, "nome": 36, "motivo": 90, "analise": 90, "tipo": 60, "campo": 22, "valor": 120}


def _rows(receipt: Receipt) -> Iterator[tuple[Any, ...]]:
    """One for each row of the list, with the sanction that decides it."""
    for line in receipt.linhas:
        deciding = [getattr(line.sancoes[0], name) if line.sancoes else None for name in _DECIDING]
        others = " | ".join(match.analise for match in line.sancoes[1:]) or None
        yield line.item, line.cnpj, line.nome, line.data, line.resultado.value, line.motivo, *deciding, others


def _heading(receipt: Receipt) -> dict[str, Any]:
    names = ("recibo", "emitido_em", "municipio", "release", "release_sha256", "cadastros_sha256", "regra_versao")
    return {
        **{name: getattr(receipt, name) for name in names},
        "cadastros": "; ".join(map(str, receipt.cadastros)) or "nenhum",
        "avisos": " ".join(receipt.avisos),
    }


def to_csv(receipt: Receipt) -> bytes:
    """Every row carries the heading, so the file stays one plain table and a row copied out still names it."""
    heading, out = _heading(receipt), io.TextIOWrapper(data := io.BytesIO(), "utf-8-sig", newline="")
    write_csv(out, [*_COLUMNS, *heading], ((*row, *heading.values()) for row in _rows(receipt)))
    out.flush()
    return data.getvalue()


def to_json(receipt: Receipt) -> bytes:
    return JSON.encode({"resumo": receipt.counts, "comando": receipt.command, **msgspec.structs.asdict(receipt)})


def to_xlsx(receipt: Receipt) -> bytes:
    import xlsxwriter

    out = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:  # kept in memory, the longest list's cells take over a gigabyte
        options = {"constant_memory": True, "tmpdir": folder, "default_date_format": "dd/mm/yyyy"}
        with xlsxwriter.Workbook(out, options) as book:
            _fill(book, receipt)
    return out.getvalue()


def _fill(book: Any, receipt: Receipt) -> None:
    book.set_properties({"title": receipt.recibo, "created": datetime.combine(receipt.emitido_em, time())})
    bold = book.add_format({"bold": True})

    def add(title: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        sheet = book.add_worksheet(title)
        sheet.write_row(0, 0, names, bold)
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            sheet.set_column(column, column, _WIDTHS.get(name, 20))
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row):
                if isinstance(value, str):  # `write` would take some texts for formulas or links
                    sheet.write_string(number, column, value)
                elif isinstance(value, date):
                    sheet.write_datetime(number, column, value)
                elif value is not None:
                    sheet.write_number(number, column, value)

    add("Triagem", _COLUMNS, _rows(receipt))
    add(
        "Recibo",
        ("campo", "valor"),
        [*_heading(receipt).items(), *receipt.counts.items(), ("comando", receipt.command)],
    )
    matches = ((line.item, line.cnpj, *msgspec.structs.astuple(s)) for line in receipt.linhas for s in line.sancoes)
    add("Sanções", ("item", "cnpj", *Match.__struct_fields__), matches)


class Format(NamedTuple):
    write: Callable[[Receipt], bytes]
    media_type: str


FORMATS = {
    "csv": Format(to_csv, "text/csv; charset=utf-8"),
    "xlsx": Format(to_xlsx, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "json": Format(to_json, "application/json"),
}
