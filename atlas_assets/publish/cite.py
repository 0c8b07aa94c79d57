"""Citations of a release, a table, a record or a comparison, down to the files that the government served."""

import platform
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib import metadata
from typing import Any

import msgspec

from atlas_assets.errors import NotFound
from atlas_assets.evidence.tables import COVERAGE, EVIDENCES, REJECTS
from atlas_assets.lake import publications, suppressions
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.relations import table_sql
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.publish.manifests import SourceFile, snapshot_rows, source_file, with_inputs
from atlas_assets.publish.reader import COMPARISON_HISTORY, COMPARISON_RUNS, Reader
from atlas_assets.sources import all_sources
from atlas_assets.sources.population import POPULATION

# The libraries that read, compute or store what is cited.
LIBRARIES = (
    "atlas-assets", "dagster", "datasus-dbc", "dbc-to-dbf", "dclimplode", "duckdb", "msgspec", "numpy", "pandas",
    "pandera", "pyarrow", "python-calamine",
)  # fmt: skip
_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}


class CitedFile(msgspec.Struct, frozen=True):
    """A source's file, with the Atlas version and the run that first published its records."""

    file: SourceFile
    atlas_version: str
    run_id: str

    def __str__(self) -> str:
        f = self.file
        served = f", dated {f.server_time} by the server" if f.server_time else ""
        return (
            f"{f.uri or f.name} (SHA-256 {f.sha256}, {f.bytes} bytes{served}), collected {f.collected_at:%Y-%m-%d}, "
            f"imported by Atlas {self.atlas_version} in run {self.run_id}"
        )


class Citation(msgspec.Struct, frozen=True):
    """Only `libraries`, which are the citing environment's, can differ between two citations of one release."""

    subject: str | None
    title: str
    publishers: tuple[str, ...]
    release: int
    release_sha256: str
    released_at: datetime
    run_id: str
    atlas_version: str
    files: tuple[CitedFile, ...]
    libraries: dict[str, str]

    @property
    def key(self) -> str:
        return re.sub(r"\W+", "_", f"atlas_{self.release_sha256[:8]}_{self.subject or 'release'}", flags=re.ASCII)

    @property
    def collected(self) -> list[datetime]:
        return sorted(cited.file.collected_at for cited in self.files)

    @property
    def accessed(self) -> datetime:
        return max(self.collected, default=self.released_at)

    def _notes(self) -> list[str]:
        return [
            f"Atlas {self.atlas_version}, release {self.release} (SHA-256 {self.release_sha256}), run {self.run_id}",
            *(f"File: {cited}" for cited in self.files),
            "Libraries: " + ", ".join(f"{name} {version}" for name, version in self.libraries.items()),
        ]

    def text(self) -> str:
        days = dict.fromkeys(f"{at:%Y-%m-%d}" for at in self.collected[:1] + self.collected[-1:])
        collected = f" Collected {' to '.join(days)}." if days else ""
        heading = f"{'; '.join(self.publishers)} ({self.released_at.year}). {self.title}.{collected}"
        return "".join(f"{line}\n" for line in (heading, *(f"{note}." for note in self._notes())))

    def bibtex(self) -> str:
        fields = {
            "author": " and ".join(f"{{{_tex(name)}}}" for name in self.publishers),
            "title": f"{{{_tex(self.title)}}}",
            "year": str(self.released_at.year),
            "version": f"release {self.release}",
            "howpublished": _tex(f"Atlas {self.atlas_version}"),
            "urldate": f"{self.accessed:%Y-%m-%d}",
            "note": _tex(". ".join(self._notes())),
        }
        return f"@misc{{{self.key},\n" + "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items()) + "}\n"

    def csl_json(self) -> str:
        item = {
            "id": self.key,
            "type": "dataset",
            "title": self.title,
            "author": [{"literal": name} for name in self.publishers],
            "publisher": "Atlas",
            "version": f"release {self.release}",
            "issued": _date_parts(self.released_at),
            "accessed": _date_parts(self.accessed),
            "note": ". ".join(self._notes()),
            "custom": self,
        }
        return msgspec.json.format(msgspec.json.encode([item])).decode() + "\n"

    def __str__(self) -> str:
        return self.text()


FORMATS: dict[str, Callable[[Citation], str]] = {
    "text": Citation.text,
    "bibtex": Citation.bibtex,
    "csl-json": Citation.csl_json,
}


def _tex(text: str) -> str:
    return re.sub(r"[\\~^{}&%$#_]", lambda match: _TEX.get(match[0], "\\" + match[0]), text)


def _date_parts(at: datetime) -> dict[str, Any]:
    return {"date-parts": [[at.year, at.month, at.day]]}


def libraries() -> dict[str, str]:
    found = {d.name: d.version for name in LIBRARIES for d in metadata.distributions(name=name)}
    return {"Python": platform.python_version(), **found}


def comparison_row(reader: Reader, uid: str) -> dict[str, Any]:
    suppressions.refuse_suppressed(reader.lake.catalog, uid)
    if not (rows := reader.rows(f"FROM {COMPARISON_HISTORY} WHERE uid = ?", [uid])):
        raise NotFound(f"release {reader.release.number} has no comparison {uid}")
    return rows[0]


