"""Reads one PNCP listing completely.

Page order is not stable, and each repeated row stands in for one that never came. So a window is
complete only when its distinct ids equal `totalRegistros`; otherwise it is split, and a single day
is read again with other page sizes, which move the page boundaries.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from atlas_assets.collect.collection import Step
from atlas_assets.collect.http import FetchFailed, Reply, Transient

# Longer listings are split before they are read, since their pages would lose rows anyway.
_MAX_PAGES = 20
_PAGE_SIZE_FACTORS = (1.0, 1.0, 0.86, 0.74, 0.94, 0.62)
_SPURIOUS_UNDER_LOAD = (404, 422)


def check_page(reply: Reply) -> None:
    page = reply.json
    counts = ("totalRegistros", "totalPaginas")
    if not (
        isinstance(page, dict) and isinstance(page.get("data"), list) and all(type(page.get(n)) is int for n in counts)
    ):
        raise Transient("the reply has no page envelope")
    if page["totalRegistros"] and not page["data"]:
        raise Transient("an empty page in the middle of a listing")


def dates(start: date, end: date) -> dict[str, str]:
    return {"dataInicial": f"{start:%Y%m%d}", "dataFinal": f"{end:%Y%m%d}"}


@dataclass
class Listing:
    """`found` maps each id read to its buyer. With `records=False` the pages only serve to find buyers."""

    step: Step
    path: str
    filters: Mapping[str, Any]
    page_size: int
    records: bool = True

    def read(self, start: date, end: date) -> dict[str, Any]:
        found: dict[str, Any] = {}
        total = 0
        for factor in _PAGE_SIZE_FACTORS:
            size = max(10, int(self.page_size * factor))
            total, pages = self._page(start, end, 1, size, found)
            if pages > _MAX_PAGES and start < end:
                break
            for number in range(2, pages + 1):
                total = self._page(start, end, number, size, found)[0] or total
            if len(found) == total:
                return found
            if start < end:
                break
            if len(found) > total:  # a record was withdrawn meanwhile, so what was read proves nothing
                found = {}
        if start < end:
            middle = start + (end - start) // 2
            found = self.read(start, middle) | self.read(middle + timedelta(1), end)
            if len(found) >= total or len(found) == self._page(start, end, 1, 10, {})[0]:
                return found
        raise FetchFailed(f"{start} to {end}: got {len(found)} distinct records of {total}")

    def _page(self, start: date, end: date, number: int, size: int, found: dict[str, Any]) -> tuple[int, int]:
        params = {**dates(start, end), **self.filters, "pagina": number, "tamanhoPagina": size}
        reply = self.step.get(
            self.path,
            params,
            records=self.records,
            allow=(204,),
            retry_on=_SPURIOUS_UNDER_LOAD,
            check=check_page,
        )
        if reply.status == 204:
            return 0, 0
        for item in reply.json["data"]:
            if isinstance(item, dict):
                found[str(item.get("numeroControlePNCP"))] = item.get("orgaoEntidade") or {}
        return reply.json["totalRegistros"], reply.json["totalPaginas"]
