"""The Python API. Only `load()` imports Dagster."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atlas_assets.api import loading
from atlas_assets.api.loading import Loaded, Policy
from atlas_assets.lake.lake import Lake
from atlas_assets.publish import cite, diff, export, manifests
from atlas_assets.publish.cite import Citation
from atlas_assets.publish.diff import Diff, Version
from atlas_assets.publish.reader import Reader
from atlas_assets.settings import Settings
from atlas_assets.sources.scopes import Offer, Outdated, shelves

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def connect(home: Path | str | None = None, release: int | None = None) -> "Atlas":
    """Opens a home (default: `ATLAS_HOME`, else `./.atlas`). With `release`, every read is pinned to it."""
    return Atlas(Lake(Settings.load(home)), release)


class Atlas:
    """One home. Unless it is pinned, each read sees the latest release at that moment."""

    def __init__(self, lake: Lake, release: int | None = None) -> None:
        self.lake, self._pinned = lake, release
        if release is not None:
            Reader(lake, release)  # an unknown release fails here, not at the first query

    def __repr__(self) -> str:
        return f"Atlas({str(self.lake.settings.home)!r}, release={self._pinned or 'latest'})"

    @property
    def _reader(self) -> Reader:
        return Reader(self.lake, self._pinned)

    @property
    def release(self) -> int:
        """The number of the release that a read sees now."""
        return self._reader.release.number

    def pin(self, release: int | None = None) -> "Atlas":
        """The same home, fixed at a release (default: the one that it sees now)."""
        return Atlas(self.lake, self.release if release is None else release)

    def tables(self) -> list[str]:
        return self._reader.names()

    def arrow(self, query: str, parameters: Any = None) -> "pa.Table":
        """The result of one read-only SQL statement. `parameters` fill its `?` or `$name` marks."""
        return self._reader.arrow(query, parameters)

    def sql(self, query: str, parameters: Any = None) -> "pd.DataFrame":
        """The same, in pandas. Columns are Arrow-backed, so money stays exact and a missing number is not NaN."""
        import pandas as pd

        frame: pd.DataFrame = self.arrow(query, parameters).to_pandas(types_mapper=pd.ArrowDtype)
        return frame

    def releases(self) -> list[manifests.ReleaseSummary]:
        return manifests.release_summaries(self.lake)

    def publications(self, dataset: str | None = None, *, run_id: str | None = None) -> list[manifests.Manifest]:
        """Those of the pinned release, else all ever made: `active` tells the ones in use."""
        return manifests.find(self.lake, dataset, run_id, self._pinned)

    def datasets(self) -> list[str]:
        """What `available()` and `load()` take."""
        return list(shelves())

    def available(
        self, dataset: str, *, years: Iterable[int] = (), ufs: Iterable[str] = (), months: Iterable[int] = ()
    ) -> list[Offer]:
        """The scopes that the source lists now. Nothing is stored."""
        return loading.available(self.lake, dataset, loading.Selection.of(years, ufs, months))

    def outdated(self, *datasets: str) -> list[Outdated]:
        """What the source changed since it was loaded; by default, of every dataset held. Nothing is stored."""
        return loading.outdated(self.lake, datasets)

    def load(
        self,
        dataset: str,
        *,
        years: Iterable[int],
        ufs: Iterable[str] = (),
        months: Iterable[int] = (),
        policy: Policy = "replace",
        run_id: str | None = None,
    ) -> Loaded:
        """Brings the scopes up to date, through to a release, and says what became of each."""
        return loading.load(self.lake, dataset, loading.Selection.of(years, ufs, months), policy, run_id)

    def history(self, record: str) -> list[Version]:
        """Every version of the record that a URN or an evidence uid names."""
        return diff.history(self._reader, record)

    def diff(self, before: int, after: int | None = None) -> Diff:
        """What changed between two releases. By default, up to this one."""
        return diff.diff(self.lake, before, self.release if after is None else after)

    def cite(self, subject: str | None = None, *, scope: str | None = None) -> Citation:
        """The release, or one table, source, record or comparison in it."""
        return cite.cite(self._reader, subject, scope)

    def export(self, target: Path | str | None = None, format: str | None = None, tables: Collection[str] = ()) -> Path:
        """Writes the release to a new folder (`parquet`, `csv`) or file (`duckdb`), and returns its path."""
        reader = self._reader
        style = export.format_of(Path(target or ""), format)
        path = Path(target or f"atlas-release-{reader.release.number}{'.duckdb' * (style == 'duckdb')}")
        export.export(reader, path, style, [tables] if isinstance(tables, str) else tables)
        return path

    def bundle(self, uid: str, target: Path | str | None = None) -> Path:
        """Writes a comparison with its evidence as a BagIt ZIP, and returns its path."""
        from atlas_assets.publish.bundle import write_bundle

        reader = self._reader
        path = Path(target or f"{cite.comparison_row(reader, uid)['uid']}.zip")
        with export.whole(path) as draft, draft.open("wb") as out:
            write_bundle(reader, uid, out)
        return path
