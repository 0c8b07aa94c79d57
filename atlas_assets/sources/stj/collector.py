"""Lists each dataset's files through CKAN, and fetches those that changed. No file address is ever built."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

import msgspec

from atlas_assets.brazil.dates import date_in_name
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed, Reply
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.sources.model import Signal
from atlas_assets.sources.stj.records import TEMA

PORTAL = "https://dadosabertos.web.stj.jus.br"
SHOW = "/api/3/action/package_show"
TEMAS = "precedentes-qualificados"
ESPELHOS = tuple(
    f"espelhos-de-acordaos-{body}"
    for body in (
        "corte-especial",
        *(f"{n}-secao" for n in ("primeira", "segunda", "terceira")),
        *(f"{n}-turma" for n in ("primeira", "segunda", "terceira", "quarta", "quinta", "sexta")),
    )
)
_LAG = timedelta(days=62)  # between a judgment and the file that brings it


class _Resource(msgspec.Struct):
    url: str
    last_modified: str | None = None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2].lower()


class _Package(msgspec.Struct):
    metadata_modified: str
    resources: list[_Resource]


class _Shown(msgspec.Struct):
    result: _Package


def _package(reply: Reply) -> _Package:
    try:
        return msgspec.convert(reply.json, _Shown).result
    except msgspec.ValidationError as error:
        raise FetchFailed(f"{reply.url}: not a CKAN dataset ({error})", reply) from error


def _download(step: Step, resource: _Resource, package: _Package) -> bool:
    if not resource.url.startswith((f"{PORTAL}/", f"{step.collection.base_url}/")):
        raise FetchFailed(f"the dataset lists {resource.url}, which is not on the portal")
    context = {"modified": resource.last_modified or package.metadata_modified}
    if changed := not step.collection.has(resource.url, None, context):
        step.get(resource.url, context=context, expect="bytes")
    return changed


def _temas(step: Step) -> None:
    package = _package(step.get(SHOW, {"id": TEMAS}, records=False))
    if not (file := next((r for r in package.resources if r.name == "temas.csv"), None)):
        raise FetchFailed(f"the dataset {TEMAS} lists no Temas.csv")
    if not _download(step, file, package):
        step.covers, step.skipped = [], "unchanged"


def _wanted(resource: _Resource, start: date, end: date) -> bool:
    """The one ZIP holds everything before its date."""
    day = date_in_name(resource.name)
    if not day or day < start:
        return False
    return resource.name.endswith(".zip") or (resource.name.endswith(".json") and day <= end + _LAG)


def _espelhos(dataset: str, step: Step) -> None:
    package = _package(step.get(SHOW, {"id": dataset}, records=False))
    files = [r for r in package.resources if _wanted(r, *step.collection.request.period)]
    step.count = sum(_download(step, file, package) for file in sorted(files, key=lambda file: file.name))


def collect(collection: Collection) -> None:
    """Espelhos are the court's own selection of its judgments, so they claim no coverage."""
    collection.step(TEMAS, _temas, Cover(TEMA.name, EVERYTHING, EVERYTHING), resumable=False)
    for dataset in ESPELHOS:
        collection.step(dataset, partial(_espelhos, dataset))


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    changed = max(_package(client.fetch(SHOW, {"id": name})).metadata_modified for name in (TEMAS, *ESPELHOS))
    yield Signal("portal", changed, Request())
