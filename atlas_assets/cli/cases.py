"""`atlas cases`."""

import getpass
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from atlas_assets.cli.common import open_lake
from atlas_assets.cli.output import show_json
from atlas_assets.errors import AtlasError, UsageError

if TYPE_CHECKING:
    from atlas_assets.lake.lake import Lake

_file = click.argument("file", type=click.Path(path_type=Path), metavar="FILE.pdf")
_workflow = click.argument("workflow_id", metavar="WORKFLOW")


def _options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--no-wait", is_flag=True, help="Only queue it, for `atlas up` or `atlas cases work`."),
        click.option(
            "--strict/--no-strict", "strict_infra_required", default=None, help="Stop if OCR or STJ is absent."
        ),
        click.option("--max-matches", "max_matches_per_phase", type=int, help="Precedents a phase. Default: 5."),
        click.option("--min-score", "min_precedent_score", type=float, help="From 0 to 100. Default: 55."),
        click.option("--rules-version", help="Of the phase rules. Default: the latest."),
        click.option("--reason", help="Why, for the audit log."),
    ):
        command = option(command)
    return command


def _carry_on(lake: "Lake", workflow_id: str, no_wait: bool) -> None:
    from atlas_assets.cases.workflow import states, views

    if not no_wait:
        from atlas_assets.defs import cases as assets

        assets.work(lake, states.load(lake, workflow_id).case_id)
    show_json(view := views.status(lake, workflow_id))
    if view["state"] in states.STOPPED:
        raise AtlasError(view["message"])


@click.group()
def cases() -> None:
    """Analyse a PROJUDI case export, and review the result. Output is JSON."""


@cases.command()
@_file
@click.option("--files-only", is_flag=True, help="Leave out the separator pages, which are numbered N.0.")
def extract(file: Path, files_only: bool) -> None:
    """Print a PDF's documents. Nothing is stored."""
    from atlas_assets.cases.extraction import documents
    from atlas_assets.cases.extraction.model import shown
    from atlas_assets.cases.workflow.intake import read_file
    from atlas_assets.cases.workflow.options import setting
    from atlas_assets.settings import Settings

    settings = Settings.load()
    extraction = documents.extract(read_file(settings, file), setting(settings, "job_timeout"))
    show_json([shown(document) for document in extraction.documents if document.kind == "file" or not files_only])
    for warning in extraction.warnings:
        click.echo(warning, err=True)


@cases.command()
@_file
@_options
def submit(file: Path, no_wait: bool, **options: Any) -> None:
    """Store a PDF and analyse it, up to the review."""
    from atlas_assets.cases.workflow import intake

    lake = open_lake(create=True)
    _carry_on(lake, intake.submit(lake, intake.read_file(lake.settings, file), file.name, **options), no_wait)


@cases.command()
@_workflow
@_options
def reprocess(workflow_id: str, no_wait: bool, **options: Any) -> None:
    """Analyse a case again. Earlier executions keep their results and reviews."""
    from atlas_assets.cases.workflow import intake

    lake = open_lake()
    _carry_on(lake, intake.reprocess(lake, workflow_id, **options), no_wait)


@cases.command()
def work() -> None:
    """Process whatever is queued, as `atlas up` does by itself."""
    from atlas_assets.defs import cases as assets

    assets.work(open_lake())


@cases.command()
@click.argument("workflow_id", required=False, metavar="[WORKFLOW]")
@click.option("--events", is_flag=True, help="Print its audit events, as JSON Lines.")
def status(workflow_id: str | None, events: bool) -> None:
    """Show one workflow, or list them all."""
    from atlas_assets.cases.workflow import artifacts, states, views

    lake = open_lake()
    if events and not workflow_id:
        raise UsageError("--events needs a workflow")
    if not workflow_id:
        show_json(list(map(views.summary, states.select(lake))))
    elif events:
        click.echo(artifacts.json_lines(states.history(lake, workflow_id)), nl=False)
    else:
        show_json(views.status(lake, workflow_id))


@cases.command()
@_workflow
@click.option("--save", type=click.Path(file_okay=False, path_type=Path), help="Write the artifacts into this folder.")
def result(workflow_id: str, save: Path | None) -> None:
    """Print the documents, phases and precedents. It is a draft until `approved` is true."""
    from atlas_assets.cases.workflow import artifacts, vault, views
    from atlas_assets.lake.store import write_durably

    lake = open_lake()
    if not save:
        return show_json(views.result(lake, workflow_id))
    for artifact in artifacts.publish(lake, workflow_id):
        write_durably(path := save / f"{workflow_id}-{artifact['filename']}", vault.get(lake, artifact["sha256"]))
        click.echo(path)


@cases.command()
@_workflow
@click.option("--approve/--reject", "approved", default=None, help="A rejection ends this execution.")
@click.option("--phase", "phases", multiple=True, help="A number or name; may be repeated. None is the final review.")
@click.option("--reviewer", default=getpass.getuser, help="Default: your login.")
@click.option("--notes")
def review(workflow_id: str, approved: bool | None, phases: tuple[str, ...], reviewer: str, notes: str | None) -> None:
    """Approve or reject a phase, or the whole analysis."""
    from atlas_assets.cases.workflow import reviews, views

    if approved is None:
        raise UsageError("give --approve or --reject")
    lake = open_lake()
    targets = [reviews.target_of(phase) for phase in phases] or [reviews.FINAL]
    if not approved and targets[1:]:
        raise UsageError("a rejection ends the execution, so it takes one --phase")
    reviews.review(lake, workflow_id, targets, approved, reviewer, notes)
    if approved and reviews.FINAL in targets:
        return _carry_on(lake, workflow_id, no_wait=False)
    show_json(views.status(lake, workflow_id))
