"""The data dictionary, every table's rows, and downloads."""

import io
import itertools
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse, StreamingResponse

from atlas_assets.errors import UsageError
from atlas_assets.files.output import write_csv
from atlas_assets.lake.lake import Connection
from atlas_assets.serve.dependencies import EditionDep, EditionsDep
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.queries import tables
from atlas_assets.serve.queries.tables import Cursor, Selection
from atlas_assets.serve.replies import as_json, attachment

router = APIRouter(prefix="/api/public/tabelas", tags=["tabelas"])
# With those that social networks add to a shared link.
_NOT_A_FILTER = re.compile(r"release|cursor|limite|ordem|formato|utm_\w+|fbclid|gclid")


def get_listing(
    request: Request,
    editions: EditionsDep,
    edition: EditionDep,
    tabela: str,
    ordem: Annotated[str, Query(description="Uma coluna; `-coluna` para a ordem decrescente")] = "",
    cursor: Annotated[str, Query(description="O `proximo` da página anterior, que fixa a release dela")] = "",
) -> tuple[Edition, Selection, Cursor | None]:
    given = [(name, value) for name, value in request.query_params.multi_items() if not _NOT_A_FILTER.fullmatch(name)]
    if len(dict(given)) < len(given):
        raise UsageError("Cada filtro pode aparecer uma só vez.")
    after = Cursor.parse(cursor) if cursor else None
    selection = Selection(tables.table_named(tabela), {name: value for name, value in given if value}, ordem)
    return editions.get(after.release) if after else edition, selection, after


ListingDep = Annotated[tuple[Edition, Selection, Cursor | None], Depends(get_listing)]


def _file_name(edition: Edition, table: str) -> str:
    return f"{'ficticio-' * edition.release.fictional}{table}-release-{edition.release.number}"


def _csv(edition: Edition, selection: Selection) -> Response:
    batches = tables.batches(edition, selection)
    header = next(batches)  # a bad filter fails here, before the reply starts

    def chunks() -> Iterator[str]:
        yield "\ufeff"  # without it, Excel misreads every accent
        for first, *rest in itertools.chain([header], batches):
            write_csv(out := io.StringIO(), first, rest)
            yield out.getvalue()

    headers = attachment(f"{_file_name(edition, selection.table.name)}.csv")
    return StreamingResponse(chunks(), headers=headers, media_type="text/csv")


@router.get("")
def dicionario(request: Request, edition: EditionDep) -> Response:
    """Cada tabela, com as suas colunas e o número de linhas."""
    return as_json(request, {**edition.stamp, "tabelas": tables.dictionary(edition)})


@router.get("/{tabela}", responses={200: {"content": {"text/csv": {}}}})
def linhas(
    request: Request,
    listing: ListingDep,
    limite: Annotated[int, Query(ge=1, le=tables.MAX_PAGE)] = 100,
    formato: Annotated[Literal["json", "csv"], Query(description="O CSV traz todas as linhas")] = "json",
) -> Response:
    """As linhas de uma tabela. Qualquer outro parâmetro é um filtro: `coluna=`, `coluna.de=` ou `coluna.ate=`."""
    edition, selection, cursor = listing
    if formato == "csv":
        return _csv(edition, selection)
    found = tables.page(edition, selection, limite, cursor)
    response = as_json(request, found)
    if found["proximo"]:
        following = request.url.include_query_params(cursor=found["proximo"])
        response.headers["Link"] = f'<?{following.query}>; rel="next"'
    return response


@router.get("/{tabela}/pacote", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def pacote(edition: EditionDep, tabela: str) -> Response:
    """A tabela inteira em Parquet, com o seu Data Package, como `atlas export` a escreve."""
    from atlas_assets.publish.export import export

    table = tables.table_named(tabela).name

    def write(_: Connection, path: str) -> None:
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            export(edition.reader, Path(folder), "parquet", [table])
            shutil.make_archive(path.removesuffix(".zip"), "zip", folder)

    path = edition.folder.file(f"{edition.release.sha256}-{table}.zip", write)
    return FileResponse(path, headers=attachment(f"{_file_name(edition, table)}.zip"), media_type="application/zip")
