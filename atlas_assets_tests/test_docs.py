import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from atlas_assets.cli import command_line
from atlas_assets.demo.downloads import zipped
from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets.settings import variable
from atlas_assets_tests.builders import a_sanction, ceis
from atlas_assets_tests.home import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def scripts(page):
    return re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_every_command_shown_exists_with_its_options():
    pattern = r"""(?:^|[ /])atlas ((?:"[^"]*"|'[^']*'|\\\n|[^\n|>#"'])+)"""
    shown = [line for page in PAGES for script in scripts(page) for line in re.findall(pattern, script, re.MULTILINE)]
    assert len(shown) > 30
    for line in shown:
        command, words = command_line(), shlex.split(line.replace("\\\n", " "))
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= known, line


@pytest.mark.slow
def test_the_tutorial_runs_as_written(tmp_path, sources):
    """With its real town played by a fictional one."""
    (tmp_path / "20260930_CEIS.zip").write_bytes(zipped({"20260930_CEIS.csv": ceis(a_sanction())}).body)
    script = "".join(scripts(ROOT / "docs/tutorial.md")[1:]).replace("4314902", TOWNS[0].code)
    environment = {**os.environ, **{variable(name): url for name, url in sources.settings.items()}}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    ran = subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr[-2000:]
    for shown in ("fictional", "FORA_DA_REFERENCIA", "NAO_APLICAVEL", "verified:", COMPANIES[0].name):
        assert shown in ran.stdout
    assert (tmp_path / "relatorio.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "recibo.xlsx").exists()
