"""Which slices of a derivation a change to its inputs touched. See `Slicing`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from atlas_assets.collect.request import EVERYTHING
from atlas_assets.domain.compute import views
from atlas_assets.domain.inputs import once
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication, Role
from atlas_assets.metadata.model import Derivation, Table

Slice = tuple[int | None, int | None]  # a year, and the hash of a slice; None stands for all
_ALL: Slice = (None, None)
_READ: tuple[Role, ...] = ("rows", "retired", "coverage")
_WORTH_SLICING = 0.25  # of a table's rows, in files that are new or gone


class _Step(NamedTuple):
    """One partition of one input, before and after."""

    old: Publication | None
    new: Publication | None

    def sides(self, role: Role) -> tuple[list[File], list[File]]:
        """The files that it lost, and those that it gained."""
        old, new = ({file.sha256: file for file in (p.of(role) if p else ())} for p in self)
        return [f for name, f in old.items() if name not in new], [f for name, f in new.items() if name not in old]


def _steps(before: Sequence[Publication], now: Sequence[Publication]) -> dict[str, list[_Step]]:
    old, new = ({(p.table, p.dataset, p.partition): p for p in side} for side in (before, now))
    found: dict[str, list[_Step]] = {}
    for key in sorted(old.keys() | new.keys()):
        if key not in old or key not in new or old[key].input_digest != new[key].input_digest:
            found.setdefault(key[0], []).append(_Step(old.get(key), new.get(key)))
    return found


def _in_one_side(lake: Lake, steps: Sequence[_Step], role: Role) -> str | None:
    """SQL for the rows that the steps' files of one role gained or lost."""
    lost, gained = ([file for step in steps for file in step.sides(role)[side]] for side in (0, 1))
    if not (lost and gained):
        return lake.scan(lost or gained) if lost or gained else None
    return f"""(SELECT * EXCLUDE (lado) FROM (
        SELECT *, -1 AS lado FROM {lake.scan(lost)} UNION ALL SELECT *, 1 FROM {lake.scan(gained)})
        GROUP BY ALL HAVING sum(lado) <> 0)"""


def _changed_rows(lake: Lake, table: Table, steps: Sequence[_Step]) -> str:
    """SQL for every row that came, went, was retired or came back."""
    parts = [table.empty()]
    if differing := _in_one_side(lake, steps, "rows"):
        parts.append(f"FROM {differing}")
    for key in {step.new.key for step in steps if step.new}:
        stored = [file for step in steps if step.new and step.new.key == key for file in step.new.of("rows")]
        if stored and (retired := _in_one_side(lake, steps, "retired")):
            parts.append(f'FROM {lake.scan(stored)} WHERE "{key}" IN (SELECT chave FROM {retired})')
    return " UNION ALL BY NAME ".join(f"({part})" for part in parts)


def _is_slight(lake: Lake, steps: Sequence[_Step], stored: int) -> bool:
    """Whether the change is small, and can be told. `atlas gc` removes files that were never released."""
    moved = {role: [file for step in steps for side in step.sides(role) for file in side] for role in _READ}
    return sum(file.rows for file in moved["rows"]) <= max(_WORTH_SLICING * stored, 10_000) and all(
        len({file.layout for file in files}) < 2 and all(lake.store.exists(file.area, file.sha256) for file in files)
        for files in moved.values()
    )


def _coverage_sql(rows: str, key: str, by_year: bool) -> str:
    return f"""SELECT {"year(inicio)" if by_year else "NULL"},
            CASE WHEN NOT ends_with(coalesce(ente_codigo, escopo, ''), '{EVERYTHING}') AND {key} IS NOT NULL
                THEN hash({key}) END
        FROM {rows} WHERE estado = 'completa' AND inicio IS NOT NULL"""


def touched(
    lake: Lake,
    derivation: Derivation,
    tables: Mapping[str, Table],
    before: Sequence[Publication],
    now: Sequence[Publication],
    partitions: Sequence[str],
    shared: dict[Any, Any],
) -> set[Slice]:
    """`before` and `now` are the inputs of `partitions`."""
    slicing, steps = derivation.slicing, _steps(before, now)
    if not slicing or not all(
        (name in slicing.cut or name in slicing.reach)
        and _is_slight(lake, changes, sum(p.rows for p in now if p.table == name))
        for name, changes in steps.items()
    ):
        return {_ALL}
    read = ", ".join(
        f"{name} AS NOT MATERIALIZED ({view})"
        for name, view in views(lake, derivation, tables, now, partitions).items()
    )
    found: set[Slice] = set()
    with lake.connect() as con:
        con.execute("CREATE TABLE particoes AS SELECT unnest(?::VARCHAR[]) AS particao", [partitions])
        for name, changes in steps.items():
            changed = f"mudadas AS NOT MATERIALIZED ({_changed_rows(lake, tables[name], changes)})"
            if reach := slicing.reach.get(name):
                found.update(_fetch(con, f"WITH {read}, {changed} SELECT DISTINCT ano, hash(fatia) FROM ({reach})"))
            if cut := slicing.cut.get(name):
                year = "ano" if derivation.is_cut_by_year(name) else "NULL"
                own = f"SELECT DISTINCT {year}, hash({cut}) FROM mudadas"
                if slicing.covered and (covered := _in_one_side(lake, changes, "coverage")):
                    own += f" UNION {_coverage_sql(covered, slicing.covered, derivation.is_cut_by_year(name))}"
                # Only an ente's or a buyer's slice is known from the changed rows alone, and rules share that query.
                sql = f"WITH {changed} {own}" if slicing.covered else f"WITH {read}, {changed} {own}"
                found.update(once(shared, sql, partial(_fetch, con, sql)))
    return found


def _fetch(con: Connection, sql: str) -> list[Slice]:
    return con.execute(sql).fetchall()
