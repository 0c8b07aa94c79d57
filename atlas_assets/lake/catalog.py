"""The catalog: SQLite in the home folder, or Postgres by `ATLAS_DATABASE_URL`."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.settings import Settings

# The Alembic revision is the storage format's version, for the catalog and the files alike.
FORMAT_VERSION = 1
_VERSION_TABLE = "atlas_format"  # Dagster keeps its own `alembic_version` in the same Postgres database
_MIGRATION_LOCK = 0x41544C4153


def postgres_url(settings: Settings) -> str | None:
    """The URL with the driver that dagster-postgres installs, which is not SQLAlchemy's default."""
    if not (url := settings.text("database_url")):
        return None
    scheme, _, rest = url.partition("://")
    if not scheme.startswith("postgres"):
        raise UsageError("ATLAS_DATABASE_URL must start with postgresql://")
    return f"postgresql+psycopg2://{rest}"


def _sqlite(path: Path) -> sa.Engine:
    from filelock import FileLock

    if not path.exists():
        with FileLock(f"{path}.lock"):  # switching to WAL does not wait for other connections
            first = sqlite3.connect(path)
            first.execute("PRAGMA journal_mode=WAL")
            first.close()
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 120, "isolation_level": None},
        max_overflow=-1,
    )
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA journal_mode=WAL"))
    return engine


class Catalog:
    def __init__(self, settings: Settings) -> None:
        url = postgres_url(settings)
        self.engine = sa.create_engine(url, pool_pre_ping=True) if url else _sqlite(settings.home / "catalog.db")
        try:
            self._migrate()
        except sa.exc.DatabaseError as error:
            raise AtlasError(f"the catalog cannot be opened: {str(error.orig).splitlines()[0]}") from error

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self.engine.dialect.name == "sqlite":
                # A transaction that reads first and writes later would fail without waiting its turn.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def write(self, statement: sa.Executable) -> int:
        """Runs one statement in its own transaction, and returns the rows affected."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def read(self, query: sa.Executable) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def _migrate(self) -> None:
        with self.engine.connect() as connection:
            stamped = sa.inspect(connection).has_table(_VERSION_TABLE)
            version = connection.scalar(sa.text(f"SELECT version_num FROM {_VERSION_TABLE}")) if stamped else 0
        if int(version) > FORMAT_VERSION:
            raise AtlasError(f"this home has storage format {version}, and needs a newer Atlas")
        if int(version) < FORMAT_VERSION:
            from alembic import command, config

            with self.transaction() as connection:
                if self.engine.dialect.name == "postgresql":
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                alembic = config.Config(attributes={"connection": connection, "table": _VERSION_TABLE})
                alembic.set_main_option("script_location", "atlas_assets.lake:migrations")
                command.upgrade(alembic, "head")
