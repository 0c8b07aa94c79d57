from datetime import date
from pathlib import Path

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.errors import UsageError
from atlas_assets.settings import Settings
from atlas_assets.sources.watch import Watch, watch_of


def watch(value):
    return watch_of(Settings(Path(), {"watch": value}))


@pytest.mark.parametrize("start", ["2024", "2024-01", "2024-01-01", "01/01/2024"])
def test_one_setting_names_sources_places_and_a_start_in_any_order(start):
    expected = Watch(("ceis", "pncp-contratacoes"), Request(("4314902",), ("SC",), date(2024, 1, 1)), True)
    assert watch(f"sc, PNCP_contratacoes; {start} 4314902 ceis") == expected
    assert watch([4314902, "SC", "ceis", start, "pncp-contratacoes"]) == expected


def test_the_whole_country_is_watched_only_when_named():
    assert watch("") == Watch()
    assert watch("ceis cnep").sources == ("ceis", "cnep")
    assert watch("Brasil").placed and "pncp" in watch("brasil").sources
    with pytest.raises(UsageError, match="`brasil` for the whole country"):
        watch("pncp 2024-01-01")


@pytest.mark.parametrize("value", ["pnpc RS", "431490", "9914902", "RS brasil", "RS 2024 2025", "RS 2999", "43149"])
def test_a_mistyped_watch_is_refused(value):
    with pytest.raises(UsageError, match="ATLAS_WATCH"):
        watch(value)
