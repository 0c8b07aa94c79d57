"""`atlas releases`, `publications`, `history`, `diff`, `cite` and `export`: reading what was released."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from atlas_assets.cli.common import open_lake, release_option
from atlas_assets.cli.output import field_lines, format_option, rows_option, show, show_json, tell_changes
from atlas_assets.errors import UsageError

if TYPE_CHECKING:
    from atlas_assets.publish.diff import RecordChange

text_option = format_option("text", "json")


@click.command()
@rows_option
def releases(style: str) -> None:
    """List the releases."""
    from atlas_assets.publish.manifests import ReleaseSummary, release_summaries

    show(release_summaries(open_lake()), style, ReleaseSummary.__struct_fields__)


@click.command()
@click.argument("dataset", required=False)
@click.option("--run-id", metavar="ID", help="Only what this run published.")
@click.option("--release", type=int, metavar="N", help="Only what this release holds.")
@rows_option
def publications(dataset: str | None, run_id: str | None, release: int | None, style: str) -> None:
    """List the manifests of publications. JSON has each one's source files too."""
    from atlas_assets.publish.manifests import Manifest, find

    columns = [name for name in Manifest.__struct_fields__ if name != "files"]
    show(find(open_lake(), dataset, run_id, release), style, columns)


@click.command()
@click.argument("record")
@release_option
@text_option
def history(record: str, release: int | None, style: str) -> None:
    """Show every version of a record, given its URN or an evidence uid."""
    from atlas_assets.publish import diff
    from atlas_assets.publish.reader import Reader

    versions = diff.history(Reader(open_lake(), release), record)
    if style == "json":
        return show_json(versions)
    for v in versions:
        state = (
            "current" if v.current else f"absent since {v.absent_since:%Y-%m-%d}" if v.absent_since else "superseded"
        )
        heading = f"version {v.version} {v.evidence_uid}, collected {v.collected_at:%Y-%m-%d} ({v.cause}), {state}"
        click.echo("\n".join([heading, *field_lines(v.fields)]))


@click.command("diff")
@click.argument("a")
@click.argument("b")
@click.option("--source", metavar="SOURCE", help="A and B are two saved files of this source. Nothing is stored.")
@text_option
def diff_(a: str, b: str, source: str | None, style: str) -> None:
    """Show what changed from release A to release B.

    Lists records added, changed (field by field) and withdrawn, and comparisons that changed state.
    """
    from atlas_assets.lake import releases
    from atlas_assets.publish import diff

    records: Iterable[RecordChange]
    if source:
        from atlas_assets.sources import source_named

        records, comparisons = diff.file_changes(source_named(source), Path(a), Path(b)), None
    elif not (a.isdecimal() and b.isdecimal()):
        raise UsageError("A and B are release numbers (see `atlas releases`), or two files with --source SOURCE")
    else:
        lake = open_lake()
        before, after = (releases.load(lake, int(number)).publications for number in (a, b))
        records, comparisons = diff.record_changes(lake, before, after), diff.comparison_changes(lake, before, after)
    if style == "json":
        show_json(diff.Diff(list(records), list(comparisons or ())))
    else:
        tell_changes(records, comparisons)


@click.command()
@click.argument("subject", required=False)
@click.option("--scope", help="Only the table's partitions that start with this, such as 2022 or '2022|AC'.")
@release_option
@format_option("text", "bibtex", "csl-json")
def cite(subject: str | None, scope: str | None, release: int | None, style: str) -> None:
    """Cite a release, or one table, source, record (URN or ev_…) or comparison (cmp_…) in it."""
    from atlas_assets.publish.cite import FORMATS, cite
    from atlas_assets.publish.reader import Reader

    click.echo(FORMATS[style](cite(Reader(open_lake(), release), subject, scope)), nl=False)


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "style",
    type=click.Choice(["parquet", "csv", "duckdb"], case_sensitive=False),
    help="Default: the one that TARGET ends in, else parquet.",
)
@click.option("--table", "tables", multiple=True, metavar="NAME", help="Default: all with rows. May be repeated.")
@click.option("--bundle", metavar="cmp_…", help="Export one comparison with its evidence, as a BagIt ZIP.")
@release_option
def export(
    target: Path | None, style: str | None, tables: tuple[str, ...], bundle: str | None, release: int | None
) -> None:
    """Export a release to a new folder or .duckdb file, or one comparison as a bundle."""
    from atlas_assets.api import Atlas

    if bundle is not None and (style or tables):
        raise UsageError("--bundle takes neither --format nor --table")
    atlas = Atlas(open_lake(), release)
    click.echo(atlas.export(target, style, tables) if bundle is None else atlas.bundle(bundle, target))
