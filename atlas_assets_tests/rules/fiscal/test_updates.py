"""One ente's new report is compared alone, and gives what comparing everything gives."""

from datetime import date

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.world import TOWNS, YEAR
from atlas_assets.domain import compute
from atlas_assets.publish.verify import Verification
from atlas_assets_tests.rules.fiscal.cases import LAYERS, personnel


@pytest.fixture
def whole(monkeypatch):
    """The derivations that were computed for every ente."""
    seen, real = set(), compute.computed

    def recording(lake, derivation, tables, inputs, partitions, settings, shared=None, slices=None, standing=None):
        seen.update([] if slices else [derivation.name])
        return real(lake, derivation, tables, inputs, partitions, settings, shared, slices, standing)

    monkeypatch.setattr(compute, "computed", recording)
    return seen


def test_collecting_another_town_or_an_earlier_report_leaves_the_rest_alone(home, whole):
    def collect(town):
        request = Request((town.code,), (), date(YEAR, 1, 1), date(YEAR, 12, 31))
        assert not home.collect("siconfi", request=request, only=LAYERS)

    collect(TOWNS[0])
    assert not home.load("siconfi", personnel(50, YEAR - 1, town=TOWNS[1]), only=LAYERS)
    whole.clear()
    collect(TOWNS[1])
    assert not home.load("siconfi", personnel(60, YEAR - 1, town=TOWNS[0]), only=LAYERS)

    assert not {name for name in whole if "lrf" in name or "minimos" in name or "siconfi" in name}
    assert home.value("SELECT count(DISTINCT codigo_ibge) FROM atlas_comparison_runs WHERE regra LIKE 'lrf%'") == 2
    assert not list(Verification(home.lake).problems())
