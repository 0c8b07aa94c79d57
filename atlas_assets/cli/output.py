"""How commands print their results."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from atlas_assets.publish.diff import ComparisonChange, FieldChange, RecordChange

_Command = Callable[..., None]


def format_option(*styles: str) -> Callable[[_Command], _Command]:
    """The first style is the default."""
    return click.option("--format", "style", type=click.Choice(styles, case_sensitive=False), default=styles[0])


rows_option = format_option("table", "csv", "json")


def show_rows(style: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from atlas_assets.files.output import WRITERS

    WRITERS[style](sys.stdout, names, rows)


def show_json(value: Any) -> None:
    import msgspec

    from atlas_assets.files.output import JSON

    click.echo(msgspec.json.format(JSON.encode(value)))


def show(items: Iterable[Any], style: str, columns: Sequence[str]) -> None:
    """JSON has every field of each item; a table or CSV has `columns`."""
    if style == "json":
        show_json(list(items))
    else:
        show_rows(style, columns, ([getattr(item, name) for name in columns] for item in items))


def field_lines(fields: Iterable["FieldChange"]) -> Iterator[str]:
    from atlas_assets.files.output import JSON

    for field in fields:
        before, after = ("(absent)" if v is None else JSON.encode(v).decode() for v in (field.before, field.after))
        yield f"    {JSON.encode(field.path).decode()[1:-1]}: {before} -> {after}"


def tell_changes(records: Iterable["RecordChange"], comparisons: Iterable["ComparisonChange"] | None = None) -> None:
    counts: Counter[str] = Counter()
    for record in records:
        counts[record.change] += 1
        cause = "" if record.cause == "fonte" else " (read again by Atlas, not changed by the source)"
        click.echo("\n".join([f"{record.change} {record.urn}{cause}", *field_lines(record.fields)]))
    for c in comparisons or ():
        counts["comparisons"] += 1
        click.echo(f"comparison {c.rule} {c.scope}: {c.state_before or '(none)'} -> {c.state_after or '(none)'}")
    summary = ", ".join(f"{counts[change]} {change}" for change in ("added", "changed", "withdrawn"))
    states = "" if comparisons is None else f"; comparisons: {counts['comparisons']} changed state"
    click.echo(f"records: {summary}{states}")
