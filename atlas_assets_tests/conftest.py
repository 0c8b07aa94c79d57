import os

import pytest
from hypothesis import settings

from atlas_assets.demo.server import local_sources
from atlas_assets_tests.home import SHARED_DATA, Home

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("ATLAS_") and not name.startswith("ATLAS_TEST_")]:
    del os.environ[name]
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def sources():
    """The loopback server that plays every source."""
    with local_sources() as running:
        yield running


@pytest.fixture
def home(tmp_path, sources):
    """An empty home, with every source pointed at `sources`."""
    return Home(tmp_path / "home", sources.settings)


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    """The demo's sample, built once. Tests must not change it."""
    with local_sources() as running:
        home = Home(tmp_path_factory.mktemp("demo") / "home", {**running.settings, "demo": "true"})
        assert not home.collect(*(slug for slug, player in running.players.items() if player.revises))
        running.world.revised = True
        assert not home.collect(*running.players)
    return home


@pytest.fixture(scope="session")
def real():
    """The folder of real recorded replies, which is not part of this repository."""
    if not SHARED_DATA.is_dir():
        if os.environ.get("ATLAS_TEST_REQUIRE_DATA"):
            pytest.fail(f"the recorded replies are required, and {SHARED_DATA} is absent")
        pytest.skip("needs real recorded replies: set ATLAS_TEST_DATA to their folder")
    return SHARED_DATA
