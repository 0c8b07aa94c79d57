"""Any released table, filtered, a page at a time."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from atlas_assets.brazil import cnpj
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.metadata.model import Column, Table
from atlas_assets.publish.tables import all_tables
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.index.slices import Slice, slice_for
from atlas_assets.serve.queries.search import NO_PEOPLE, names_a_person

MAX_PAGE = 1000
_OPERATORS = {"": "=", "de": ">=", "ate": "<="}
# A cast alone would read `01/02/25` with the year first, and round `1.500` to 2.
_SHAPES = {"DATE": r"\d{4}-.+", "TIMESTAMP": r"\d{4}-.+", "INTEGER": r"-?\d+", "BIGINT": r"-?\d+"}
_EXAMPLES = "datas como 2025-12-31, e números como 1500 ou 1500.25"


class Cursor(NamedTuple):
    """The last value of the leading sort column, and how many rows with that value were already given."""

    release: int
    value: str | None
    seen: int

    def __str__(self) -> str:
        return base64.urlsafe_b64encode(msgspec.json.encode(tuple(self))).decode().rstrip("=")

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        try:
            cursor = msgspec.json.decode(base64.urlsafe_b64decode(text + "=="), type=cls)
            if 0 <= cursor.seen < 2**31 and 0 < cursor.release < 2**31:
                return cursor
        except (ValueError, msgspec.DecodeError):
            pass
        raise UsageError("O cursor não é válido. Use o valor de `proximo` da página anterior.")


def table_named(name: str) -> Table:
    if not (table := all_tables().get(name) or all_tables().get(f"atlas_{name}")):
        raise NotFound("Não há tabela com este nome. O dicionário de dados lista as tabelas.")
    return table


def _as_stored(name: str, value: str) -> str:
    if name.endswith("_raiz"):
        return (cnpj.parse(value) or "")[:8] or cnpj.bare(value)
    return (cnpj.parse(value) or value) if name.endswith(("documento", "cnpj")) else value


@dataclass(frozen=True)
class Selection:
    """`filters` maps `column`, `column.de` or `column.ate` to a value. `order` is a column, after `-` to descend."""

    table: Table
    filters: Mapping[str, str] = field(default_factory=dict)
    order: str = ""

    def _column(self, name: str) -> Column:
        column = next((c for c in self.table.columns if c.name == name and not c.type.endswith("]")), None)
        if column is None:
            raise UsageError(f"{self.table.name} não tem coluna {name[:40]!r} pela qual filtrar ou ordenar.")
        if column.sensitive:
            raise UsageError(NO_PEOPLE)
        return column

    def where(self, edition: Edition) -> tuple[str, list[Any]]:
        conditions, values = ["true"], []
        for key, value in self.filters.items():
            name, _, operator = key.partition(".")
            column = self._column(name)
            if operator not in _OPERATORS or (operator and column.type == "VARCHAR"):
                raise UsageError(f"Filtro inválido em {name}: `.de` e `.ate` valem para números e datas.")
            if column.type == "VARCHAR" and not column.digest and names_a_person(value):
                raise UsageError(NO_PEOPLE)
            if column.type != "VARCHAR" and (
                not re.fullmatch(_SHAPES.get(column.type, ".+"), value)
                or edition.rows(f"SELECT 1 WHERE TRY_CAST(? AS {column.type}) IS NULL", [value])
            ):
                raise UsageError(f"O filtro de {name} pede um valor do tipo {column.type}. Escreva {_EXAMPLES}.")
            conditions.append(f'"{name}" {_OPERATORS[operator]} ?::{column.type}')
            values.append(_as_stored(name, value))
        return " AND ".join(conditions), values

    @property
    def slices(self) -> list[Slice]:
        return slice_for(self.table.name, {name: _as_stored(name, value) for name, value in self.filters.items()})

    @property
    def leader(self) -> Column:
        if self.order:
            return self._column(self.order.removeprefix("-"))
        name = next(iter(self.table.key), "evidence_uid")
        return next((c for c in self.table.columns if c.name == name), self.table.columns[0])

    @property
    def descends(self) -> bool:
        return self.order.startswith("-")

    @property
    def leading(self) -> str:
        return f'"{self.leader.name}" {"DESC" if self.descends else "ASC"} NULLS LAST'

    @property
    def ordering(self) -> str:
        """Total, so that pages neither overlap nor skip."""
        return ", ".join([self.leading, *(f'"{name}"' for name in self.table.key or self.table.names)])


def page(edition: Edition, selection: Selection, limit: int, cursor: Cursor | None = None) -> Row:
    where, values = selection.where(edition)
    leader = selection.leader
    if cursor:
        sign = "<=" if selection.descends else ">="
        where += f' AND ("{leader.name}" {sign} TRY_CAST(? AS {leader.type}) OR "{leader.name}" IS NULL)'
        values.append(cursor.value)
    skipped = cursor.seen if cursor else 0
    if not selection.slices:  # one column tells where the page ends, so the others are read for few rows
        last = f"""SELECT "{leader.name}"::VARCHAR AS fim FROM {selection.table.name} WHERE {where}
            ORDER BY {selection.leading} LIMIT 1 OFFSET {skipped + limit}"""
        for end in filter(None, (row["fim"] for row in edition.rows(last, values))):
            where += f' AND "{leader.name}" {">=" if selection.descends else "<="} ?::{leader.type}'
            values.append(end)
    rows = edition.rows(
        f"""SELECT *, "{leader.name}"::VARCHAR AS _posicao FROM {selection.table.name} WHERE {where}
        ORDER BY {selection.ordering} LIMIT {limit + 1} OFFSET {skipped}""",
        values,
        *selection.slices,
    )
    places = [row.pop("_posicao") for row in rows][:limit]
    following = None
    if len(rows) > limit:
        earlier = cursor.seen if cursor and cursor.value == places[-1] else 0
        following = str(Cursor(edition.release.number, places[-1], earlier + places.count(places[-1])))
    return {**edition.stamp, "tabela": selection.table.name, "linhas": rows[:limit], "proximo": following}


def count(edition: Edition, selection: Selection) -> int:
    where, values = selection.where(edition)
    sql = f"SELECT count(*) AS n FROM {selection.table.name} WHERE {where}"
    return int(edition.rows(sql, values, *selection.slices)[0]["n"])


def batches(edition: Edition, selection: Selection) -> Iterator[list[tuple[Any, ...]]]:
    """The column names, then every row. Unless asked to, it does not sort, and so needs little memory."""
    where, values = selection.where(edition)
    order = f" ORDER BY {selection.ordering}" if selection.order else ""
    with edition.query(f"FROM {selection.table.name} WHERE {where}{order}", values, *selection.slices) as cursor:
        yield [tuple(column[0] for column in cursor.description)]
        yield from iter(lambda: cursor.fetchmany(2000), [])


def row_counts(edition: Edition) -> dict[str, int]:
    sql = " UNION ALL ".join(f"SELECT '{name}' AS nome, count(*) AS n FROM {name}" for name in all_tables())
    return edition.once("row counts", lambda: {row["nome"]: row["n"] for row in edition.rows(sql)})


def dictionary(edition: Edition) -> list[Row]:
    return [
        {
            "tabela": table.name,
            "descricao": table.description,
            "linhas": row_counts(edition)[table.name],
            "chave": table.key,
            "colunas": [
                {"nome": c.name, "tipo": c.type, "descricao": c.description, "unidade": c.unit, "origem": c.origin,
                 "obrigatoria": c.required, "valores": c.values}
                for c in table.columns
            ],
        }
        for table in all_tables().values()
    ]  # fmt: skip
