"""From articles to mentions, in three steps, so that each change redoes as little as it can.

The gazetteer changes only when a register's names do. Spans depend on it and on one month's articles.
Merges and new suppliers only change where a span leads, which is a join.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.news import AGENCIES, BODIES, NEWS, PROGRAMMES
from atlas_assets.entities import ids
from atlas_assets.entities.spelling import abbreviates, id_for, letters
from atlas_assets.entities.tables import GAZETTEER, MENTIONS, REDIRECTS, SPANS
from atlas_assets.entities.text.extractor import Extractor, Found
from atlas_assets.entities.text.register import Entry, Register
from atlas_assets.entities.text.runs import head_of
from atlas_assets.lake.relations import table_sql
from atlas_assets.metadata.model import UNDATED, Derivation, Grain
from atlas_assets.progress import progress

_OFFSETS = pa.list_(pa.int32())
_SPAN_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("evidence_uid", "mes", "id", "tipo", "nome", "sigla")]
    + [("data", pa.date32()), ("inicios", _OFFSETS), ("fins", _OFFSETS), ("por_modelo", pa.bool_())]
)


def _gazetteer(inputs: Inputs) -> pa.Table:
    sql = """SELECT 'ibge:' || codigo_ibge, 'LOC', nome, NULL FROM atlas_municipios
        UNION ALL SELECT 'siorg:' || codigo_siorg, 'ORG', nome, sigla FROM atlas_orgaos"""
    entries = {Entry(*row) for row in inputs.con.execute(sql).fetchall() if letters(row[2])}
    if sites := inputs.con.execute("SELECT agencia, nome FROM atlas_agencias WHERE nome IS NOT NULL").fetchall():
        bodies = Register(entry for entry in entries if entry.tipo == "ORG").by_words
        for key, name in (site for site in sites if letters(site[1])):
            kind = "POLICY" if head_of(name.split()[0]) == "POLICY" else "ORG"
            own = id_for(kind, name)
            entries.add(
                Entry(bodies[own].id if own in bodies else own, kind, name, key if abbreviates(key, name) else None)
            )
    for name, others in inputs.con.execute("SELECT nome, outros_nomes FROM atlas_programas").fetchall():
        for other in filter(letters, map(str.strip, (name, *(others or ())))):
            short = other.isupper() and " " not in other
            entries.add(Entry(id_for("POLICY", name), "POLICY", name if short else other, other if short else None))
    rows = sorted(entries, key=str)
    return pa.table({name: pa.array([row[n] for row in rows], pa.string()) for n, name in enumerate(Entry._fields)})


def distinct_articles_sql(news: str) -> str:
    """Ids and addresses both change, so copies are told by publisher, day and title. The fullest one counts."""
    same = "agencia, data, CASE WHEN data IS NULL OR titulo IS NULL THEN urn ELSE lower(trim(titulo)) END"
    return f"""FROM {news} SEMI JOIN (
        SELECT arg_max(urn, (length(texto), urn)) AS urn FROM {news} GROUP BY {same}) USING (urn)"""


def months_of(inputs: Inputs) -> Iterator[tuple[str | None, list[dict[str, Any]]]]:
    """Each month's articles. One stays under the month it was first stored in, even if its date is corrected."""
    for month in progress(inputs.partitions, "mentions"):
        stored = [p for p in inputs.of(NEWS.name) if p.partition == month]
        news = distinct_articles_sql(f"({table_sql(inputs.lake.scan, NEWS, stored)})")
        sql = f"SELECT evidence_uid, content_hash, agencia, data, texto FROM ({news}) ORDER BY urn"
        yield None if month == UNDATED else month, inputs.rows(sql)


def span_table(month: str | None, found: Iterable[tuple[dict[str, Any], Found]], by_model: bool = False) -> pa.Table:
    rows = [
        (a["evidence_uid"], month, *f.entry[:2], f.name, f.acronym, a["data"], *zip(*f.spans, strict=True), by_model)
        for a, f in found
    ]
    return (
        pa.table(list(map(list, zip(*rows, strict=True))), _SPAN_SCHEMA.names).cast(_SPAN_SCHEMA)
        if rows
        else _SPAN_SCHEMA.empty_table()
    )


def extractor_of(inputs: Inputs) -> Extractor:
    return Extractor(Entry(*row) for row in inputs.con.execute(f"FROM {GAZETTEER.name}").fetchall())


def _spans(inputs: Inputs) -> pa.Table:
    extractor = extractor_of(inputs)
    return pa.concat_tables(
        span_table(
            month, ((a, found) for a in articles for found in extractor.mentions(a["texto"], a["agencia"] or ""))
        )
        for month, articles in months_of(inputs)
    )


# The spans that lead to an entity, with its `entity_id`.
RESOLVED_SQL = f"""(SELECT * FROM (
    SELECT s.* REPLACE (s.por_modelo OR coalesce(r.motivo = 'modelo', false) AS por_modelo),
        coalesce(r.entity_id, s.id) AS entity_id
    FROM {SPANS.name} s LEFT JOIN {REDIRECTS.name} r USING (id)) WHERE NOT {ids.UNRESOLVED_SQL.format("entity_id")})"""


def _mentions(inputs: Inputs) -> pa.Table:
    """Lists are costly to aggregate, so only an entity that an article names in two ways has its offsets joined."""
    return inputs.arrow(f"""
        WITH resolved AS NOT MATERIALIZED {RESOLVED_SQL}, twice AS (
            SELECT evidence_uid, entity_id FROM resolved GROUP BY ALL HAVING count(*) > 1)
        SELECT entity_id, evidence_uid, mes, data, por_modelo, inicios, fins
        FROM resolved ANTI JOIN twice USING (evidence_uid, entity_id)
        UNION ALL
        SELECT entity_id, evidence_uid, mes, data, bool_and(por_modelo), list_sort(flatten(list(inicios))),
            list_sort(flatten(list(fins)))
        FROM resolved SEMI JOIN twice USING (evidence_uid, entity_id) GROUP BY ALL""")


_REGISTERS = ("atlas_municipios", BODIES.name, AGENCIES.name, PROGRAMMES.name)
DERIVATIONS = (
    Derivation("entity_gazetteer", GAZETTEER, "entities", Grain.NONE, _REGISTERS, _gazetteer, "1"),
    Derivation("mention_spans", SPANS, "entities", Grain.MONTH, (NEWS.name,), _spans, "1", (GAZETTEER.name,)),
    Derivation("mentions", MENTIONS, "entities", Grain.MONTH, (SPANS.name,), _mentions, "1", (REDIRECTS.name,)),
)
