"""The application over a home: in this process, or on a loopback port."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from bs4 import BeautifulSoup
from fastapi.testclient import TestClient

from atlas_assets.serve.app import create_app

API = "/api/public/atlas"


def client_of(home):
    return TestClient(create_app(home.lake))


def soup(response):
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "lxml")


def pages(client, url, items, **parameters):
    """Every item behind a cursor."""
    found = []
    while True:
        page = client.get(url, params=parameters).json()
        found += page[items]
        if page["proximo"] is None:
            return found
        parameters["cursor"] = page["proximo"]


@contextmanager
def listening(home):
    server = uvicorn.Server(uvicorn.Config(create_app(home.lake), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        while thread.is_alive() and not server.started:
            time.sleep(0.02)
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
