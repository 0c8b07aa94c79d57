"""A comparison with all that it cites, as a BagIt (RFC 8493) ZIP that can be checked offline."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import duckdb
import msgspec

from atlas_assets import __version__
from atlas_assets.brazil import cpf
from atlas_assets.errors import AtlasError, BadFile
from atlas_assets.evidence.canonical import UID_SQL
from atlas_assets.files.archive import Allowance, zip_members
from atlas_assets.files.document import Document, read_file
from atlas_assets.lake import suppressions
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.lake.store import sha256
from atlas_assets.publish.cite import cite, comparison_row, input_sets
from atlas_assets.publish.manifests import snapshot_rows
from atlas_assets.publish.reader import Reader
from atlas_assets.publish.reparse import records_in
from atlas_assets.sources import all_sources

_MANIFEST, _TAG_MANIFEST = "manifest-sha256.txt", "tagmanifest-sha256.txt"
_INDEX, _COMPARISON = "data/index.json", "data/comparison.json"
_README = """This BagIt bag holds the comparison {uid}, from Atlas release {release}.

data/comparison.json  Its manifest. The uid is `cmp_` and the first 32 hex digits of this file's SHA-256.
data/evidence/        Each record that it cites, named by its SHA-256, which is the manifest's `content_hash`.
data/snapshots/       What the source served, named by its SHA-256. Bytes that may hold personal data are left out.
data/index.json       Which record came from which snapshot, and where in it.
data/citation.*       How to cite it.

Check the hashes:     sha256sum -c manifest-sha256.txt tagmanifest-sha256.txt
Check the whole chain, offline:  atlas verify BUNDLE.zip
"""


class Cited(msgspec.Struct, frozen=True):
    evidence_uid: str
    urn: str
    versao: int
    content_hash: str
    snapshot_sha256: str
    localizador: str
    parser_versao: int


class Served(msgspec.Struct, frozen=True):
    sha256: str
    fonte: str
    nome: str
    url: str | None
    coletado_em: str
    contexto: str
    incluido: bool


class Index(msgspec.Struct, frozen=True):
    """`conjuntos` has the evidence uids of each of the manifest's input sets."""

    uid: str
    release: int
    release_sha256: str
    ficticio: bool
    evidencias: list[Cited]
    conjuntos: list[list[str]]
    snapshots: list[Served]


def public_bytes(lake: Lake, source: str, digest: str) -> bytes | None:
    """A snapshot's bytes, unless they may hold personal data or a suppressed record."""
    if all_sources()[source].personal_data or suppressions.urns(lake.catalog, source):
        return None
    import pyarrow as pa
    import pyarrow.compute as pc

    data = lake.store.get_blob(digest)
    for member in Document.of(digest, data).members():
        if member.is_workbook:  # its text cannot be searched as bytes
            return None
        lines = pa.array(member.read().replace(b"\0", b"").decode("latin-1").splitlines(), pa.large_string())
        candidates = lines.filter(pc.match_substring_regex(lines, cpf.CANDIDATE)).to_pylist()
        if any(cpf.mask_text(line) != line for line in candidates):
            return None
    return data


