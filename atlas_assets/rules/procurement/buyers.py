"""One buyer's year of records: what the record-level rules summarise."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property, partial
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import month_end
from atlas_assets.domain.inputs import once
from atlas_assets.rules.facts import SET_SUMMARY_SQL, Facts
from atlas_assets.rules.model import Comparison, InputSet, State, collect_command
from atlas_assets.sources import all_sources

CONTRACTS, PURCHASES = "atlas_contratos", "atlas_contratacoes"
RS_TENDERS, RS_CONTRACTS, SP_EXPENSES = "atlas_licitacoes", "atlas_contratos_rs", "atlas_despesas"
# A court's coverage travels with its rows as published, before they are attributed.
RS_PUBLISHED, SP_PUBLISHED = "atlas_licitacon", "atlas_tce_sp"


def buyers_of(table: str, column: str, changed: str) -> str:
    """A `Slicing.reach`: the years and buyers of the rows whose `column` is a changed row's `changed`."""
    return f"SELECT ano, comprador AS fatia FROM {table} WHERE {column} IN (SELECT {changed} FROM mudadas)"


CONTRACTS_OF_PURCHASES = {PURCHASES: buyers_of(CONTRACTS, "numero_controle_compra", "numero_controle_pncp")}
PURCHASES_OF_CONTRACTS = {CONTRACTS: buyers_of(PURCHASES, "numero_controle_pncp", "numero_controle_compra")}


@dataclass(frozen=True)
class BuyerYear:
    """A town with all its bodies, or one other body. `coverage` is None when records may be missing."""

    buyer: str
    year: int
    ente: str | None
    coverage: str | None
    records: InputSet
    source: str

    @property
    def scope(self) -> dict[str, Any]:
        return {} if self.buyer == self.ente else {"comprador" if ":" in self.buyer else "orgao_raiz": self.buyer}

    def comparison(self, state: State, reason: str, **details: Any) -> Comparison:
        """About all its records."""
        details |= {"scope": self.scope, "buyer": self.buyer, "sets": [self.records]}
        return Comparison(self.ente, self.year, state, reason, **details)

    def collect(self, *sources: str) -> str:
        """The command that collects these sources for this buyer and year."""
        if ibge.is_municipality(self.buyer):
            return collect_command(sources, self.ente, self.year)
        return collect_command(sources, all_sources()[self.source].reach[0], self.year)

    @cached_property
    def remedy(self) -> str:
        return self.collect(self.source)

    @property
    def so_far(self) -> str:
        if self.coverage in (None, "completo"):
            return ""
        return " (ano em curso)" if self.coverage == "em curso" else f" ({self.coverage})"


# How complete a buyer's year is, given its ente, the year and the listings that its records come from.
Completeness = Callable[[str | None, int, list[Any]], str | None]


def _by_ente(facts: Facts, table: str, kind: str) -> Completeness:
    """A state's or the Union's body is also complete by a listing of its own."""
    covered = facts.coverage(table, kind)
    listed = cache(partial(facts.listings, table, kind, "NOT contains(escopo, ':')"))  # the many others are towns'

    def completeness(ente: str | None, year: int, bodies: list[str | None]) -> str | None:
        if whole := covered.year(ente, year):
            return whole
        own = {body and listed().year(body, year) for body in bodies}
        return own.pop() if len(own) == 1 else None

    return completeness


def _by_body(facts: Facts, table: str, kind: str) -> Completeness:
    covered = facts.listings(RS_PUBLISHED, kind)

    def completeness(ente: str | None, year: int, bodies: list[str]) -> str | None:
        readings = [covered.readings(body, date(year, 1, 1)) for body in bodies]
        if not all(readings):
            return None
        return "completo" if min(days[-1] for days in readings).year > year else "em curso"

    return completeness


def _by_month(facts: Facts, table: str, kind: str) -> Completeness:
    """Every month from January to the last one published, each read whole by the way that its rows came."""
    covered = {way: facts.listings(SP_PUBLISHED, way) for way in (kind, f"{kind}_api")}

    def completeness(ente: str | None, year: int, read: list[tuple[str, str, str]]) -> str | None:
        starts = [(town, way, date.fromisoformat(f"{month}-01")) for town, way, month in read]
        last = max(start for _, _, start in starts)
        whole = {start for town, way, start in starts if covered[way].complete(town, start, start)}
        if len(whole) < last.month:
            return None
        return "completo" if last.month == 12 else f"até {month_end(last):%d/%m/%Y}"

    return completeness


# Each table's source and kind of record, how its completeness is told, and SQL for a record's listing.
_ORIGINS = {
    CONTRACTS: ("pncp", "contrato", _by_ente, "if(comprador = ente_codigo, NULL, orgao_cnpj)"),
    PURCHASES: ("pncp-contratacoes", "contratacao", _by_ente, None),
    RS_TENDERS: ("tce-rs", "licitacao", _by_body, "orgao_codigo"),
    RS_CONTRACTS: ("tce-rs", "contrato", _by_body, "orgao_codigo"),
    SP_EXPENSES: ("tce-sp", "despesa", _by_month, "(municipio, tipo, mes)"),
}


def buyer_years(facts: Facts, table: str = CONTRACTS) -> dict[tuple[str, int], BuyerYear]:
    """Hashing a buyer's records is slow, so each is done once for all the rules, whose slices mostly overlap."""
    source, kind, told, listing = _ORIGINS[table]
    read = [*facts.of(table), *facts.of({"tce-rs": RS_PUBLISHED, "tce-sp": SP_PUBLISHED}.get(source, table))]
    known: dict[int, dict[str, BuyerYear]] = {
        year: once(facts.shared, (table, year, frozenset(p.id for p in read if year in p.years or p.is_of(year))), dict)
        for year in map(int, facts.partitions)
    }
    listed = f"SELECT DISTINCT comprador, ano FROM {table} WHERE ano IN ({', '.join(map(str, known))}) ORDER BY ALL"
    keys = facts.con.execute(listed).fetchall()
    with once(facts.shared, table, threading.Lock):
        if missing := [(buyer, year) for buyer, year in keys if buyer not in known[year]]:
            sql = f"""SELECT comprador, ano, CASE WHEN min(ente_codigo) = max(ente_codigo) THEN min(ente_codigo) END,
                    {f"list(DISTINCT {listing})" if listing else "[]"}, {SET_SUMMARY_SQL}
                FROM {table} SEMI JOIN (SELECT unnest(?) AS comprador, unnest(?) AS ano) USING (comprador, ano)
                GROUP BY comprador, ano"""
            completeness = told(facts, table, kind)
            for buyer, year, ente, lists, *summary in facts.con.execute(
                sql, [*map(list, zip(*missing, strict=True))]
            ).fetchall():
                records = InputSet(table, {"comprador": buyer, "ano": year}, *summary)
                known[year][buyer] = BuyerYear(buyer, year, ente, completeness(ente, year, lists), records, source)
    return {(buyer, year): known[year][buyer] for buyer, year in keys}
