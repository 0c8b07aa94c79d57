import pytest

from atlas_assets_tests.serve.web import client_of


@pytest.fixture(scope="session")
def demo(demo_home):
    """A client of the demo's sample."""
    with client_of(demo_home) as client:
        yield client
