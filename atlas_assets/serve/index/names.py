"""Full-text search over the names of entities, in an SQLite file."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.lake.lake import Connection
from atlas_assets.lake.relations import literal
from atlas_assets.serve.index.shelf import Row

_COLUMNS = ("id", "tipo", "nome", "documento", "papeis")
_STATES = ", ".join(f"('{code}', '{uf}', {literal(name)})" for code, (uf, name) in ibge.STATES.items())
# A person, or a sole trader named after its owner, has no searchable text. Rows are in the order in which equal
# matches are shown: governments, holders of a CNPJ, the rest; then the shortest name, the closest to what was typed.
NAMES_SQL = f"""
    WITH estados (codigo, uf, nome) AS (VALUES {_STATES}), nomes AS (
        SELECT entity_id, nome, documento, papel FROM atlas_entity_aliases
        UNION ALL SELECT DISTINCT 'ibge:' || codigo_ibge, municipio_nome, NULL, 'ente' FROM atlas_contratacoes
        UNION ALL SELECT 'ibge:' || codigo, unnest([nome, uf]), NULL, 'ente' FROM estados
        UNION ALL SELECT 'ibge:{ibge.UNION}', 'União', NULL, 'ente'
    ), entidades AS (
        SELECT entity_id, min(documento) AS documento, array_to_string(list_sort(list(DISTINCT papel)), ',') AS papeis,
            arg_max(nome, length(nome)) AS algum, list(DISTINCT nome) AS nomes
        FROM nomes WHERE entity_id IS NOT NULL AND nome IS NOT NULL GROUP BY entity_id
    )
    SELECT id, tipo, nome, documento, papeis, CASE WHEN NOT privado THEN concat_ws(' ', apelido, uf) END FROM (
        SELECT entity_id AS id, coalesce(CASE WHEN length(entity_id) = 7 THEN s.nome END, e.nome, algum) AS nome,
            coalesce(tipo, 'LOC') AS tipo, documento, papeis, unnest(nomes) AS apelido, uf,
            coalesce(individual OR tipo = 'PER' OR (entity_id LIKE 'cnpj:%' AND tipo IS NULL), false) AS privado
        FROM entidades LEFT JOIN atlas_entities e USING (entity_id)
        LEFT JOIN estados s ON codigo = CASE WHEN entity_id LIKE 'ibge:%' THEN entity_id[6:7] END
    ) ORDER BY CASE WHEN id LIKE 'ibge:%' THEN 0 WHEN documento IS NOT NULL THEN 1 ELSE 2 END,
        length(apelido), apelido, length(id) DESC, id"""


REDIRECTS_SQL = "SELECT id, entity_id FROM atlas_entity_redirects"


def write(con: Connection, names_sql: str, redirects_sql: str, path: str) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            CREATE TABLE nomes (id, tipo, nome, documento, papeis, apelido);
            CREATE TABLE desvios (id PRIMARY KEY, destino);
            CREATE VIRTUAL TABLE busca USING fts5(
                apelido, content = nomes, columnsize = 0, prefix = '1 2 3', tokenize = 'unicode61 remove_diacritics 2'
            )""")
        database.executemany("INSERT INTO desvios VALUES (?, ?)", con.execute(redirects_sql).fetchall())
        cursor = con.execute(names_sql)
        while rows := cursor.fetchmany(10_000):
            database.executemany("INSERT INTO nomes VALUES (?, ?, ?, ?, ?, ?)", rows)
        database.executescript("INSERT INTO busca (busca) VALUES ('rebuild'); CREATE INDEX por_id ON nomes (id)")


class Names:
    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        self._lock = threading.Lock()

    def _rows(self, where: str, *parameters: object) -> list[Row]:
        with self._lock:
            rows = self._database.execute(f"SELECT {', '.join(_COLUMNS)} FROM nomes WHERE {where}", parameters)
            return [dict(zip(_COLUMNS, row, strict=True)) for row in rows]

    def of(self, entity: str) -> Row | None:
        return next(iter(self._rows("id = ? LIMIT 1", entity)), None)

    def redirect(self, entity: str) -> str:
        with self._lock:
            row = self._database.execute("SELECT destino FROM desvios WHERE id = ?", [entity]).fetchone()
        return str(row[0]) if row else entity

    def matching(self, text: str, limit: int) -> list[Row]:
        """Names that start with the text, then names that have all its words. Folding leaves no query syntax."""
        if not (words := fold(text).split()):
            return []
        found: dict[str, Row] = {}
        for query in (f'^"{" ".join(words)}"', f'^"{" ".join(words)}"*', " ".join(f'"{word}"*' for word in words)):
            if len(found) < limit:
                hits = "rowid IN (SELECT rowid FROM busca WHERE busca MATCH ? ORDER BY rowid LIMIT ?) ORDER BY rowid"
                for row in self._rows(hits, query, limit * 10):
                    found.setdefault(row["id"], row)
        return list(found.values())[:limit]
