"""Which sightings of a record are new versions, and which version is current.

Both are functions of the set of sightings, not of the order in which they arrived.
"""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from atlas_assets.evidence.canonical import UID_SQL
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Grain

# The record's own update time, else the file's date, else collection time; on a tie, the newer parser.
_RANK = "coalesce(atualizado, ''), visto_em, parser_versao, coletado_em, content_hash"
SIGHTING = "urn, content_hash, atualizado, visto_em, parser_versao, coletado_em"


def _stored(lake: Lake, files: Sequence[File]) -> str:
    """The versions and later sightings in the files; a sighting has no `versao`."""
    parts = [
        f"SELECT {SIGHTING}, {version} AS versao, filename FROM {lake.scan(chosen, 'filename = true')}"
        for role, version in (("rows", "versao"), ("seen", "NULL::INTEGER"))
        if (chosen := [file for file in files if file.role == role])
    ]
    none = f"SELECT {SIGHTING}, NULL::INTEGER AS versao, '' AS filename FROM incoming WHERE false"
    return " UNION ALL ".join([none, *parts])


class Holdings:
    """Which stored file holds which record, by hash. Each file is read once, however many waves come."""

    def __init__(self, lake: Lake, con: Connection) -> None:
        self._lake, self._con = lake, con
        self._numbers: dict[File, int] = {}
        con.execute("CREATE TABLE guardados (registro UBIGINT, arquivo UINTEGER)")

    def of_incoming(self, files: Sequence[File]) -> list[File]:
        """Those of the files that may hold a record of the table `incoming`."""
        if new := list({file.sha256: file for file in files if file not in self._numbers}.values()):
            first = len(self._numbers)
            self._con.execute(
                f"INSERT INTO guardados SELECT hash(urn), {first} + file_index FROM {self._lake.scan(new)}"
            )
            self._numbers |= {file: number for number, file in enumerate(new, first)}
        query = "SELECT DISTINCT arquivo FROM guardados WHERE registro IN (SELECT hash(urn) FROM incoming)"
        found = {number for (number,) in self._con.execute(query).fetchall()}
        return [file for file, number in self._numbers.items() if number in found]


def assign(
    lake: Lake, con: Connection, holdings: Holdings, stored: Mapping[str, Sequence[File]], grain: Grain
) -> pa.Table:
    """For each `linha` of the table `incoming`: its partition and, if it is a new version, `versao`.

    A run of equal contents in a record's timeline is one version, so A, B, A is three. A record stays
    in the partition where it was first stored.
    """
    partitions = {file: key for key, group in stored.items() for file in group if file.role in ("rows", "seen")}
    files = holdings.of_incoming(list(partitions))
    places = ", ".join(f"({literal(lake.paths([file])[0])}, {literal(partitions[file])})" for file in files)
    return con.sql(f"""
        WITH known AS MATERIALIZED (
            SELECT {SIGHTING}, versao, particao, NULL AS linha, NULL AS dia, false AS replay
            FROM ({_stored(lake, files)})
            SEMI JOIN incoming USING (urn)
            JOIN (VALUES {places or "('', '')"}) places (filename, particao) USING (filename)
        ), seen_twice AS MATERIALIZED (
            SELECT urn FROM known UNION (SELECT urn FROM incoming GROUP BY urn HAVING count(*) > 1)
        ), timeline AS (
            FROM known UNION ALL
            SELECT {SIGHTING}, NULL, NULL, linha, dia, replay FROM incoming SEMI JOIN seen_twice USING (urn)
        ), marked AS (
            SELECT *, row_number() OVER w AS ordem, lag(content_hash) OVER w IS DISTINCT FROM content_hash AS muda,
                lag(parser_versao) OVER w <> parser_versao
                    AND lag(atualizado) OVER w IS NOT DISTINCT FROM atualizado AS outro_parser
            FROM timeline WINDOW w AS (PARTITION BY urn ORDER BY {_RANK}, linha NULLS FIRST)
        ), runs AS (
            SELECT *, count(*) FILTER (muda) OVER (PARTITION BY urn ORDER BY ordem) AS trecho FROM marked
        ), decided AS (
            SELECT r.*, muda AND s.urn IS NULL AS nova
            FROM runs r LEFT JOIN (SELECT DISTINCT urn, trecho FROM runs WHERE linha IS NULL) s USING (urn, trecho)
        ), numbered AS (
            SELECT linha, urn, content_hash, nova, replay OR outro_parser AS reprocessada,
                coalesce(max(particao) OVER whole, first({grain.key_sql("dia")}) OVER whole) AS particao,
                (coalesce(max(versao) OVER whole, 0)
                    + count(*) FILTER (nova) OVER (PARTITION BY urn ORDER BY ordem))::INTEGER AS versao
            FROM decided
            WINDOW whole AS (PARTITION BY urn ORDER BY ordem ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
            UNION ALL -- most records are seen for the first time, and need no timeline
            SELECT linha, urn, content_hash, true, replay, {grain.key_sql("dia")}, 1
            FROM incoming ANTI JOIN seen_twice USING (urn)
        )
        SELECT linha, particao, nova, versao, CASE WHEN nova THEN {UID_SQL} END AS evidence_uid,
            CASE WHEN reprocessada THEN 'reprocessamento' ELSE 'fonte' END AS causa
        FROM numbered WHERE linha IS NOT NULL ORDER BY linha
    """).to_arrow_table()


