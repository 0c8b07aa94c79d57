"""What the collected registers can vouch for. They list today's sanctions, and keep no history."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.domain.inputs import Inputs
from atlas_assets.rules.sanctions.parties import Towns

SANCTIONS = "atlas_sancoes"


@dataclass(frozen=True)
class Registers:
    """`readings` are the days of each register's complete files. CEIS is the one that clears a supplier."""

    readings: dict[str, list[date]]
    days_before: int
    days_after: int

    @classmethod
    def of(cls, inputs: Inputs, days_before: int, days_after: int) -> "Registers":
        slugs = sorted({slug for publication in inputs.of(SANCTIONS) for slug in publication.sources})
        return cls(
            {slug: inputs.coverage(SANCTIONS, "sancao", slug).readings() for slug in slugs},
            days_before,
            days_after,
        )

    def windows(self) -> list[tuple[date, date]]:
        """The signature dates on which absence from CEIS means something. None is before its first file."""
        spans: list[tuple[date, date]] = []
        for day in self.readings.get("ceis", []):
            start, end = day - timedelta(self.days_after) if spans else day, day + timedelta(self.days_before)
            if spans and start <= spans[-1][1] + timedelta(1):
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def vouches_for(self, day: date) -> bool:
        return any(start <= day <= end for start, end in self.windows())

    def listed_until(self, sanction: dict[str, Any]) -> date:
        last: date = max([sanction["listada_em"], *self.readings.get(sanction["cadastro"].lower(), [])[-1:]])
        return last + timedelta(self.days_after)


def known_towns(inputs: Inputs) -> Towns:
    towns: dict[str, set[str]] = defaultdict(set)
    sql = "SELECT codigo_ibge, nome FROM atlas_municipios UNION SELECT codigo_ibge, nome FROM atlas_entes"
    for code, name in inputs.con.execute(sql).fetchall():
        if ibge.is_municipality(code) and name:
            towns[ibge.uf_of(code) or ""].add(fold(name))
    return towns
