"""Lists DATASUS's folders, and downloads the scopes whose listing differs from what is held."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import date
from functools import cache, partial
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil import ibge
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.ftp import Entry, Ftp, Missing, entries
from atlas_assets.collect.http import FetchFailed, Reply
from atlas_assets.collect.request import Cover, Request
from atlas_assets.errors import UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import digest_of
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.sources.datasus.datasets import DATASETS, NATIONAL, SYSTEMS, Dataset, Name, identify, match
from atlas_assets.sources.datasus.records import PARSER_VERSION, ente_of
from atlas_assets.sources.model import Signal
from atlas_assets.sources.scopes import Held, ListedFile, Offer, parts_of

SLUG = "datasus"
INTERVAL = 0.5
_TRANSFER_COMPLETE = 226


def _ftp(client: Client) -> closing[Ftp]:
    return closing(Ftp(client.lake, SLUG, client.base_url, INTERVAL))


def _folder(ftp: Ftp, keep: Callable[[Reply], object], folder: str) -> list[Entry] | None:
    """None for a folder that does not exist, as a preliminary one may not."""
    try:
        listing = ftp.listing(folder)
    except Missing:
        return None
    keep(Reply(ftp.url(folder), _TRANSFER_COMPLETE, listing))
    return entries(listing)


def offers_in(dataset: Dataset, folders: Mapping[str, Sequence[Entry] | None]) -> list[Offer]:
    """One offer a scope. A final file wins over a preliminary one, and parts over a whole file of their month."""
    if all(listed is None for listed in folders.values()):
        raise FetchFailed(f"the server has no folder {dataset.final[0]}")
    found: dict[str, Offer] = {}
    for folder in (*dataset.final, *dataset.preliminary):
        scopes: dict[str, dict[str, ListedFile]] = defaultdict(dict)
        for entry in sorted(folders.get(folder) or ()):
            name = match(dataset, entry.name)
            exact = name and name.year and entry.name.upper() == f"{name.stem}.DBC"
            if name and exact and (dataset.national or name.uf in ibge.STATE_CODES):
                scopes[name.scope][name.part] = ListedFile(f"{folder}/{entry.name}", entry.size, entry.time)
        for scope, parts in scopes.items():
            files = tuple(file for part, file in parts.items() if part or len(parts) == 1)
            found.setdefault(
                scope, Offer(dataset.name, scope, "final" if folder in dataset.final else "preliminar", files)
            )
    return [found[scope] for scope in sorted(found)]


def _offers(listing: Callable[[str], list[Entry] | None], dataset: Dataset) -> list[Offer]:
    return offers_in(dataset, {folder: listing(folder) for folder in (*dataset.final, *dataset.preliminary)})


def offers(client: Client, dataset: str) -> list[Offer]:
    with _ftp(client) as ftp:
        return _offers(partial(_folder, ftp, id), DATASETS[dataset])


def download(client: Client, file: ListedFile) -> bytes:
    with _ftp(client) as ftp:
        return ftp.download(file.path, file.bytes or 0)


def held(lake: Lake) -> dict[str, dict[str, Held]]:
    """Each scope's last download whose files could all be read, or the files imported since."""
    usable = snapshots.c.fonte == SLUG, snapshots.c.estado.in_(("pending", "read")), snapshots.c.url.is_not(None)
    rows = lake.catalog.read(sa.select(snapshots).where(*usable).order_by(snapshots.c.id))
    sizes = {row.sha256: row.bytes for row in rows}
    found: dict[str, dict[str, Held]] = defaultdict(dict)
    for row in rows:
        name, said = identify(row.nome), msgspec.json.decode(row.contexto)
        if sizes.keys() >= (parts := frozenset(said["partes"])):
            size, parser = sum(sizes[part] for part in parts), row.parser_versao or PARSER_VERSION
            found[name.dataset.name][name.scope] = Held(said["listagem"], said["situacao"], parts, size, parser)
    for dataset, scope, digests, size, parser in lake.known(
        "atlas_datasus_arquivos",
        """SELECT tabela, escopo, list(sha256), sum(bytes), min(parser_versao) FROM atlas_datasus_arquivos
        WHERE ano IS NOT NULL GROUP BY ALL HAVING bool_or(situacao IS NULL)""",
    ):
        found[dataset][scope] = Held(None, None, frozenset(digests), size, parser)
    return dict(found)


