"""`atlas serve` as a process."""

import signal
import socket
import subprocess

import httpx
import pytest

from atlas_assets.demo.world import TOWNS


def test_a_port_in_use_is_one_line(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = home.cli("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 1 and "try --port" in result.stderr


@pytest.mark.slow
def test_it_serves_on_loopback_and_stops_on_ctrl_c(demo_home):
    with demo_home.spawn("serve", "--port", 0, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for line in server.stderr for word in line.split() if word.startswith("http://"))
            assert address.startswith("http://127.0.0.1:")
            url = f"{address}api/public/atlas/{TOWNS[0].code}"
            assert httpx.get(url, timeout=60, trust_env=False).json()["nome"] == TOWNS[0].name
            assert httpx.head(url, trust_env=False).status_code == 200
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(30), server.stderr.read()) == (0, "")
