"""Dagster's storage, chosen by the same setting as the catalog. Stock YAML can name only one backend."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.schedules import SqliteScheduleStorage
from dagster._core.storage.sqlite import create_db_conn_string
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage
from filelock import FileLock

from atlas_assets.lake.catalog import postgres_url
from atlas_assets.settings import Settings

_CREATION_LOCK = 0x44414753544552


class _Pooled:
    """Dagster's SQLite storages open a new engine for every statement, which is most of a small run's time."""

    _conn_string: str

    @cached_property
    def _engine(self) -> sa.Engine:
        engine = sa.create_engine(self._conn_string, connect_args={"timeout": 120}, max_overflow=-1)
        sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL"))
        return engine

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        super().dispose()  # type: ignore[misc]
        self._engine.dispose()


class _Runs(_Pooled, SqliteRunStorage):
    pass


class _Events(_Pooled, ConsolidatedSqliteEventLogStorage):
    _connect = _Pooled.connect

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    @cached_property
    def _tables(self) -> list[str]:
        return sa.inspect(self._engine).get_table_names()


def _created(folder: Path, create: Callable[[str], Any]) -> str:
    """The database appears whole or not at all: Dagster never repairs one whose creation was cut short."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name("storage.lock")), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                create(f"{scratch}/new").dispose()
                Path(scratch, "new").rename(folder)
    return str(folder)


def _postgres(url: str, inst_data: Any) -> Any:
    """In the schema `dagster`, since some of its tables have the names of the catalog's."""
    from dagster_postgres import DagsterPostgresStorage

    address = sa.make_url(url)
    options = f"{address.query.get('options', '')} -csearch_path=dagster".strip()
    own = address.update_query_dict({"options": options}).render_as_string(hide_password=False)
    with sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.execute(sa.select(sa.func.pg_advisory_lock(_CREATION_LOCK)))  # until this connection closes
        connection.execute(sa.schema.CreateSchema("dagster", if_not_exists=True))
        return DagsterPostgresStorage(own, should_autocreate_tables=True, inst_data=inst_data)


class AtlasStorage(DagsterSqliteStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self.base_dir, self._inst_data = base_dir, inst_data
        runs = _created(Path(base_dir, "runs"), SqliteRunStorage.from_local)
        self._run_storage = _Runs(create_db_conn_string(runs, "runs"))
        self._event_log_storage = _Events(_created(Path(base_dir, "events"), _Events))  # type: ignore[assignment]
        schedules = _created(Path(base_dir, "schedules"), SqliteScheduleStorage.from_local)
        self._schedule_storage = SqliteScheduleStorage(create_db_conn_string(schedules, "schedules"))
        super(DagsterSqliteStorage, self).__init__()  # type: ignore[no-untyped-call]

    @classmethod
    def config_type(cls) -> Any:
        return {"home": dg.Field(str, is_required=False), "url": dg.Field(str, is_required=False)}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Any:
        """With no config, the settings come from the environment."""
        settings = Settings.load(config_value.get("home"))
        if url := config_value.get("url", postgres_url(settings)):
            return _postgres(url, inst_data)
        return cls(str(settings.home / "dagster"), inst_data)
