"""Which slices of a derivation a change to its inputs touched. See `Slicing`."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from atlas_assets.collect.request import EVERYTHING
from atlas_assets.domain.compute import views
from atlas_assets.domain.inputs import once, people_sql
from atlas_assets.domain.staleness import partitions_of
from atlas_assets.evidence.tables import COVERAGE
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication, Role
from atlas_assets.metadata.model import Derivation, Grain, Table

ByPeriod = dict[str | None, list[int | None]]  # the hashes of slices, by year or month; None stands for all
_READ: tuple[Role, ...] = ("rows", "retired", "coverage", "people")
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
) -> dict[str, set[int]]:
    """The slices' hashes in each partition that need not be computed whole. `before` and `now` are their inputs."""
    slicing, steps = derivation.slicing, _steps(before, now)
    if not slicing or not all(
        (name in slicing.cut or name in slicing.reach)
        and _is_slight(lake, changes, sum(p.rows for p in now if p.table == name))
        for name, changes in steps.items()
    ):
        return {}
    read = ", ".join(
        f"{name} AS NOT MATERIALIZED ({view})"
        for name, view in views(lake, derivation, tables, now, partitions).items()
    )
    driving = (p for name in derivation.driven_by for step in steps.get(name, ()) for p in step if p)
    moved = {partition for p in driving for partition in partitions_of(derivation, p)}
    people, period = people_sql(lake, [*before, *now]), "mes" if derivation.grain is Grain.MONTH else "ano"
    found: list[tuple[Collection[str], ByPeriod]] = []  # each with the partitions that it can bear on
    with lake.connect() as con:
        con.execute("CREATE TABLE particoes AS SELECT unnest(?::VARCHAR[]) AS particao", [list(moved)])
        for name, changes in steps.items():
            changed = f"mudadas AS NOT MATERIALIZED ({_changed_rows(lake, tables[name], changes)})"
            covered = _in_one_side(lake, changes, "coverage")
            if reach := slicing.reach.get(name):
                coverage, none = lake.scan_role((p for p in now if p.table == name), "coverage"), COVERAGE.empty()
                sql = f"""WITH {read}, {changed}, pessoas AS NOT MATERIALIZED (FROM {people}), nenhuma AS ({none}),
                        cobertura AS (FROM {coverage or "nenhuma"}), cobertura_mudada AS (FROM {covered or "nenhuma"})
                    SELECT {period}, hash(fatia) FROM ({reach})"""
                found.append((partitions, _fetch(con, sql)))
            if cut := slicing.cut.get(name):
                by_year = derivation.is_cut_by_year(name) or (bool(reach) and derivation.grain is Grain.YEAR)
                own = f"SELECT {'ano' if by_year else 'NULL'}, hash({cut}) FROM mudadas"
                if slicing.covered and covered:
                    own += f" UNION ALL {_coverage_sql(covered, slicing.covered, by_year)}"
                # Only an ente's or a buyer's slice is known from the changed rows alone, and rules share that query.
                sql = f"WITH {changed} {own}" if slicing.covered else f"WITH {read}, {changed} {own}"
                within = partitions if name in derivation.also_reads else moved
                found.append((within, once(shared, sql, partial(_fetch, con, sql))))
    hashes = {
        key: {one for within, by in found if key in within for at in (None, key) for one in by.get(at, ())}
        for key in partitions
    }
    return {key: cast("set[int]", its) for key, its in hashes.items() if None not in its}


def _fetch(con: Connection, sql: str) -> ByPeriod:
    rows = con.execute(f"SELECT periodo, list(DISTINCT fatia) FROM ({sql}) t (periodo, fatia) GROUP BY ALL").fetchall()
    return {f"{period:04}" if isinstance(period, int) else period: hashes for period, hashes in rows}