def requests(wanted: Sequence[Offer]) -> list[Request]:
    scopes: dict[str, list[str]] = defaultdict(list)
    for offer in wanted:
        scopes[offer.dataset].append(offer.scope)
    return [Request(options={"datasets": name, "escopos": " ".join(chosen)}) for name, chosen in scopes.items()]


def _datasets(lake: Lake, request: Request) -> list[Dataset]:
    asked = request.options.get("datasets", "").split() or lake.settings.items("datasus_datasets", "sim sinasc")
    known = DATASETS | {system: datasets[0] for system, datasets in SYSTEMS.items()}
    if unknown := [name for name in asked if name.lower() not in known]:
        raise UsageError(f"unknown DATASUS dataset {unknown[0]!r}: `atlas available` lists them")
    return list(dict.fromkeys(known[name.lower()] for name in asked))


def _wanted(listed: Iterable[Offer], request: Request) -> list[Offer]:
    """Files are by state, so a municipality asks for its state's."""
    if scopes := set(request.options.get("escopos", "").split()):
        return [offer for offer in listed if offer.scope in scopes]
    ufs = {NATIONAL, *request.ufs, *map(ibge.uf_of, request.municipios)}
    start, end = request.period

    def within(year: int, month: int | None, uf: str | None) -> bool:
        in_period = date(year, month or 12, 1) >= start.replace(day=1) and date(year, month or 1, 1) <= end
        return in_period and (request.national or uf in ufs)

    return [offer for offer in listed if within(*parts_of(offer.scope))]


def _name_of(offer: Offer) -> Name:
    return identify(offer.files[0].path.rpartition("/")[2])


def _read_scope(ftp: Ftp, offer: Offer, mine: Held | None, step: Step) -> None:
    """No part is taken until all have arrived. They wait on disk, since a month can be half a gigabyte."""
    if mine and (mine.token, mine.parser_version) == (offer.token, PARSER_VERSION):
        step.skipped = "unchanged"
        return
    with step.collection.lake.scratch() as folder:
        digests = []
        for file in offer.files:
            data = ftp.download(file.path, file.bytes or 0)
            digests.append(hashlib.sha256(data).hexdigest())
            (folder / digests[-1]).write_bytes(data)
        context: dict[str, Any] = {"listagem": offer.token, "situacao": offer.status, "partes": sorted(digests)}
        for file, digest in zip(offer.files, digests, strict=True):
            headers = {"last-modified": file.server_time}
            reply = Reply(ftp.url(file.path), _TRANSFER_COMPLETE, (folder / digest).read_bytes(), headers)
            step.keep(reply, context=context)
    name = _name_of(offer)
    step.count = step.expected = len(offer.files)
    step.covers = [Cover(offer.dataset, ente_of(name), offer.scope, *(name.period or ()))]


def collect(collection: Collection) -> None:
    request, listed = collection.request, dict[str, list[Entry] | None]()
    mine = {} if request.sweep else held(collection.lake)
    with _ftp(collection) as ftp:

        def read_listing(dataset: Dataset, into: list[Offer], step: Step) -> None:
            for folder in (*dataset.final, *dataset.preliminary):
                if folder not in listed:
                    listed[folder] = _folder(ftp, partial(step.keep, records=False), folder)
            into += _wanted(_offers(listed.__getitem__, dataset), request)
            step.count, step.skipped = len(into), None if into else "not_listed"

        for dataset in _datasets(collection.lake, request):
            wanted: list[Offer] = []
            collection.step(f"{dataset.name} listagem", partial(read_listing, dataset, wanted), resumable=False)
            for offer in wanted:
                work = partial(_read_scope, ftp, offer, mine.get(dataset.name, {}).get(offer.scope))
                collection.step(f"{dataset.name} {offer.scope}", work, resumable=False)


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    """Old years are rewritten too, so what is held is watched beside what is asked for."""
    mine = held(client.lake)
    with _ftp(client) as ftp:
        listing = cache(partial(_folder, ftp, id))
        for dataset in dict.fromkeys([*_datasets(client.lake, watch), *(DATASETS[name] for name in mine)]):
            listed = _offers(listing, dataset)
            collected = {scope for scope, one in mine.get(dataset.name, {}).items() if one.token}
            asked = _wanted(listed, watch) if dataset in _datasets(client.lake, watch) else []
            if watched := [offer for offer in listed if offer.scope in collected or offer in asked]:
                yield Signal(dataset.name, digest_of([offer.token for offer in watched]), requests(watched)[0])
