"""SQL that reads publications as tables. Rows are never rewritten: a small file retires them by key."""

from collections.abc import Callable, Collection, Iterable, Sequence

from atlas_assets.lake.publications import File, Publication
from atlas_assets.metadata.model import Table

Scan = Callable[[Iterable[File]], str]
_SHOWN = {
    "current": ("atual", ""),
    "absent": ("atual OR ausente_desde IS NOT NULL", ", ausente_desde"),
    "history": ("true", ", atual, ausente_desde"),
}
_STATUS = "true AS atual, NULL::TIMESTAMP AS ausente_desde"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def row_bytes(columns: Iterable[str]) -> str:
    """SQL for what to digest to tell rows apart. DuckDB's own `hash` collides on ids that differ in three digits."""
    return "create_sort_key(row({}), 'ASC NULLS LAST')".format(", ".join(f'"{name}"' for name in columns))


def rows_sql(
    scan: Scan, publications: Sequence[Publication], outdated: Collection[int] = (), past: bool = True
) -> str | None:
    """Stored rows with `atual`, `ausente_desde` and `desatualizada`. None when there are no files.

    Without `past`, some of the rows that are not current may be left out.
    """
    groups: dict[tuple[str, bool], list[Publication]] = {}
    for publication in publications:
        if any(past or not file.past for file in publication.of("rows")):
            groups.setdefault((publication.key, publication.id in outdated), []).append(publication)
    parts = []
    for (key, stale), group in groups.items():
        rows = scan(file for publication in group for file in publication.of("rows") if past or not file.past)
        if retired := [file for publication in group for file in publication.of("retired")]:
            parts.append(
                f"SELECT r.*, x.chave IS NULL AS atual, x.ausente_desde, {stale} AS desatualizada "
                f'FROM {rows} r LEFT JOIN {scan(retired)} x ON x.chave = r."{key}"'
            )
        else:
            parts.append(f"SELECT *, {_STATUS}, {stale} AS desatualizada FROM {rows}")
    return " UNION ALL BY NAME ".join(parts) or None


def table_sql(
    scan: Scan,
    table: Table,
    publications: Sequence[Publication],
    outdated: Collection[int] = (),
    shows: str | None = None,
    extra: str = "",
) -> str:
    """The table as declared. A column added since a release was made reads as null in it."""
    condition, status = _SHOWN[shows := shows or table.shows]
    empty = f"SELECT *, {_STATUS}, false AS desatualizada FROM ({table.empty()})"
    rows = " UNION ALL BY NAME ".join(filter(None, [empty, rows_sql(scan, publications, outdated, shows != "current")]))
    columns = ", ".join(f'"{name}"' for name in table.names)
    return f"SELECT {columns}{status}{extra} FROM ({rows}) WHERE {condition}"
