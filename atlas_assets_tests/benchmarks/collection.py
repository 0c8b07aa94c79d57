"""Collection from local servers that refuse requests above a rate, two hosts at once."""

import tempfile
import time
from datetime import date
from pathlib import Path

from atlas_assets.collect.request import Request
from atlas_assets.defs.launch import refresh
from atlas_assets.demo.server import Answer, local_sources
from atlas_assets.sources import source_named
from atlas_assets_tests.home import Home

INTERVAL = 0.1


def limit(server):
    """A token bucket that holds two requests. Returns the list of the times of those it accepted."""
    accepted, bucket = [], {"tokens": 2.0, "at": time.monotonic()}

    def intercept(call):
        now = time.monotonic()
        bucket.update(tokens=min(2.0, bucket["tokens"] + (now - bucket["at"]) / INTERVAL), at=now)
        if bucket["tokens"] < 1:
            return Answer(b"<html>Limite</html>", 429, "text/html")
        bucket["tokens"] -= 1
        accepted.append(now)
        return None

    server.intercept = intercept
    return accepted


def run(report, scale):
    with tempfile.TemporaryDirectory() as folder, local_sources() as one, local_sources() as other:
        settings = {**one.settings, "siconfi_base_url": other.settings["siconfi_base_url"]}
        home = Home(
            Path(folder) / "home", {**settings, "pncp_contratacoes_interval": INTERVAL, "siconfi_interval": INTERVAL}
        )
        hosts = {"pncp-contratacoes": limit(one), "siconfi": limit(other)}
        towns = tuple(f"43{number:05}" for number in range(max(20, int(200 * scale))))
        year = {"start": date(2025, 1, 1), "end": date(2025, 12, 31)}
        requests = {"pncp-contratacoes": Request(towns[::20], **year), "siconfi": Request(towns, **year)}
        assert not refresh(home.lake, [(source_named(slug), request) for slug, request in requests.items()]).problems
    for slug, times in hosts.items():
        share = 100 * (len(times) - 1) * INTERVAL / (times[-1] - times[0])
        report(f"`{slug}`, {len(times)} requests", share, "% of the allowed rate", "at least 90", share >= 90)
    first, last = (sorted(times[end] for times in hosts.values()) for end in (0, -1))
    overlap = 100 * max(0, last[0] - first[1]) / min(times[-1] - times[0] for times in hosts.values())
    report("The two hosts at the same time", overlap, "% of the shorter", "in parallel", overlap > 80)
