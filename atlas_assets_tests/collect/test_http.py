import itertools
import subprocess
import sys
import time

import pytest

from atlas_assets.collect.http import Blocked, FetchFailed, Http
from atlas_assets.collect.pace import Pace
from atlas_assets.demo.server import Answer
from atlas_assets.lake.schema.collection import paces

OK = Answer(b"{}")


@pytest.fixture
def fetch(home, sources):
    home.values.update(http_backoff="0.001", http_attempts="3", http_timeout="0.3")

    def fetch(*answers):
        script = itertools.chain(answers, itertools.repeat(answers[-1]))
        sources.intercept = lambda call: answer() if callable(answer := next(script)) else answer
        return Http(home.lake, "pncp", 1).fetch(sources.settings["pncp_base_url"] + "/x")

    return fetch


@pytest.mark.parametrize(
    "fault",
    [Answer(b"<html>", 429, "text/html"), Answer(b"erro", 500), Answer(b'{"data": ['), lambda: time.sleep(0.6) or OK],
    ids=["429", "500", "cut", "hang"],
)
def test_a_transient_error_is_tried_again(fetch, sources, fault):
    assert fetch(fault, OK).json == {}
    assert sources.calls[0].headers["user-agent"].startswith("Atlas/")


def test_retries_end(fetch, sources):
    with pytest.raises(FetchFailed, match=r"HTTP 503 \(3 attempts\)"):
        fetch(Answer(status=503))
    assert len(sources.calls) == 3


@pytest.mark.parametrize(
    ("answer", "error"),
    [(Answer(status=400), FetchFailed), (Answer(status=403), Blocked), (Answer(b"\n<!DOCTYPE html><p>"), Blocked)],
)
def test_a_refusal_or_a_block_page_is_not_tried_again(fetch, sources, answer, error):
    with pytest.raises(error):
        fetch(answer)
    assert len(sources.calls) == 1


def test_retry_after_is_honoured_up_to_a_limit(fetch, monkeypatch):
    waits = []
    monkeypatch.setattr("atlas_assets.collect.pace.time.sleep", waits.append)
    fetch(Answer(status=429, headers={"Retry-After": "300"}), OK)
    assert 200 < max(waits) <= 301
    with pytest.raises(FetchFailed, match="asked to wait 86400 s"):
        fetch(Answer(status=429, headers={"Retry-After": "86400"}))


def test_the_pace_slows_after_a_refusal_and_recovers(home, monkeypatch):
    monkeypatch.setattr("atlas_assets.collect.pace.time.sleep", lambda seconds: None)
    pace = Pace(home.lake.catalog, "host", 2)

    def next_gap():
        [before] = home.lake.catalog.read(paces.select())
        pace.wait()
        return home.lake.catalog.read(paces.select())[0].next_at - before.next_at

    pace.slow_down(1000)
    gaps = [next_gap() for _ in range(40)]
    assert gaps[0] > 3.5
    assert 2 <= gaps[-1] < 2.2
    assert len(set(gaps[-4:])) > 1


def test_the_pace_holds_across_processes(home, monkeypatch):
    book = f"""
from atlas_assets.collect.pace import Pace
from atlas_assets.lake.lake import Lake
Pace(Lake.open({str(home.path)!r}).catalog, "host", 1000).wait()"""
    subprocess.run([sys.executable, "-c", book], check=True)
    waits = []
    monkeypatch.setattr("atlas_assets.collect.pace.time.sleep", waits.append)
    Pace(home.lake.catalog, "other host", 1000).wait()
    Pace(home.lake.catalog, "host", 1000).wait()

    assert waits[0] < 1 < 900 < waits[1]
