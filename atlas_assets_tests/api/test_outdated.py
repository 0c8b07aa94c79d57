from datetime import timedelta

import pytest

from atlas_assets.api import Atlas
from atlas_assets.brazil.dates import today
from atlas_assets.demo.players import pncp
from atlas_assets.errors import UsageError
from atlas_assets.lake import dates
from atlas_assets.sources import source_named
from atlas_assets.sources.running import poll, run_collector
from atlas_assets.sources.watch import watch_of


def test_a_watched_source_is_compared_by_its_signal_and_nothing_is_stored(home, sources):
    home.values |= {"watch": "pncp brasil 2025-01-01"}
    atlas, source, watch = Atlas(home.lake), source_named("pncp"), watch_of(home.lake.settings).request
    assert atlas.outdated() == []
    with pytest.raises(UsageError, match="pncp has no change signal"):
        atlas.outdated("pncp")

    for signal in poll(home.lake, source, watch):
        assert run_collector(home.lake, source, signal.request, None, [signal]) == []
    home.build(["evidence"])
    assert atlas.outdated() == []

    before = dates.tokens(home.lake.catalog, "pncp"), dates.last_polls(home.lake.catalog), home.release
    sources.world.part(pncp.contracts)[0]["dataAtualizacaoGlobal"] = f"{today() - timedelta(1)}T08:00:00"
    assert [(o.dataset, o.scope, o.change) for o in atlas.outdated("pncp")] == [("pncp", "brasil atualizacao", "new")]
    home.values["watch"] = "pncp brasil 2024-01-01"
    assert ("brasil", "changed") in [(o.scope, o.change) for o in atlas.outdated()]
    assert (dates.tokens(home.lake.catalog, "pncp"), dates.last_polls(home.lake.catalog), home.release) == before
