"""Real servers on loopback, for the tests that need them."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from atlas_assets_tests.defs.deployed import free_port, until
from atlas_assets_tests.home import ROOT


def program(name):
    folders = [os.environ["PATH"], *Path("/usr/lib/postgresql").glob("*/bin"), *(ROOT / ".tools").glob("*/bin")]
    if not (found := shutil.which(name, path=os.pathsep.join(map(str, folders)))):
        (pytest.fail if os.environ.get("ATLAS_TEST_REQUIRE_SERVICES") else pytest.skip)(f"{name}: .ci/run installs it")
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _serving(command, ready, stop=15, **options):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        try:
            until(lambda: process.poll() is not None or ready(), 90)
            assert process.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            process.send_signal(stop)


@contextmanager
def postgres():
    port, user = free_port(), "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    initdb, server, probe = map(program, ("initdb", "postgres", "pg_isready"))
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        here = {"user": user, "cwd": folder}
        arguments = ["-D", folder, "-U", "atlas", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([initdb, *arguments], check=True, capture_output=True, **here)
        command = [server, "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-c", "log_min_messages=fatal"]
        ready = [probe, "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "atlas", "-d", "postgres"]
        with _serving(command, lambda: subprocess.call(ready) == 0, stop=2, **here):
            yield f"postgresql://atlas@127.0.0.1:{port}/postgres"


@contextmanager
def redis():
    port = free_port()
    with _serving(
        [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""], lambda: listens(port)
    ):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def s3():
    """Yields the variables that point S3 clients at a server with the bucket `atlas`."""
    import boto3

    port = free_port()
    env = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = [program("moto_server"), "--host", "127.0.0.1", "--port", port]
    with _serving(command, lambda: listens(port), stderr=subprocess.DEVNULL):
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        boto3.client("s3", "us-east-1", endpoint_url=env["AWS_ENDPOINT_URL"], **keys).create_bucket(Bucket="atlas")
        yield env