def _payload(reader: Reader, uid: str) -> Iterator[tuple[str, bytes]]:
    row = comparison_row(reader, uid)
    sets = input_sets(reader, row)
    records = reader.rows(
        f"""SELECT {", ".join(Cited.__struct_fields__)}, payload_canonico, coletado_em FROM atlas_evidences
        WHERE evidence_uid IN (SELECT unnest(?::VARCHAR[])) ORDER BY urn, versao""",
        [[*row["evidence_uids"], *(member for members in sets for member in members)]],
    )
    yield _COMPARISON, row["manifesto"].encode()
    for digest, payload in {record["content_hash"]: record["payload_canonico"] for record in records}.items():
        yield f"data/evidence/{digest}.json", payload.encode()
    wanted = {(record["snapshot_sha256"], record["coletado_em"]) for record in records}
    stored = snapshot_rows(reader.lake, snapshots.c.sha256, {digest for digest, _ in wanted})
    served = []
    for s in {s.sha256: s for s in stored if (s.sha256, s.coletado_em) in wanted}.values():
        if data := public_bytes(reader.lake, s.fonte, s.sha256):
            yield f"data/snapshots/{s.sha256}", data
        context = s.contexto if data else "{}"
        served.append(Served(s.sha256, s.fonte, s.nome, s.url, s.coletado_em.isoformat(), context, bool(data)))
    release, citation = reader.release, cite(reader, uid)
    index = Index(
        uid, release.number, release.sha256, release.fictional, msgspec.convert(records, list[Cited]), sets, served
    )
    yield _INDEX, msgspec.json.format(msgspec.json.encode(index))
    yield "data/citation.txt", citation.text().encode()
    yield "data/citation.bib", citation.bibtex().encode()


def write_bundle(reader: Reader, uid: str, out: IO[bytes]) -> None:
    """The bag is the ZIP's one folder, named after the comparison."""
    comparison_row(reader, uid)
    release = reader.release
    with zipfile.ZipFile(out, "w") as archive:

        def add(name: str, data: bytes) -> str:
            member = zipfile.ZipInfo(f"{uid}/{name}", release.created_at.timetuple()[:6])
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
            return f"{sha256(data)}  {name}\n"

        lines, size = [], 0
        for name, data in _payload(reader, uid):
            lines.append(add(name, data))
            size += len(data)
        info = (
            f"Bag-Software-Agent: Atlas {__version__}\nExternal-Identifier: {uid}\nPayload-Oxum: {size}.{len(lines)}\n"
        )
        warning = "Demonstration: every town, company and person here is fictional.\n\n" if release.fictional else ""
        tags = {
            "bagit.txt": "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
            "bag-info.txt": info,
            "README.txt": warning + _README.format(uid=uid, release=release.number),
            _MANIFEST: "".join(lines),
        }
        add(_TAG_MANIFEST, "".join(add(name, text.encode()) for name, text in tags.items()).encode())


def _members(path: Path) -> dict[str, Document]:
    """The bag's files by their path in it, from a ZIP or from the folder that it unpacks to."""
    if path.is_dir():
        paths = (file for file in path.rglob("*") if file.is_file())
        found = [Document(f.relative_to(path).as_posix(), partial(io.FileIO, f), f.stat().st_size) for f in paths]
    else:
        data = read_file(path)
        found = [Document(*member) for member in zip_members(data, Allowance.of(len(data)))]
    roots = [d.name.removesuffix("bagit.txt") for d in found if d.name.rpartition("/")[2] == "bagit.txt"]
    if len(roots) != 1:
        raise BadFile("it is not an Atlas bundle, which is a ZIP with one bagit.txt")
    files = {document.name.removeprefix(roots[0]): document for document in found}
    if len(files) < len(found):
        raise BadFile("two of its files have one name")
    return files


def _hash_problems(files: dict[str, Document], digests: dict[str, str]) -> Iterator[str]:
    listed = {}
    for manifest in (_TAG_MANIFEST, _MANIFEST):
        if manifest not in files:
            yield f"{manifest} is missing"
            return
        for line in files[manifest].read().decode(errors="replace").splitlines():
            digest, _, name = line.partition("  ")
            listed[name] = digest
    for name in sorted(listed.keys() | digests.keys() - {_TAG_MANIFEST}):
        if name not in digests:
            yield f"{name} is missing"
        elif digests[name] != listed.get(name):
            yield f"{name} was altered" if name in listed else f"{name} is not in the bag's manifest"


class _Input(msgspec.Struct):
    urn: str
    content_hash: str


class _Set(msgspec.Struct):
    tabela: str
    registros: int
    sha256: str


