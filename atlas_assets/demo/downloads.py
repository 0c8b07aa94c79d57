"""The files that the players serve. Each has the same bytes on every run."""

import csv
import hashlib
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from atlas_assets.demo.server import Answer


def delimited(lines: Iterable[Sequence[Any]], separator: str = ",", quoted: bool = False) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerows(lines)
    return text.getvalue()


def table(
    rows: Sequence[Mapping[str, Any]], columns: Iterable[str] = (), separator: str = ",", quoted: bool = False
) -> str:
    """CSV with the columns of all the rows. A name that ends in `#2` repeats a header."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    header = [name.removesuffix("#2") for name in names]
    return delimited([header, *([row.get(name) for name in names] for row in rows)], separator, quoted)


def zipped(members: dict[str, bytes]) -> Answer:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, data in members.items():
            file.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return Answer(archive.getvalue(), content_type="application/zip")


def with_etag(answer: Answer) -> Answer:
    return replace(answer, headers={"ETag": f'"{hashlib.sha256(answer.body).hexdigest()[:16]}"'})
