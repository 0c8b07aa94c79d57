"""`atlas entities`."""

import getpass
import sys
from typing import TYPE_CHECKING

import click

from atlas_assets.cli.common import finish, open_lake, release_option
from atlas_assets.cli.output import rows_option, show_rows
from atlas_assets.errors import BadFile

if TYPE_CHECKING:
    from atlas_assets.lake.lake import Lake

_by = click.option("--by", default=getpass.getuser, metavar="NAME", help="Who decides. Default: the system's user.")
_reason = click.option("--reason", default="", metavar="TEXT", help="Why, for the log.")


def _publish(lake: "Lake") -> None:
    from atlas_assets.defs.launch import refresh

    finish(refresh(lake))


@click.group()
def entities() -> None:
    """The entity graph: look up, match, merge and enrich."""


@entities.command()
@click.argument("entity", metavar="ID")
@click.option("--kind", metavar="KIND", help="Only this kind of relation, such as contracted.")
@click.option("--limit", type=click.IntRange(1, 200), default=12, show_default=True)
@release_option
@rows_option
def related(entity: str, kind: str | None, limit: int, release: int | None, style: str) -> None:
    """An entity's neighbours, heaviest first. ID may be a CNPJ or an IBGE code."""
    from atlas_assets.publish.graph import graph_of
    from atlas_assets.publish.reader import Reader

    found = graph_of(Reader(open_lake(), release)).related(entity, limit, kind)
    rows = ((n.entity.entity_id, n.entity.tipo, n.entity.nome, n.edge.kind, n.edge.weight, n.edge.valor) for n in found)
    show_rows(style, ("entity_id", "tipo", "nome", "kind", "weight", "valor"), rows)


@entities.command()
@click.argument("ends", nargs=2, metavar="ID ID")
@release_option
@rows_option
def path(ends: tuple[str, str], release: int | None, style: str) -> None:
    """A shortest path between two entities. No rows means that there is none."""
    from atlas_assets.publish.graph import graph_of
    from atlas_assets.publish.reader import Reader

    found = graph_of(Reader(open_lake(), release)).path(*ends)
    names = {node.entity_id: node.nome for node in found.nodes}
    rows = ((e.src, names[e.src], e.kind, e.dst, names[e.dst], e.evidence_uid) for e in found.edges)
    show_rows(style, ("src", "src_nome", "kind", "dst", "dst_nome", "evidence_uid"), rows)


@entities.command()
@click.argument("file", metavar="PAIRS.tsv")
def match(file: str) -> None:
    """Print the rows (name_a, name_b, type) with a column `merge`: yes or no. Needs no home."""
    from atlas_assets.entities.pairs import judged
    from atlas_assets.files.document import Document

    document = Document.typed(file)
    try:
        rows = list(judged(document))
    except BadFile as error:
        raise BadFile(f"{file}: {error}") from error
    from atlas_assets.files.output import csv_cell

    for row in rows:
        click.echo("\t".join(csv_cell(" ".join(cell.split())) for cell in row))


@entities.command()
@click.option("--apply", "applies", is_flag=True, help="Merge, queue the doubtful pairs, and publish.")
@_by
@rows_option
def dedup(applies: bool, by: str, style: str) -> None:
    """List entities whose names match. Nothing changes without --apply."""
    from atlas_assets.publish import merges

    lake = open_lake()
    found = merges.duplicates(lake)
    rows = ((m.verdict, a.entity_id, b.entity_id, a.nome, b.nome, round(m.score, 2), m.reason) for a, b, m in found)
    show_rows(style, ("verdict", "origem", "destino", "nome_origem", "nome_destino", "score", "motivo"), rows)
    sure = sum(proposal.match.verdict == "same" for proposal in found)
    click.echo(f"{sure} to merge, {len(found) - sure} to review{'' if applies else '; a dry run'}", err=True)
    if applies:
        from contextlib import redirect_stdout

        merges.apply(lake, found, by)
        with redirect_stdout(sys.stderr):  # the rows above are the result
            _publish(lake)


@entities.command()
@click.argument("pair", nargs=2, metavar="ID ID")
@_reason
@_by
def merge(pair: tuple[str, str], reason: str, by: str) -> None:
    """Decide that two entities are the same, and publish.

    An official identifier wins, then a Wikidata QID, then the second id. The other one redirects.
    """
    from atlas_assets.publish import merges

    made = merges.merge(lake := open_lake(), *pair, by, reason)
    click.echo(f"{made.origem} now leads to {made.destino}")
    _publish(lake)


@entities.command()
@click.argument("pair", nargs=2, metavar="ID ID")
@_reason
@_by
def separate(pair: tuple[str, str], reason: str, by: str) -> None:
    """Decide that two entities are not the same, so that nothing merges them."""
    from atlas_assets.publish import merges

    merges.separate(lake := open_lake(), *pair, by, reason)
    _publish(lake)


@entities.command()
@click.argument("numbers", nargs=-1, required=True, type=click.IntRange(1, 2**31 - 1), metavar="NUMBER...")
@_by
def undo(numbers: tuple[int, ...], by: str) -> None:
    """Undo decisions, by their numbers in `atlas entities log`, and publish."""
    from atlas_assets.entities import decisions

    decisions.undo(lake := open_lake(), numbers, by)
    _publish(lake)


@entities.command()
@rows_option
def log(style: str) -> None:
    """Every merge and separation, the undone ones too."""
    from atlas_assets.entities import decisions
    from atlas_assets.lake.schema.entities import decisions as table

    show_rows(style, table.c.keys(), decisions.log(open_lake()))


@entities.command()
@rows_option
def review(style: str) -> None:
    """The doubtful pairs that wait for `merge` or `separate`."""
    from atlas_assets.entities import decisions
    from atlas_assets.lake.schema.entities import queue

    show_rows(style, queue.c.keys(), decisions.waiting(open_lake()))


@entities.command()
def sync() -> None:
    """Make the graph server at ATLAS_NEO4J_URI equal the latest release, now."""
    from atlas_assets.publish import graph_server

    counts = graph_server.sync(open_lake())
    click.echo(", ".join(f"{name.replace('_', ' ')}: {count}" for name, count in counts.items()))


@entities.command()
@click.argument("job", type=click.Choice(["extract", "link", "live"]))
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after this many articles or names.")
@click.option("--workers", type=click.IntRange(1, 64), default=4, show_default=True)
def backfill(job: str, limit: int | None, workers: int) -> None:
    """Enrich the graph within the day's budget, newest first, and publish. It resumes where it stopped.

    `extract` asks a language model for each article's entities. `link` looks names up in Wikidata.
    `live` is `extract` for the last two days' articles: it is recorded, and no cap stops it.
    """
    from atlas_assets.publish.enrichment import backfill as run

    lake = open_lake()
    outcome = run(lake, job, limit, workers)
    click.echo(outcome.summary)
    _publish(lake)
    if outcome.error:
        raise outcome.error


@entities.command()
@rows_option
def tokens(style: str) -> None:
    """The token ledger, by day, model and job."""
    from atlas_assets.lake.schema.entities import ledger

    show_rows(style, ledger.c.keys(), open_lake().catalog.read(ledger.select().order_by(*ledger.primary_key)))
