import re
import shutil
import subprocess
import sys

import pytest

from atlas_assets.sources import all_sources
from atlas_assets_tests.home import ROOT


def row_of(source):
    cells = (
        f"`{source.slug}`",
        source.name,
        ", ".join(f"`{kind.name}`" for kind in source.kinds),
        "yes" if source.by_default else "no",
        f"{source.poll_every.total_seconds() / 3600:.0f} h",
        f"{source.stale_after.days} days",
    )
    return f"| {' | '.join(cells)} |"


def test_the_table_of_sources_is_what_they_declare():
    page = (ROOT / "docs" / "sources.md").read_text()
    listed = re.findall(r"^\| `[a-z-]+` \| .* days \|$", page, re.MULTILINE)
    assert listed == [row_of(source) for _, source in sorted(all_sources().items())]


@pytest.mark.slow
def test_following_the_guide_adds_a_source(tmp_path):
    for name in ("atlas_assets", "atlas_assets_tests"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    guide = (ROOT / "docs" / "new-source.md").read_text()
    files = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", guide, re.DOTALL))
    assert len(files) == 2
    for path, code in files.items():
        (tmp_path / path).write_text(code)
    [command] = re.findall(r"^\.venv/bin/(pytest .*)", guide, re.MULTILINE)
    done = subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout + done.stderr
