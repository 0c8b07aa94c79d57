"""Which report, and whose, a row of the extrato is about."""

from functools import lru_cache

from atlas_assets.brazil.names import fold

_DELIVERABLES = {"relatorio de gestao fiscal": "RGF", "relatorio resumido": "RREO", "balanco anual": "DCA"}
# The extrato has no `co_poder`: only the institution's name tells the branches apart.
_BRANCHES = {
    "prefeitura": "E", "governo": "E", "camara": "L", "assembleia": "L", "senado": "L",
    "tribunal de contas": "L", "defensoria": "D", "ministerio publico": "M", "procuradoria": "M",
    "tribunal": "J", "justica": "J", "judiciario": "J", "legislativ": "L",
}  # fmt: skip


@lru_cache(maxsize=64)
def report_of(deliverable: str) -> str | None:
    """None for a deliverable that Atlas does not read, such as the monthly MSC."""
    return next((name for start, name in _DELIVERABLES.items() if fold(deliverable).startswith(start)), None)


@lru_cache(maxsize=1024)
def branch_of(institution: str) -> str:
    return next((code for word, code in _BRANCHES.items() if word in fold(institution)), "E")
