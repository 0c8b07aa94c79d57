import socket
import threading
import time

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from atlas_assets.discovery import declared
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.lake import publications, releases
from atlas_assets.lake.catalog import FORMAT_VERSION
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import lease
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.schema import METADATA
from atlas_assets.lake.schema.publishing import leases
from atlas_assets.settings import Settings
from atlas_assets_tests.builders import EVIDENCE, a_contract


def test_the_format_version_is_stamped_and_a_newer_one_is_refused(home):
    assert home.lake.catalog.read(sa.text("SELECT version_num FROM atlas_format")) == [(str(FORMAT_VERSION),)]
    home.lake.catalog.write(sa.text("UPDATE atlas_format SET version_num = '999'"))

    with pytest.raises(AtlasError, match="needs a newer Atlas"):
        Lake.open(home.path)


def test_the_migrations_give_the_declared_schema(home):
    declared(sa.Table, "atlas_assets.lake.schema")
    with home.lake.catalog.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "atlas_format"})
        assert compare_metadata(context, METADATA) == []


def test_two_writers_cannot_both_follow_one_publication_or_release(home):
    home.load("pncp", [a_contract()], only=EVIDENCE)
    assert releases.commit(home.lake, releases.load(home.lake)) is None

    rival = Publication(dataset="evidence_pncp", table="atlas_evidences", partition="2025-03", files=())
    with pytest.raises(AtlasError, match="another writer"), home.lake.catalog.transaction() as connection:
        publications.insert(connection, [rival])


def test_a_lease_admits_one_writer_at_a_time(home):
    inside, seen = [], []

    def write():
        with lease(home.lake.catalog, "x"):
            inside.append(1)
            time.sleep(0.05)
            seen.append(len(inside))
            inside.pop()

    writers = [threading.Thread(target=write) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, writers))
    assert seen == [1, 1, 1]


@pytest.mark.parametrize(("holder", "left"), [("elsewhere:1:x", -1), (f"{socket.gethostname()}:4194303:x", 10**6)])
def test_a_lease_is_taken_over_when_it_expired_or_its_holder_died(home, holder, left):
    home.lake.catalog.write(leases.insert().values(name="x", holder=holder, expires_at=time.time() + left))

    with lease(home.lake.catalog, "x"):
        assert home.lake.catalog.read(sa.select(leases.c.holder)) != [(holder,)]


def test_settings_come_from_the_environment_before_the_file(tmp_path, monkeypatch):
    saved = 'contact = "ação"\r\nMEMORY_MB = 5\r\n[pncp-contratacoes]\r\nbase_url = "a"\r\n'
    (tmp_path / "atlas.toml").write_bytes(saved.encode("utf-8-sig"))
    monkeypatch.setenv("ATLAS_MEMORY_MB", "muito")
    settings = Settings.load(tmp_path)

    assert (settings.text("contact"), settings.text("pncp-contratacoes_base_url")) == ("ação", "a")
    with pytest.raises(UsageError, match="ATLAS_MEMORY_MB must be a number"):
        settings.number("memory_mb", 1)
