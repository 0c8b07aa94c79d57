"""The metadata catalog, in Base dos Dados's model. It is read off the declarations, so it cannot drift from them."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.lake import dates, publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.operations import sheets as stored_sheets
from atlas_assets.lake.schema.publishing import updates
from atlas_assets.metadata import sheets
from atlas_assets.metadata.model import UNDATED, Column, Table
from atlas_assets.metadata.rules import METADATA_RULES, TableFacts, is_automated
from atlas_assets.metadata.sheets import LEVEL, Cells
from atlas_assets.publish.status import LiveTable, from_catalog
from atlas_assets.publish.tables import all_tables

DATASET = "atlas"  # a table that is known only from its sheet is named `<dataset>.<table>`
# Base dos Dados's directories whose keys Atlas uses too.
_DIRECTORIES = frozenset({
    "br_bd_diretorios_data_tempo.ano:ano", "br_bd_diretorios_data_tempo.mes:mes",
    "br_bd_diretorios_brasil.uf:sigla", "br_bd_diretorios_brasil.uf:sigla_uf", "br_bd_diretorios_brasil.uf:id_uf",
    "br_bd_diretorios_brasil.municipio:id_municipio",
})  # fmt: skip
_Rows = list[tuple[Any, ...]]


def store_sheet(lake: Lake, table: str, columns: Mapping[str, Cells]) -> None:
    """Replaces the table's earlier sheet."""
    with lake.catalog.transaction() as connection:
        connection.execute(stored_sheets.delete().where(stored_sheets.c.tabela == table))
        connection.execute(stored_sheets.insert().values(tabela=table, corpo=msgspec.json.encode(columns).decode()))


def columns_by_table(lake: Lake) -> dict[str, dict[str, Cells]]:
    rows = lake.catalog.read(sa.select(stored_sheets).order_by(stored_sheets.c.tabela))
    imported = {table: msgspec.json.decode(body) for table, body in rows}
    return {name: sheets.described(all_tables().get(name), imported.get(name, {})) for name in all_tables() | imported}


def _split(table: str) -> tuple[str, str]:
    dataset, _, name = table.rpartition(".")
    return dataset or DATASET, name


def unresolved_links(lake: Lake, columns: Mapping[str, Cells]) -> list[str]:
    catalog = columns_by_table(lake)
    known = _DIRECTORIES | {f"{'.'.join(_split(table))}:{name}" for table in catalog for name in catalog[table]}
    links = {name: cells.get("directory_column") for name, cells in columns.items()}
    return [f"{name}: no directory {link} is known here" for name, link in links.items() if link and link not in known]


def _facts(lake: Lake) -> Iterator[tuple[TableFacts, list[publications.Publication]]]:
    admitted = publications.admitted(lake.catalog)
    polls, updated = dates.last_polls(lake.catalog), dates.last_updates(lake.catalog)
    for name, columns in columns_by_table(lake).items():
        listed = tuple(Column(column, "", "", level=cells.get(LEVEL)) for column, cells in columns.items())
        table = all_tables().get(name) or Table(name, "", listed, (), tuple({c.level: 0 for c in listed if c.level}))
        stored = [p for p in admitted if p.table == name]
        sources = tuple(sorted({slug for p in stored for slug in p.sources}))
        yield TableFacts(table, updated.get(name), sources, polls, updated), stored


def _tables(lake: Lake) -> _Rows:
    signed = lake.catalog.read(updates.select().where(updates.c.por.is_not(None)).order_by(updates.c.em))
    approvals = {row.dono: (row.por, row.em) for row in signed}
    rows = []
    for facts, stored in _facts(lake):
        table, periods = facts.table, sorted(p.partition for p in stored if p.partition != UNDATED and p.rows)
        broken = [name for name, rule in METADATA_RULES.items() if rule(facts)]
        rows.append((
            *_split(table.name), table.description, "published" if stored else "under_review",
            table.name in all_tables() and is_automated(table, lake.settings), list(facts.raw_sources),
            facts.last_update, *approvals.get(table.name, (None, None)), min(periods, default=None),
            max(periods, default=None), broken,
        ))  # fmt: skip
    return rows


def _datasets(lake: Lake) -> _Rows:
    names = [_split(table) for table in columns_by_table(lake)]
    return [(dataset, [name for of, name in names if of == dataset]) for dataset in dict(names)]


_COLUMN_FIELDS = (*sheets.HEADER, *sheets.TRANSLATIONS, LEVEL)


def _columns(lake: Lake) -> _Rows:
    return [
        (*_split(table), *(cells.get(field) or None for field in _COLUMN_FIELDS))
        for table, columns in columns_by_table(lake).items()
        for cells in columns.values()
    ]


def _levels(lake: Lake) -> _Rows:
    return [
        (*_split(facts.table.name), level, [column.name for column in facts.table.columns if column.level == level])
        for facts, _ in _facts(lake)
        for level in facts.table.levels
    ]


_TABLE = {"dataset": "VARCHAR", "tabela": "VARCHAR"}
TABLES = (
    LiveTable("atlas_metadata_datasets", "One dataset", {"dataset": "VARCHAR", "tabelas": "VARCHAR[]"}, _datasets),
    LiveTable(
        "atlas_metadata_tables",
        "One table, with its raw sources, last update, covered periods and the metadata rules that it breaks",
        {**_TABLE, "descricao": "VARCHAR", "status": "VARCHAR", "automatizada": "BOOLEAN", "fontes": "VARCHAR[]",
         "ultima_atualizacao": "TIMESTAMP", "aprovado_por": "VARCHAR", "aprovado_em": "TIMESTAMP",
         "primeiro_periodo": "VARCHAR", "ultimo_periodo": "VARCHAR", "regras_pendentes": "VARCHAR[]"},
        _tables,
    ),
    LiveTable(
        "atlas_metadata_columns",
        "One column, with the fields of an architecture sheet",
        _TABLE | dict.fromkeys(_COLUMN_FIELDS, "VARCHAR"),
        _columns,
    ),
    LiveTable(
        "atlas_metadata_levels",
        "One observation level of a table, and the columns that identify it",
        {**_TABLE, "nivel": "VARCHAR", "colunas": "VARCHAR[]"},
        _levels,
    ),
    from_catalog("atlas_updates", "One real change of a source, or one load or approval of a table", updates),
)  # fmt: skip