def _set_members(reader: Reader, row: dict[str, Any], wanted: dict[str, Any]) -> list[str]:
    """The evidence uids in one input set, read from the publications that the comparison was computed from."""
    from atlas_assets.publish.tables import all_tables
    from atlas_assets.rules.facts import SET_SUMMARY_SQL

    lake, table, where = reader.lake, all_tables()[wanted["tabela"]], wanted["filtro"]
    dataset = f"comparisons_{row['regra'].replace('-', '_')}"
    condition = "".join(f' AND "{name}" = ?' for name in where)
    with lake.connect() as con:
        for made in reversed(publications.every(lake.catalog)):
            if (made.dataset, made.partition) != (dataset, f"{row['ano']:04}"):
                continue
            inputs = [p for p in publications.by_id(lake.catalog, made.inputs) if p.table == table.name]
            if all(lake.store.exists(f.area, f.sha256) for p in inputs for f in p.of("rows", "retired")):
                sql = f"""SELECT {SET_SUMMARY_SQL}, list(evidence_uid)
                    FROM ({table_sql(lake.scan, table, inputs)}) WHERE true{condition}"""
                [(_, digest, uids)] = con.execute(sql, list(where.values())).fetchall()
                if digest == wanted["sha256"]:
                    return list(uids)
    raise NotFound(f"the {table.name} rows behind {row['uid']} are no longer all stored: one was suppressed")


def input_sets(reader: Reader, row: dict[str, Any]) -> list[list[str]]:
    """For each input set of a comparison's manifest, its evidence uids."""
    sets = msgspec.json.decode(row["manifesto"]).get("conjuntos", [])
    return [sorted(_set_members(reader, row, wanted)) if wanted["registros"] else [] for wanted in sets]


def _snapshots_of(reader: Reader, condition: str, value: Any) -> list[Any]:
    found = reader.rows(f"SELECT DISTINCT snapshot_sha256, coletado_em FROM atlas_evidences WHERE {condition}", [value])
    wanted = {tuple(row.values()) for row in found}
    rows = snapshot_rows(reader.lake, snapshots.c.sha256, {digest for digest, _ in wanted})
    return [row for row in rows if (row.sha256, row.coletado_em) in wanted]


def _snapshots_behind(reader: Reader, chosen: Sequence[Publication]) -> list[Any]:
    own = [p for p in chosen if any(file.snapshots for file in p.files)]
    lineage = [*own, *with_inputs(reader.lake, (p for p in chosen if p not in own)).values()]
    return snapshot_rows(reader.lake, snapshots.c.id, {n for p in lineage for f in p.files for n in f.snapshots})


def _subject(reader: Reader, subject: str | None, scope: str | None) -> tuple[str, list[Any]]:
    """The title, and the snapshots behind it."""
    number = reader.release.number
    if subject is None:
        return f"Official public data, Atlas release {number}", _snapshots_behind(
            reader, reader.publications(EVIDENCES.name)
        )
    if subject.startswith("cmp_"):
        row = comparison_row(reader, subject)
        uids = [*row["evidence_uids"], *(uid for members in input_sets(reader, row) for uid in members)]
        title = f"Comparison {subject}: rule {row['regra']}, version {row['regra_versao']}"
        return title, _snapshots_of(reader, "evidence_uid IN (SELECT unnest(?::VARCHAR[]))", uids)
    if subject.startswith(("ev_", "urn:")):
        suppressions.refuse_suppressed(reader.lake.catalog, subject)
        found = reader.rows(
            """SELECT urn, evidence_uid FROM atlas_evidences WHERE ? IN (urn, evidence_uid)
            ORDER BY atual DESC, ausente_desde NULLS LAST LIMIT 1""",
            [subject],
        )
        if not found:
            raise NotFound(f"release {number} has no record {subject}")
        urn, uid = found[0].values()
        return f"Record {urn}, version {uid}", _snapshots_of(reader, "evidence_uid = ?", uid)
    if subject == POPULATION:
        condition = "urn SIMILAR TO 'urn:atlas:br:ibge:agregado:(93|9324):.*' AND atual AND starts_with(dia::TEXT, ?)"
        rows = _snapshots_of(reader, condition, scope or "")
    else:
        name = {COMPARISON_HISTORY: COMPARISON_RUNS, COVERAGE.name: EVIDENCES.name, REJECTS.name: EVIDENCES.name}.get(
            subject, subject
        )
        names = (name, f"evidence_{name.replace('-', '_')}")
        chosen = [p for p in reader.release.publications if p.table == name or p.dataset in names]
        rows = _snapshots_behind(reader, [p for p in chosen if p.partition.startswith(scope or "")])
    title = f"{subject}, {scope}" if scope else subject
    if not rows:
        raise NotFound(f"release {number} has no table, source, record or comparison {title}")
    return title, rows


def cite(reader: Reader, subject: str | None = None, scope: str | None = None) -> Citation:
    """`subject` is a table, a source, a URN, an evidence uid or a comparison uid; None is the whole release.

    `scope` keeps to the partitions of a table that start with it, such as `2022` or `2022|AC`.
    """
    release = reader.release
    title, rows = _subject(reader, subject, scope and scope.upper())
    first: dict[int, Publication] = {}
    for p in sorted(publications.every(reader.lake.catalog), key=lambda p: (not p.passed, p.id)):
        for number in (number for file in p.files for number in file.snapshots):
            first.setdefault(number, p)
    files = tuple(CitedFile(source_file(row), first[row.id].atlas_version, first[row.id].run_id) for row in rows)
    publishers = sorted({all_sources()[row.fonte].publisher for row in rows}) or ["Atlas"]
    return Citation(
        subject,
        f"{title} (fictional demonstration data)" if release.fictional else title,
        tuple(publishers),
        release.number,
        release.sha256,
        release.created_at,
        release.run_id,
        release.atlas_version,
        files,
        libraries(),
    )
