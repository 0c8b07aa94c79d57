"""One buyer's year of contracts: what the record-level rules summarise."""

from dataclasses import dataclass
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import InputSet, collect_command

CONTRACTS = "atlas_contratos"


@dataclass(frozen=True)
class BuyerYear:
    """A town with all its bodies, or one state or federal body. `coverage` is as `Coverage.year` gives it."""

    buyer: str
    year: int
    ente: str | None
    coverage: str | None
    contracts: InputSet

    @property
    def scope(self) -> dict[str, Any]:
        return {} if self.buyer == self.ente else {"orgao_raiz": self.buyer}

    @property
    def remedy(self) -> str:
        return collect_command(["pncp"], self.ente if ibge.is_municipality(self.buyer) else None, self.year)

    @property
    def so_far(self) -> str:
        return " (ano em curso)" if self.coverage == "em curso" else ""


def buyer_years(facts: Facts) -> dict[tuple[str, int], BuyerYear]:
    def compute() -> dict[tuple[str, int], BuyerYear]:
        sets, covered = facts.input_sets(CONTRACTS, "comprador", "ano"), facts.coverage(CONTRACTS, "contrato")
        sql = f"""SELECT comprador, ano, CASE WHEN count(DISTINCT ente_codigo) = 1 THEN min(ente_codigo) END
            FROM {CONTRACTS} GROUP BY ALL ORDER BY ALL"""
        return {
            (buyer, year): BuyerYear(buyer, year, ente, covered.year(ente, year), sets[buyer, year])
            for buyer, year, ente in facts.con.execute(sql).fetchall()
        }

    return facts.once(CONTRACTS, "buyer_years", compute)
