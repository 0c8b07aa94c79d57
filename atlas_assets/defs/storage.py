"""Dagster's storage, chosen by the same setting as the catalog. Stock YAML can name only one backend."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage
from filelock import FileLock

from atlas_assets.lake.catalog import postgres_url
from atlas_assets.settings import Settings


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    """Dagster's SQLite logs open a new engine for every statement, which is most of a small run's time."""

    @cached_property
    def _engine(self) -> sa.Engine:
        engine = sa.create_engine(self._conn_string, connect_args={"timeout": 120}, max_overflow=-1)
        sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL"))
        return engine

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    @cached_property
    def _tables(self) -> list[str]:
        return sa.inspect(self._engine).get_table_names()

    def dispose(self) -> None:
        super().dispose()  # type: ignore[no-untyped-call]
        self._engine.dispose()


class AtlasStorage(DagsterSqliteStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        Path(base_dir).mkdir(parents=True, exist_ok=True)
        with FileLock(f"{base_dir}/storage.lock"):  # two first runs would both create the tables
            super().__init__(base_dir, inst_data)
            self._event_log_storage = PooledEventLog(f"{base_dir}/events")  # type: ignore[assignment]

    @classmethod
    def config_type(cls) -> Any:
        return {"home": dg.Field(str, is_required=False), "url": dg.Field(str, is_required=False)}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Any:
        """With no config, the settings come from the environment."""
        settings = Settings.load(config_value.get("home"))
        if url := config_value.get("url", postgres_url(settings)):
            from dagster_postgres import DagsterPostgresStorage

            return DagsterPostgresStorage(url, should_autocreate_tables=True, inst_data=inst_data)
        return cls(str(settings.home / "dagster"), inst_data)
