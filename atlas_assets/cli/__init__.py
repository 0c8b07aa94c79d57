"""The `atlas` command. Each module here adds commands, and imports what they need only when they run."""

import io
import os
import sys
from typing import Any

import click

from atlas_assets import __version__, memory
from atlas_assets.discovery import declared
from atlas_assets.errors import AtlasError, UsageError


class _Atlas(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except MemoryError:
            click.echo("atlas: this machine ran out of memory: give it smaller files, or a narrower request", err=True)
            ctx.exit(1)
        except (AtlasError, OSError) as error:
            click.echo(f"atlas: {error}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)


def command_line() -> click.Group:
    found: list[click.Command] = declared(click.Command, __name__)
    nested = {id(inner) for group in found if isinstance(group, click.Group) for inner in group.commands.values()}
    for command in found:
        command.short_help = command.get_short_help_str(200)  # a list then wraps the sentence, and does not cut it
    group = _Atlas(
        "atlas",
        [command for command in found if id(command) not in nested],
        help="Brazil's official public data as evidence that anyone can check.\n\n"
        "Everything is stored under ATLAS_HOME (default ./.atlas). "
        "Exit status: 0 done, 1 failed or partial, 2 wrong usage.",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    return click.version_option(__version__)(group)


def main() -> None:
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    memory.tune()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    command_line().main(sys.argv[1:], "atlas")
