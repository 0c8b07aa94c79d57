"""`atlas rules`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from atlas_assets.cli.common import finish, has_data, open_lake
from atlas_assets.cli.output import rows_option, show_rows

if TYPE_CHECKING:
    from atlas_assets.lake.lake import Lake
    from atlas_assets.rules.model import Rule
    from atlas_assets.rules.parameters import Added

_file = click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))


def _rule(text: str) -> "Rule":
    from atlas_assets.rules.parameters import rule_named

    return rule_named(text)


def _proposed(lake: "Lake", file: Path | None) -> "Added":
    """The file's parameters; with no file at all, those already applied."""
    from atlas_assets.files.document import Document
    from atlas_assets.rules.parameters import FILE_NAME, applied, read_parameters

    path = file or lake.settings.home / FILE_NAME
    if not path.exists():
        click.echo(f"there is no {path}, so the parameters stay as they are", err=True)
        return applied(lake)
    added = read_parameters(Document.typed(path))
    for slug, before in applied(lake).items():
        for dropped in (parameter for parameter in before if parameter not in added.get(slug, ())):
            click.echo(f"{slug}: the applied {dropped.name} = {dropped.value} is not in {path}, and goes", err=True)
    return added


@click.group()
def rules() -> None:
    """List the audit rules, and preview or apply a change to their parameters."""


@rules.command("list")
@click.argument("rule", required=False, type=_rule)
@rows_option
def list_(rule: "Rule | None", style: str) -> None:
    """List the rules, or the parameters of one RULE (its slug or number)."""
    from atlas_assets.publish.status.rules import PARAMETERS, parameter_rows
    from atlas_assets.rules import all_rules
    from atlas_assets.settings import Settings

    if rule:
        rows = parameter_rows(open_lake() if has_data(Settings.load()) else None)
        show_rows(style, list(PARAMETERS.columns), (row for row in rows if row[0] == rule.slug))
    else:
        rows = [(r.number, r.slug, r.version, r.title, "; ".join(r.legal_basis)) for r in all_rules().values()]
        show_rows(style, ("numero", "regra", "regra_versao", "titulo", "base_legal"), rows)


@rules.command()
@_file
@click.option("--rule", "chosen", multiple=True, type=_rule, metavar="RULE", help="Only this rule. May be repeated.")
@click.option("--all", "everything", is_flag=True, help="Also list comparisons whose result stays, under a new uid.")
@rows_option
def preview(file: Path | None, chosen: tuple["Rule", ...], everything: bool, style: str) -> None:
    """Show which published comparisons FILE, or a newer rule version, would alter. Nothing is stored.

    FILE has the columns regra, parametro, valor, inicio, fim and base. Default: parameters.csv in the home.
    """
    from atlas_assets.publish import preview as previews
    from atlas_assets.rules import all_rules

    lake = open_lake()
    changes = previews.preview(lake, dict.fromkeys(chosen) or all_rules().values(), _proposed(lake, file))
    shown = (change for change in changes if everything or change.mudanca != previews.MANIFEST_ONLY)
    show_rows(style, previews.Change._fields, shown)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(Counter(c.mudanca for c in changes).items()))
    click.echo(f"{len(changes):,} comparison(s) would change{counts and f': {counts}'}; nothing was stored", err=True)


@rules.command()
@_file
def apply(file: Path | None) -> None:
    """Put FILE's parameters in force, in place of those applied before, and publish what they change."""
    from atlas_assets.rules import parameters

    lake = open_lake()
    parameters.apply(lake, _proposed(lake, file))
    from atlas_assets.defs.launch import refresh

    finish(refresh(lake))
