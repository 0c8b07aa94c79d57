"""`atlas available`, `load` and `outdated`: the datasets that their source publishes in whole scopes."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from atlas_assets.cli.common import open_lake
from atlas_assets.cli.output import rows_option, show, show_rows

if TYPE_CHECKING:
    from atlas_assets.api.loading import Selection

F = TypeVar("F", bound=Callable[..., Any])


def _selection_options(command: F) -> F:
    for name, example in (("month", "3 or 1-6"), ("uf", "AC"), ("year", "2022 or 2019-2022")):
        command = click.option(f"--{name}", multiple=True, help=f"Such as {example}. May be repeated.")(command)
    return command


def _selection(*options: tuple[str, ...]) -> "Selection":
    from atlas_assets.api.loading import Selection

    def spread(word: str) -> list[str]:
        span = re.fullmatch(r"(\d{1,4})-(\d{1,4})", word)
        return (span and list(map(str, range(int(span[1]), int(span[2]) + 1)))) or [word]

    words = (re.findall(r"[^\s,;]+", " ".join(option)) for option in options)
    return Selection.of(*([value for word in given for value in spread(word)] for given in words))


@click.command()
@click.argument("dataset", required=False)
@_selection_options
@rows_option
def available(
    dataset: str | None, year: tuple[str, ...], uf: tuple[str, ...], month: tuple[str, ...], style: str
) -> None:
    """List the datasets that `atlas load` takes, or the scopes of one that its source has now."""
    from atlas_assets.api import loading
    from atlas_assets.sources.scopes import shelves

    if dataset:
        offers = loading.available(open_lake(create=True), dataset.lower(), _selection(year, uf, month))
        show(offers, style, ("dataset", "scope", "status", "bytes", "server_time"))
    else:
        show_rows(style, ("dataset", "source"), [(name, shelf.source) for name, shelf in shelves().items()])


@click.command()
@click.argument("dataset")
@_selection_options
@click.option(
    "--policy",
    type=click.Choice(["replace", "skip_same"], case_sensitive=False),
    default="replace",
    show_default=True,
    help="What to do with a scope that changed: publish it anew, or refuse.",
)
@click.option("--run-id", metavar="ID", help="A name for this run, which cannot be used again.")
@rows_option
def load(
    dataset: str,
    year: tuple[str, ...],
    uf: tuple[str, ...],
    month: tuple[str, ...],
    policy: Any,
    run_id: str | None,
    style: str,
) -> None:
    """Load scopes of a DATASUS dataset or of IBGE's population, and say what became of each."""
    from atlas_assets.api import loading

    selection = _selection(year, uf, month)
    loaded = loading.load(open_lake(create=True), dataset.lower(), selection, policy, run_id)
    show(loaded.outcomes, style, loading.Outcome.__struct_fields__)
    told = {outcome.message for outcome in loaded.outcomes}
    for problem in (problem for problem in loaded.problems if problem not in told):
        click.echo(f"atlas: {problem}", err=True)
    click.echo(
        f"run {loaded.run_id}" + (f"; the latest release is {loaded.release}" if loaded.release else ""), err=True
    )
    if loaded.failed or loaded.problems:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("datasets", nargs=-1, metavar="[DATASET|SOURCE]...")
@rows_option
def outdated(datasets: tuple[str, ...], style: str) -> None:
    """List the scopes that their source changed, withdrew or added since they were loaded. Nothing is stored."""
    from atlas_assets.api import loading
    from atlas_assets.sources.scopes import Outdated

    found = loading.outdated(open_lake(), [name.lower() for name in datasets])
    show(found, style, Outdated.__struct_fields__)
    click.echo(f"{len(found)} outdated among the scopes loaded here and the sources in ATLAS_WATCH", err=True)
