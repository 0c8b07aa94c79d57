"""Tests each claim of coverage against what was really parsed, and cuts it into partitions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from atlas_assets.collect.request import EVERYTHING, RETRACTED, Claim
from atlas_assets.evidence.extract import Extraction
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import UNDATED, Grain
from atlas_assets.sources.model import Kind, Source

_COLUMNS = "fonte, tipo, ente_codigo, escopo, inicio, fim, estado, motivo, observado_em"
ONLY_SEATED = "o arquivo pode ter só alguns órgãos ou unidades deste ente, e foi importado sem --national"


def _is_one_of(kinds: Iterable[Kind]) -> str:
    return f"(tipo IN ({', '.join(literal(kind.name) for kind in kinds) or literal('')}))"


class Ledger:
    """Remembers which records each snapshot held, so that claims can be counted."""

    def __init__(self, con: Connection, source: Source) -> None:
        self._con, self._source = con, source
        self._collected: list[tuple[Any, ...]] = []
        con.execute("""
            CREATE OR REPLACE TABLE lidos (
                snapshot_id BIGINT, tipo VARCHAR, ente_codigo VARCHAR, escopo VARCHAR, dia DATE, registro UBIGINT,
                visto_em TIMESTAMP);
            CREATE OR REPLACE TABLE cobertos (
                tipo VARCHAR, ente_codigo VARCHAR, escopo VARCHAR, inicio DATE, fim DATE, motivo VARCHAR,
                observado_em TIMESTAMP)""")

    def note_incoming(self) -> None:
        self._con.execute("""INSERT INTO lidos
            SELECT snapshot_id, tipo, ente_codigo, escopo, dia, md5_number_lower(urn), visto_em FROM incoming""")

    def settle(self, claim: Claim, extractions: Mapping[int, Extraction]) -> str | None:
        """Records the claim. Returns a message when it falls short of the publisher's own count."""
        parts = [extractions[number] for number in claim.snapshots]
        shortfall, message = claim.shortfall, None
        if not shortfall and any(part.error or part.rejects for part in parts):
            shortfall = "há registros que não puderam ser lidos"
        expected = claim.expected or (sum({t for part in parts for t in part.totals}) if claim.imported else 0)
        if expected and not shortfall:
            sql = "SELECT count(DISTINCT registro) FROM lidos WHERE snapshot_id IN (SELECT unnest(?))"
            [(found,)] = self._con.execute(sql, [list(claim.snapshots)]).fetchall()
            if found < expected:
                shortfall = f"{found} registros distintos de {expected} declarados pela fonte"
                message = f"{found:,} distinct records of the {expected:,} that the publisher counts"
        if claim.imported:
            self._imported(claim, shortfall)
        else:
            rows = [(c.kind, c.ente, c.scope, c.start, c.end, shortfall, claim.observed_at) for c in claim.covers]
            self._collected += rows
        return message

    def _imported(self, claim: Claim, shortfall: str | None) -> None:
        """A file covers the entes in it. Removal is inferred only between its first and last record.

        The files of a register are one reading for each date.
        """
        start, end, at = (f"{literal(str(v)) if v else 'NULL'}::DATE" for v in (*claim.period, claim.observed_at))
        records = f"lidos WHERE snapshot_id IN (SELECT unnest({list(claim.snapshots)}))"
        whole = _is_one_of(kind for kind in self._source.kinds if kind.whole)
        dated = f"{records} AND NOT {whole}"
        by_year = f"CASE WHEN {start} IS NULL THEN year(dia) END"
        years = f"""coalesce({start}, date_trunc('year', min(dia))::DATE),
            coalesce({end}, least(make_date(year(max(dia)), 12, 31), greatest(max(dia), {at})))"""
        between = f"coalesce({start}, min(dia)), coalesce({end}, max(dia))"
        seated = _is_one_of(kind for kind in self._source.kinds if kind.by_seat and not claim.national)
        partial = "true" if shortfall else f"({seated} AND length(ente_codigo) IS DISTINCT FROM 7)"
        bodies = not shortfall and self._one_body_each(dated, partial)
        self._con.execute(
            f"""INSERT INTO cobertos SELECT *, $at FROM (
                SELECT tipo, ente_codigo, NULL, min(dia), max(dia), coalesce($why, '{ONLY_SEATED}')
                FROM {dated} AND {partial} AND ente_codigo IS NOT NULL
                GROUP BY tipo, ente_codigo, {self._source.grain.key_sql("dia")}
                UNION ALL
                SELECT tipo, ente_codigo, NULL, {years}, NULL FROM {dated} AND NOT {partial} AND ente_codigo IS NOT NULL
                GROUP BY tipo, ente_codigo, {by_year}
                UNION ALL
                SELECT tipo, NULL, escopo, {years if bodies else between}, NULL
                FROM {dated} AND ({bodies} OR NOT {partial}) AND escopo IS NOT NULL GROUP BY tipo, escopo, {by_year})
            UNION ALL
            SELECT DISTINCT tipo, '{EVERYTHING}', '{EVERYTHING}', NULL, NULL, $why, visto_em FROM {records} AND {whole}
            """,
            {"why": shortfall, "at": claim.observed_at},
        )

    def _one_body_each(self, dated: str, no_towns: str) -> bool:
        """Whether each file is one body's own listing, and none a town's. Such a file speaks for its body alone."""
        [(each,)] = self._con.execute(f"""SELECT bool_and(sozinho) FROM (
            SELECT bool_and({no_towns}) AND min(escopo) = max(escopo) AS sozinho FROM {dated} GROUP BY snapshot_id)
        """).fetchall()
        return bool(each)

    def rows(self) -> pa.Table:
        """The settled covers, each cut at the partitions' edges, with the column `particao`."""
        if self._collected:
            columns = [pa.array(column) for column in zip(*self._collected, strict=True)]
            self._con.from_arrow(pa.table(columns, list("abcdefg"))).insert_into("cobertos")
        grain = self._source.grain
        cut = f"SELECT *, '{UNDATED}' AS particao FROM cobertos"
        if grain is not Grain.NONE:
            cut += f""" WHERE inicio IS NULL UNION ALL
                SELECT * EXCLUDE (de) REPLACE (greatest(inicio, de::DATE) AS inicio,
                    least(fim, (de + INTERVAL 1 {grain})::DATE - 1) AS fim), {grain.key_sql("de")}
                FROM (SELECT *, unnest(generate_series(date_trunc('{grain}', inicio)::TIMESTAMP, fim::TIMESTAMP,
                    INTERVAL 1 {grain})) AS de FROM cobertos)"""
        return self._con.sql(
            f"""SELECT {_COLUMNS}, particao FROM (
                SELECT *, ? AS fonte, CASE WHEN motivo IS NULL THEN 'completa' ELSE 'parcial' END AS estado
                FROM ({cut}))""",
            params=[self._source.slug],
        ).to_arrow_table()