def latest_sightings(lake: Lake, con: Connection, files: Sequence[File]) -> pa.Table:
    return con.sql(f"""
        SELECT {SIGHTING} FROM {lake.scan(files)}
        QUALIFY row_number() OVER (PARTITION BY urn, content_hash ORDER BY ({_RANK}) DESC) = 1 ORDER BY ALL
    """).to_arrow_table()


def retired(lake: Lake, con: Connection, files: Sequence[File], oldest_parser: int) -> pa.Table:
    """The versions of one partition that are not current, and since when a removed record is absent.

    A record is absent from the first complete reading of its scope that came after its last sighting.
    One that only parsers before `oldest_parser` gave was a misreading: it is retired, and is not absent.
    """
    versions = lake.scan(file for file in files if file.role == "rows")
    sightings = lake.scan(file for file in files if file.role in ("rows", "seen"))
    coverage = [file for file in files if file.role == "coverage"]
    proofs = f"SELECT * FROM {lake.scan(coverage)} WHERE estado = 'completa' AND escopo IS NOT NULL"
    absent = "SELECT NULL AS chave, NULL::TIMESTAMP AS ausente_desde WHERE false"
    if coverage and (last := con.execute(f"SELECT max(observado_em) FROM ({proofs})").fetchall()[0][0]):
        later = (
            "p.tipo = r.tipo AND p.observado_em > r.visto AND (p.inicio IS NULL OR r.dia BETWEEN p.inicio AND p.fim)"
        )
        absent = f"""
            WITH proofs AS ({proofs}), records AS (
                SELECT evidence_uid, tipo, escopo, dia, visto FROM {versions}
                JOIN (SELECT urn, max(visto_em) AS visto FROM {sightings}
                    WHERE urn IN (SELECT urn FROM {sightings} WHERE visto_em < '{last}')
                    GROUP BY urn HAVING visto < '{last}') USING (urn)
                WHERE visto_em < '{last}' AND evidence_uid NOT IN (SELECT chave FROM superseded)
            )
            SELECT evidence_uid, min(observado_em) FROM (
                SELECT evidence_uid, observado_em FROM records r JOIN proofs p ON p.escopo = r.escopo AND {later}
                UNION ALL
                SELECT evidence_uid, observado_em FROM records r JOIN proofs p ON p.escopo = '*' AND {later}
            ) GROUP BY ALL"""
    misread = f"""UNION SELECT evidence_uid FROM {versions} WHERE urn IN (
        SELECT urn FROM {sightings} GROUP BY urn HAVING max(parser_versao) < {oldest_parser})"""
    return con.sql(f"""
        WITH revised AS (
            SELECT evidence_uid, {SIGHTING}, arg_max(content_hash, ({_RANK})) OVER (PARTITION BY urn) AS vigente
            FROM {sightings} WHERE urn IN (SELECT urn FROM {versions} WHERE versao > 1)
        ), superseded AS (
            SELECT evidence_uid AS chave FROM revised WHERE evidence_uid IS NOT NULL
            QUALIFY row_number() OVER (PARTITION BY urn ORDER BY (content_hash = vigente, {_RANK}) DESC) > 1
            {misread if oldest_parser > 1 else ""}
        )
        SELECT chave, NULL::TIMESTAMP AS ausente_desde FROM superseded UNION ALL ({absent})
    """).to_arrow_table()