class _Comparison(msgspec.Struct):
    entradas: list[_Input] = []
    conjuntos: list[_Set] = []


def _chain_problems(index: Index, comparison: _Comparison, digests: dict[str, str]) -> Iterator[str]:
    """From the uid down to each payload, so that rewriting the bag's own manifests hides nothing."""
    if index.uid != f"cmp_{digests[_COMPARISON][:32]}":
        yield f"{_COMPARISON} is not the manifest of {index.uid}"
    records = {record.evidence_uid: record for record in index.evidencias}
    with duckdb.connect() as con:
        sql = f"""SELECT evidence_uid FROM (SELECT unnest(from_json(?, '[{{"evidence_uid": "TEXT", "urn": "TEXT",
            "versao": "BIGINT", "content_hash": "TEXT"}}]'), recursive := true)) WHERE evidence_uid <> {UID_SQL}"""
        for (uid,) in con.execute(sql, [msgspec.json.encode(index.evidencias).decode()]).fetchall():
            yield f"{uid} is not the uid of its URN, version and content"
    for record in records.values():
        if digests.get(f"data/evidence/{record.content_hash}.json") != record.content_hash:
            yield f"the payload of {record.urn} is missing or has another hash"
    present = {(record.urn, record.content_hash) for record in records.values()}
    for cited in comparison.entradas:
        if (cited.urn, cited.content_hash) not in present:
            yield f"{cited.urn} is cited, and is not in the bundle"
    for place, wanted in enumerate(comparison.conjuntos):
        uids = index.conjuntos[place] if place < len(index.conjuntos) else []
        hashes = sorted(records[uid].content_hash for uid in uids if uid in records)
        if len(hashes) != wanted.registros or (hashes and sha256("".join(hashes).encode()) != wanted.sha256):
            yield f"the records from {wanted.tabela} are not the set that the comparison cites"


def _snapshot_problems(index: Index, served: Served, data: bytes) -> Iterator[str]:
    """Parses the snapshot again. Records that another version of the parser read cannot be held to this one."""
    if not (source := all_sources().get(served.fonte)):
        return
    cited = [
        r for r in index.evidencias if (r.snapshot_sha256, r.parser_versao) == (served.sha256, source.parser_version)
    ]
    if not cited:
        return
    found = {(urn, sha256(payload.encode())) for urn, payload in records_in(source, served.nome, data, served.contexto)}
    for record in cited:
        if (record.urn, record.content_hash) not in found:
            yield f"snapshot {served.sha256} does not give {record.urn}"


def _problems(files: dict[str, Document]) -> Iterator[str]:
    digests = {}
    for name, document in files.items():
        with document.open() as stream:
            digests[name] = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    yield from _hash_problems(files, digests)
    if _INDEX not in files or _COMPARISON not in files:
        raise BadFile(f"it is not an Atlas bundle: it lacks {_INDEX} or {_COMPARISON}")
    index = msgspec.json.decode(files[_INDEX].read(), type=Index)
    yield from _chain_problems(index, msgspec.json.decode(files[_COMPARISON].read(), type=_Comparison), digests)
    for served in (served for served in index.snapshots if served.incluido):
        if digests.get(name := f"data/snapshots/{served.sha256}") != served.sha256:
            yield f"snapshot {served.sha256} is missing or has another hash"
        else:
            yield from _snapshot_problems(index, served, files[name].read())


def verify_bundle(path: Path | str) -> list[str]:
    """What is wrong with a bundle; empty when it is whole. It needs no home and no network."""
    problems: list[str] = []
    try:
        for problem in _problems(_members(Path(path))):
            problems.append(problem)
    except OSError as error:
        problems.append(f"{path}: {error.strerror or error}")
    except (AtlasError, ValueError, msgspec.DecodeError, RecursionError) as error:
        problems.append(f"{path}: {str(error).removeprefix(f'{path}: ')}")
    return problems