def merged(lake: Lake, con: Connection, stored: Sequence[File], new: pa.Table) -> tuple[pa.Table, str]:
    """A partition's coverage, and a hash of it that is blind to dates which only confirm it again.

    Every reading of a register is kept, because a rule asks what was listed on a given day. For a
    period, the latest reading says all that the earlier ones did. A retraction voids the complete readings
    before it, and ends with the next one.
    """
    con.register("novos", new)
    earlier = f" UNION ALL BY NAME SELECT {_COLUMNS} FROM {lake.scan(stored)}" if stored else ""
    rows = con.sql(f"""
        WITH leituras AS (SELECT DISTINCT * FROM (FROM novos{earlier})),
            retiradas AS (FROM leituras WHERE motivo = '{RETRACTED}'), validas AS (
            FROM leituras l ANTI JOIN retiradas r ON l.tipo = r.tipo AND l.ente_codigo = r.ente_codigo
                AND l.motivo IS NULL AND l.observado_em < r.observado_em AND l.inicio <= r.fim AND r.inicio <= l.fim
        )
        FROM validas r ANTI JOIN (FROM validas WHERE motivo IS NULL) l
            ON l.tipo = r.tipo AND l.ente_codigo = r.ente_codigo AND r.motivo = '{RETRACTED}'
            AND l.observado_em > r.observado_em AND l.inicio <= r.inicio AND r.fim <= l.fim
        QUALIFY inicio IS NULL OR escopo IS NOT NULL OR row_number() OVER (
            PARTITION BY tipo, ente_codigo, escopo, inicio, estado, motivo = '{RETRACTED}'
            ORDER BY fim DESC, observado_em DESC) = 1
        ORDER BY ALL""").to_arrow_table()
    con.register("novos", rows)
    [(digest,)] = con.execute("""
        SELECT sha256(coalesce(string_agg(linha, '|' ORDER BY linha), '')) FROM (
            SELECT concat_ws(' ', tipo, ente_codigo, inicio, estado, CASE WHEN inicio IS NULL
                THEN min(observado_em)::DATE WHEN max(fim) < max(observado_em)::DATE - 1 THEN max(fim) END) AS linha
            FROM novos WHERE ente_codigo IS NOT NULL GROUP BY tipo, ente_codigo, inicio, estado)""").fetchall()
    return rows, digest
