"""How fresh each source is. "The source stopped" and "Atlas did not check" are different answers."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import now, today
from atlas_assets.collect.request import EVERYTHING, Request
from atlas_assets.evidence.ingest import dataset_of
from atlas_assets.lake import dates, parquet, publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import File, Publication
from atlas_assets.lake.schema.publishing import polls
from atlas_assets.publish.status import LiveTable
from atlas_assets.sources import all_sources
from atlas_assets.sources.model import Source

State = Literal["em_dia", "fonte_parada", "nao_verificada", "nao_coletada"]
_ByEnte = dict[str | None, list[Any]]
_LATE = timedelta(hours=1)  # beyond two missed polls


class Freshness(NamedTuple):
    """Times are UTC. `ultima_consulta` is the last poll that succeeded; `erro` is from a later one that failed."""

    fonte: str
    nome: str
    publicador: str
    url: str
    estado: State
    ultima_consulta: datetime | None
    ultima_atualizacao: datetime | None
    coberto_de: date | None
    coberto_ate: date | None
    erro: str | None
    particoes_retidas: int


def _polls(lake: Lake, ente: str | None) -> tuple[dict[str, datetime], dict[str, str]]:
    """A register is one file for the whole country, so a look at it for any place counts for all."""
    registers = [slug for slug, source in all_sources().items() if all(kind.whole for kind in source.kinds)]
    anywhere = polls.c.ente.is_(None) | polls.c.fonte.in_(registers)
    here = sa.true() if ente is None else anywhere | polls.c.ente.in_((ente, ente[:2]))
    newest = sa.select(sa.func.max(polls.c.id)).where(here).group_by(polls.c.fonte, polls.c.erro.is_(None))
    rows = lake.catalog.read(polls.select().where(polls.c.id.in_(newest)).order_by(polls.c.id))
    errors = {row.fonte: row.erro for row in rows}
    return {row.fonte: row.em for row in rows if row.erro is None}, {slug: e for slug, e in errors.items() if e}


@lru_cache(maxsize=2)
def _spans(lake: Lake, coverage: tuple[File, ...]) -> _ByEnte:
    sql = """SELECT ente_codigo, fonte, min(coalesce(inicio, observado_em::DATE)) FILTER (estado = 'completa'),
        max(least(fim, observado_em::DATE)) FILTER (estado = 'completa') FROM {} GROUP BY ALL"""
    return _by_ente(lake, sql, coverage)


@lru_cache(maxsize=2)
def _changes(lake: Lake, rows: tuple[File, ...]) -> _ByEnte:
    return _by_ente(lake, "SELECT ente_codigo, fonte, max(visto_em) FROM {} WHERE causa = 'fonte' GROUP BY ALL", rows)


def _by_ente(lake: Lake, sql: str, files: tuple[File, ...]) -> _ByEnte:
    """One scan answers for every town."""
    found: _ByEnte = {}
    with lake.connect() as con:
        for ente, *row in con.execute(sql.format(lake.scan(files))).fetchall() if files else ():
            found.setdefault(ente, []).append(row)
    return found


def _covered(spans: _ByEnte, ente: str | None) -> dict[str, tuple[date | None, date | None]]:
    """By source: the first and the last day that are covered completely."""
    by_source: dict[str, list[Any]] = {}
    for name in (EVERYTHING, f"{ente[:2]}{EVERYTHING}", ente) if ente else spans:
        for slug, start, end in spans.get(name, ()):
            by_source.setdefault(slug, []).extend([(start, end)] if start else [])
    return {
        slug: (min((start for start, _ in days), default=None), max((end for _, end in days), default=None))
        for slug, days in by_source.items()
    }


def _state(source: Source, stored: bool, polled: datetime | None, updated: datetime | None, at: datetime) -> State:
    if not stored:
        return "nao_coletada"
    if polled is None or at - polled > 2 * source.poll_every + _LATE:
        return "nao_verificada"
    return "fonte_parada" if updated and polled - updated > source.stale_after else "em_dia"


def _files(of: Sequence[Publication], role: publications.Role) -> tuple[File, ...]:
    return tuple(file for publication in of for file in publication.of(role))


def freshness(lake: Lake, ente: str | None = None, at: datetime | None = None) -> list[Freshness]:
    """One row for each source: as a whole, or for one municipality or state."""
    admitted = publications.admitted(lake.catalog, [dataset_of(source) for source in all_sources().values()])
    covered = _covered(_spans(lake, _files(admitted, "coverage")), ente)
    changed = dict(_changes(lake, _files(admitted, "rows")).get(ente, ())) if ente else {}
    (polled, errors), updated = _polls(lake, ente), dates.last_updates(lake.catalog) | changed
    stored = {*covered, *(changed if ente else (slug for p in admitted for slug in p.sources))}
    held = [p for p in publications.latest(lake.catalog) if not p.passed]
    return [
        Freshness(
            slug,
            source.name,
            source.publisher,
            source.homepage,
            _state(source, slug in stored, polled.get(slug), updated.get(slug), at or now()),
            polled.get(slug),
            updated.get(slug) if slug in stored else None,
            *covered.get(slug, (None, None)),
            errors.get(slug),
            sum(slug in p.sources for p in held),
        )
        for slug, source in all_sources().items()
    ]


def places_of(request: Request) -> list[str | None]:
    """The entes that a request names, or None for the country."""
    return [*request.municipios, *(ibge.STATE_CODES[uf] for uf in request.ufs)] or [None]


def problem(row: Freshness) -> str | None:
    if row.estado == "nao_verificada":
        since = f"since {row.ultima_consulta:%Y-%m-%d %H:%M} UTC" if row.ultima_consulta else "yet"
        return f"not checked {since}" + (f" ({row.erro})" if row.erro else "")
    if row.estado == "fonte_parada":
        return f"source stopped: no change since {row.ultima_atualizacao:%Y-%m-%d}"
    return "not collected" if row.estado == "nao_coletada" else None


class Gaps:
    """Why a partition of a source's evidence is not fresh. Dagster's policies know only an asset's last run."""

    def __init__(self, lake: Lake, source: Source, watched: Request) -> None:
        self._lake = lake
        self._admitted = publications.admitted(lake.catalog, [dataset_of(source)])
        self._now = [
            f"{place or 'Brasil'}: {text}"
            for place in places_of(watched)
            for row in freshness(lake, place)
            if row.fonte == source.slug and (text := problem(row))
        ]

    def of(self, key: str | None) -> list[str]:
        """A past period must have been read whole. The present one is as fresh as each watched place."""
        if key is None or str(today()).startswith(key):
            return self._now
        files = _files([p for p in self._admitted if p.partition == key], "coverage")
        states = parquet.read(self._lake, files, ["estado"])["estado"].to_pylist() if files else []
        return [] if "completa" in states else ["collected only in part" if states else "not collected"]


SOURCES = LiveTable(
    "atlas_sources",
    "One official source, with when it was last checked, when it last changed and what is covered",
    dict.fromkeys(Freshness._fields, "VARCHAR")
    | {"ultima_consulta": "TIMESTAMP", "ultima_atualizacao": "TIMESTAMP", "coberto_de": "DATE", "coberto_ate": "DATE"}
    | {"particoes_retidas": "BIGINT"},
    freshness,
)
