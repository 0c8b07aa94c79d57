"""`atlas verify`."""

from pathlib import Path

import click

from atlas_assets.cli.common import open_lake, release_option


@click.command()
@click.argument("bundle", required=False, type=click.Path(exists=True, path_type=Path))
@release_option
def verify(bundle: Path | None, release: int | None) -> None:
    """Check the home, or an exported BUNDLE, from the bytes up. Names whatever was altered."""
    if bundle:
        from atlas_assets.publish.bundle import verify_bundle

        problems, checked = verify_bundle(bundle), str(bundle)
    else:
        from atlas_assets.publish.verify import Verification

        verification = Verification(open_lake(), release)
        problems = list(dict.fromkeys(verification.problems()))
        checked = ", ".join(f"{count:,} {what}" for what, count in (+verification.counts).items()) or "an empty home"
    for problem in problems:
        click.echo(problem)
    if problems:
        click.echo(f"atlas: verification failed: {len(problems)} problem(s)", err=True)
        raise click.exceptions.Exit(1)
    click.echo(f"verified: {checked}")
