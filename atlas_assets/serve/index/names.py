"""Full-text search over the names of entities, in an SQLite file."""

import shutil
import sqlite3
import threading
from contextlib import closing
from functools import partial
from pathlib import Path

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.lake.lake import Connection
from atlas_assets.lake.publications import digest_of
from atlas_assets.lake.relations import literal
from atlas_assets.serve.index.contents import Summary
from atlas_assets.serve.index.folder import Folder
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.index.summaries import Change, Summaries

_COLUMNS = ("id", "tipo", "nome", "documento", "papeis")
_STATES = ", ".join(f"('{code}', '{uf}', {literal(name)})" for code, (uf, name) in ibge.STATES.items())
# `d'Oeste` is also typed `doeste`, and `14.133`, `14133`.
_JOINED = r"""regexp_replace(nome, '(\pL)[''’](\pL)|(\d)\.(\d{3})', '\1\2\3\4', 'g')"""
# A person, or a sole trader named after its owner, has no searchable text.
_NAMES = f"""
    WITH estados (codigo, uf, nome) AS (VALUES {_STATES}), nomes AS (
        SELECT entity_id, nome, documento, papel FROM atlas_entity_aliases
        UNION ALL SELECT DISTINCT 'ibge:' || codigo_ibge, municipio_nome, NULL, 'ente' FROM atlas_contratacoes
        UNION ALL SELECT 'ibge:' || codigo, unnest([nome, uf]), NULL, 'ente' FROM estados
        UNION ALL SELECT 'ibge:{ibge.UNION}', 'União', NULL, 'ente'
    ), entidades AS (
        SELECT entity_id, min(documento) AS documento, array_to_string(list_sort(list(DISTINCT papel)), ',') AS papeis,
            arg_max(nome, length(nome)) AS algum, list_distinct(list(nome) || list({_JOINED})) AS nomes
        FROM nomes WHERE entity_id IS NOT NULL AND nome IS NOT NULL GROUP BY entity_id
    )
    SELECT id, tipo, nome, documento, papeis, CASE WHEN NOT privado THEN concat_ws(' ', apelido, uf) END AS texto,
        CASE WHEN id LIKE 'ibge:%' THEN 0 WHEN documento IS NOT NULL THEN 1 WHEN id LIKE 'agencia:%' THEN 3 ELSE 2 END
            * 100000 + length(apelido) AS peso
    FROM (
        SELECT entity_id AS id, coalesce(CASE WHEN length(entity_id) = 7 THEN s.nome END, e.nome, algum) AS nome,
            coalesce(tipo, 'LOC') AS tipo, documento, papeis, unnest(nomes) AS apelido, uf,
            coalesce(individual OR tipo = 'PER' OR (entity_id LIKE 'cnpj:%' AND tipo IS NULL), false) AS privado
        FROM entidades LEFT JOIN atlas_entities e USING (entity_id)
        LEFT JOIN estados s ON codigo = CASE WHEN entity_id LIKE 'ibge:%' THEN entity_id[6:7] END
    )"""
_BY = {
    "atlas_entity_aliases": "entity_id",
    "atlas_entities": "entity_id",
    "atlas_contratacoes": "'ibge:' || codigo_ibge",
}
# Equal matches are shown so: governments, holders of a CNPJ, the rest, news sites; then the shortest name.
_ORDER = "peso, texto, length(id) DESC, id"
_MAX_APPENDED = 10_000  # rows that are out of that order, and that a search may therefore have to sort
_SCHEMA = """
    CREATE TABLE nomes (linha INTEGER PRIMARY KEY AUTOINCREMENT, id, tipo, nome, documento, papeis, texto, peso);
    CREATE VIRTUAL TABLE busca USING fts5(
        texto, content = nomes, columnsize = 0, prefix = '1 2 3', tokenize = 'unicode61 remove_diacritics 2'
    )"""
