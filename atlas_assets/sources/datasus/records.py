"""The unit of evidence is the file: one record says which bytes stand for one dataset, scope and part."""

import hashlib
from collections import deque
from collections.abc import Iterator

from atlas_assets.brazil import ibge
from atlas_assets.files.document import Document
from atlas_assets.sources.datasus import dbc
from atlas_assets.sources.datasus.datasets import DATASETS, NATIONAL, Name, check_fields, identify
from atlas_assets.sources.model import Kind, Record
from atlas_assets.sources.parsing import names

# It is in each payload, so that a replay after a change here or in `domain/dbf.py` converts the files again.
PARSER_VERSION = 1
_CHECKED_ROWS = 2000
_FIELDS = names("nome escopo parte partes situacao sha256 bytes linhas campos leitor")
KINDS = {name: Kind(name, f"One file of {name}", _FIELDS) for name in DATASETS}


def ente_of(name: Name) -> str | None:
    return ibge.UNION if name.uf == NATIONAL and name.year else ibge.STATE_CODES.get(name.uf)


def parse(document: Document) -> Iterator[Record]:
    """`situacao` and `partes` (the hashes of a scope's files) are known only to a collector."""
    data = document.read()
    header = dbc.header_of(data)  # of the two reasons to refuse a stranger's file, its content is the clearer
    name = identify(document.name)
    check_fields(name, (field.name for field in header.fields))
    deque(dbc.batches(data, _CHECKED_ROWS), 0)
    payload = {
        "nome": f"{name.stem}.dbc",
        "escopo": name.scope,
        "parte": name.part or None,
        "partes": document.context.get("partes") if name.part else None,
        "situacao": document.context.get("situacao"),
        "sha256": hashlib.sha256(data).hexdigest(),
        "bytes": len(data),
        "linhas": header.rows,
        "campos": [f"{f.name} {f.type}({f.width},{f.decimals})" for f in header.fields],
        "leitor": PARSER_VERSION,
    }
    key = ":".join(filter(None, (*name.scope.split("|"), name.part)))
    day = name.period[0].isoformat() if name.period else None
    yield Record(KINDS[name.dataset.name], key, payload, "arquivo", day, ente=ente_of(name), scope=name.scope)
