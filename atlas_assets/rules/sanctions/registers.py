"""What the collected registers can vouch for. They list today's sanctions, and keep no history."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.collect.request import EVERYTHING
from atlas_assets.domain.inputs import Inputs
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import policy
from atlas_assets.rules.sanctions.parties import Towns

SANCTIONS = "atlas_sancoes"
PARAMETERS = (
    policy("dias_de_validade_do_cadastro", 4, "por quantos dias o arquivo diário responde por assinaturas posteriores"),
    policy("dias_de_alcance_retroativo", 90, "até quantos dias depois da assinatura um arquivo ainda responde por ela"),
    policy("dias_de_presuncao_de_vigencia", 90, "por quantos dias uma sanção sem data final é tida por ainda listada"),
)


class Gap(NamedTuple):
    """Why absence from CEIS says nothing about a day, and the command that would settle it."""

    text: str
    remedy: str


NEVER_READ = Gap("o CEIS não foi coletado por completo", "atlas collect ceis cnep")
STALE = Gap("a cópia mais recente do CEIS é anterior à assinatura", NEVER_READ.remedy)
# The CGU serves only today's file, so collecting again cannot help.
NO_HISTORY = Gap(
    "não há cópia do CEIS da época da assinatura, e o cadastro só lista as sanções atuais",
    "atlas import ceis ARQUIVO_DA_EPOCA --complete",
)


# For a `Slicing.reach`: the last day of which `Registers` says what it said before its files changed. That is a
# register's last complete reading dated before the earliest that changed. It is null when no file changed.
SETTLED_SQL = f"""(
    SELECT min(dia) FROM (
        SELECT coalesce(max(observado_em)::DATE, DATE '-infinity') AS dia
        FROM (SELECT fonte, min(observado_em) AS desde FROM cobertura_mudada WHERE tipo = 'sancao' GROUP BY fonte) m
        LEFT JOIN cobertura c ON c.fonte = m.fonte AND observado_em < desde
            AND tipo = 'sancao' AND estado = 'completa' AND ente_codigo = '{EVERYTHING}'
        GROUP BY m.fonte))"""


@dataclass(frozen=True)
class Registers:
    """`readings` are the days of each register's complete files, and `files` of all. Only CEIS clears a supplier."""

    readings: dict[str, list[date]]
    files: dict[str, list[date]]
    valid_for: timedelta
    reaches_back: timedelta
    presumed_for: timedelta

    @classmethod
    def of(cls, facts: Facts) -> "Registers":
        slugs = sorted({slug for publication in facts.of(SANCTIONS) for slug in publication.sources})
        return cls(
            {slug: facts.coverage(SANCTIONS, "sancao", slug).readings() for slug in slugs},
            {slug: _days_read(facts, slug) for slug in slugs},
            *(timedelta(int(facts.always(parameter.name).value)) for parameter in PARAMETERS),
        )

    @cached_property
    def windows(self) -> list[tuple[date, date]]:
        """The signature dates on which absence from CEIS means something. None is before its first file."""
        spans: list[tuple[date, date]] = []
        for day in self.readings.get("ceis", []):
            start, end = day - self.reaches_back if spans else day, day + self.valid_for
            if spans and start <= spans[-1][1] + timedelta(1):
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def gap(self, day: date) -> Gap | None:
        if any(start <= day <= end for start, end in self.windows):
            return None
        return NEVER_READ if not self.windows else STALE if day > self.windows[-1][1] else NO_HISTORY

    def listed_until(self, sanction: dict[str, Any]) -> date:
        """Of partial files, the first that can have held it counts: `listada_em` varies with the order of imports."""
        register, published = sanction["cadastro"].lower(), sanction["data_publicacao"] or sanction["data_inicio"]
        days = self.files.get(register) or [sanction["listada_em"]]
        first: date = next((day for day in days if published and published <= day), days[0])
        return max([first, *self.readings.get(register, [])[-1:]]) + self.presumed_for


def _days_read(facts: Facts, register: str) -> list[date]:
    if not (files := facts.lake.scan_role(facts.of(SANCTIONS, register), "coverage")):
        return []
    sql = f"SELECT DISTINCT observado_em::DATE FROM {files} WHERE tipo = 'sancao' ORDER BY 1"
    return [day for (day,) in facts.con.execute(sql).fetchall()]


def known_towns(inputs: Inputs) -> Towns:
    towns: dict[str, set[str]] = defaultdict(set)
    sql = "SELECT codigo_ibge, nome FROM atlas_municipios UNION SELECT codigo_ibge, nome FROM atlas_entes"
    for code, name in inputs.con.execute(sql).fetchall():
        if ibge.is_municipality(code) and name:
            towns[ibge.uf_of(code) or ""].add(fold(name))
    return towns