_INSERT = "INSERT INTO nomes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
_SAME = " AND ".join(f"n.{name} IS nomes.{name}" for name in (*_COLUMNS, "texto", "peso"))
_HITS = f"""linha IN (
    SELECT * FROM (SELECT rowid FROM busca WHERE busca MATCH ?1 AND rowid <= ?2 ORDER BY rowid LIMIT ?3)
    UNION ALL SELECT rowid FROM busca WHERE busca MATCH ?1 AND rowid > ?2) ORDER BY {_ORDER} LIMIT ?3"""
_UNSYNCED = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF"
_IN_ORDER = "PRAGMA user_version"  # the last row that is in order


def _write(sql: str, con: Connection, path: str) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"{_UNSYNCED}; {_SCHEMA}")
        cursor, count = con.execute(f"FROM ({sql}) n (id) ORDER BY {_ORDER}"), 0
        while rows := cursor.fetchmany(10_000):
            count += database.executemany(_INSERT, rows).rowcount
        database.executescript(f"""INSERT INTO busca (busca) VALUES ('rebuild');
            CREATE INDEX por_id ON nomes (id); {_IN_ORDER} = {count}""")


def _amend(before: Path, change: str, whole: str, con: Connection, path: str) -> None:
    """Copies the file and appends the entities whose names changed, unless that makes too many."""
    rows = con.execute(change).fetchmany(20 * _MAX_APPENDED)
    with closing(sqlite3.connect(shutil.copyfile(before, path))) as database:
        database.executescript(f"""{_UNSYNCED};
            CREATE TEMP TABLE novos (id, tipo, nome, documento, papeis, texto, peso); CREATE INDEX novo ON novos (id);
            CREATE TEMP TRIGGER sai AFTER DELETE ON nomes BEGIN
                INSERT INTO busca (busca, rowid, texto) VALUES ('delete', old.linha, old.texto); END;
            CREATE TEMP TRIGGER entra AFTER INSERT ON nomes BEGIN
                INSERT INTO busca (rowid, texto) VALUES (new.linha, new.texto); END""")
        database.executemany("INSERT INTO novos VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        database.executescript(f"""
            DELETE FROM nomes WHERE id IN (SELECT id FROM novos) AND NOT EXISTS (SELECT 1 FROM novos n WHERE {_SAME});
            INSERT INTO nomes SELECT NULL, * FROM novos n
                WHERE peso IS NOT NULL AND NOT EXISTS (SELECT 1 FROM nomes WHERE {_SAME})""")
        [(appended,)] = database.execute("SELECT count(*) FROM nomes WHERE linha > (SELECT * FROM pragma_user_version)")
    if appended > _MAX_APPENDED or len(rows) == 20 * _MAX_APPENDED:
        Path(path).unlink()
        _write(whole, con, path)


class Names:
    def __init__(self, folder: Folder, summaries: Summaries) -> None:
        def make(whole: str, change: Change | None) -> list[str]:
            write = partial(_write, whole)
            if change:
                write = partial(_amend, folder.path(change.before[0]), change.sql, whole)
            folder.file(name := f"{digest_of(whole)}.sqlite", write)
            return [name]

        path = folder.path(*summaries.files(Summary(_NAMES, _BY), make))
        self._database = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        self._lock = threading.Lock()
        [(self._in_order,)] = self._database.execute(_IN_ORDER)

    def _rows(self, where: str, *parameters: object) -> list[Row]:
        with self._lock:
            rows = self._database.execute(f"SELECT {', '.join(_COLUMNS)} FROM nomes WHERE {where}", parameters)
            return [dict(zip(_COLUMNS, row, strict=True)) for row in rows]

    def of(self, entity: str) -> Row | None:
        return next(iter(self._rows("id = ? LIMIT 1", entity)), None)

    def matching(self, text: str, limit: int) -> list[Row]:
        """Names that start with the text, then names that have all its words. Folding leaves no query syntax."""
        if not (words := fold(text).split()):
            return []
        found: dict[str, Row] = {}
        for query in (f'^"{" ".join(words)}"', f'^"{" ".join(words)}"*', " ".join(f'"{word}"*' for word in words)):
            if len(found) < limit:
                for row in self._rows(_HITS, query, self._in_order, limit * 10):
                    found.setdefault(row["id"], row)
        return list(found.values())[:limit]
