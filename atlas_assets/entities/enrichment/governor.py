"""The token ledger. A backfill reserves the most that a call can cost before it makes the call.

A reservation whose call was lost, in a crash or a timeout, stays until the day ends: it may have been billed.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from atlas_assets.brazil.dates import now
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.entities import ledger
from atlas_assets.settings import Settings, variable

LIVE = "live"
DEFAULT_DAILY_TOKENS, DEFAULT_SHARE = 1_000_000, 0.8


class DayOver(AtlasError):
    """Nothing more may be spent today. It ends a backfill, and is no failure."""


class Tokens(NamedTuple):
    input: int
    output: int


class Reservation(NamedTuple):
    day: date
    tokens: Tokens


@dataclass(frozen=True)
class Cap:
    """A daily limit on input and output tokens, each at its price. A cap on tokens prices both at 1."""

    limit: float
    input_price: float = 1
    output_price: float = 1

    def used(self, rows: Sequence[Any], more: Tokens) -> float:
        inputs = more.input + sum(row.entrada + row.entrada_reservada for row in rows)
        outputs = more.output + sum(row.saida + row.saida_reservada for row in rows)
        return float(inputs * self.input_price + outputs * self.output_price)


def _caps(settings: Settings) -> list[Cap]:
    caps = []
    if settings.text("llm_daily_cost"):
        prices = [settings.number(f"llm_{side}_price", 0) / 1e6 for side in ("input", "output")]
        if not all(prices):
            raise UsageError("ATLAS_LLM_DAILY_COST needs ATLAS_LLM_INPUT_PRICE and ATLAS_LLM_OUTPUT_PRICE, per million")
        caps.append(Cap(settings.number("llm_daily_cost", 0), *prices))
    if settings.text("llm_daily_tokens") or not caps:
        caps.append(Cap(settings.number("llm_daily_tokens", DEFAULT_DAILY_TOKENS)))
    return caps


def _share(settings: Settings, name: str, default: float) -> float:
    if (share := settings.number(name, default)) > 1:
        raise UsageError(f"{variable(name)} is a fraction of the cap, such as 0.8, not {share:g}")
    return share


class Governor:
    """One job's access to one model's budget. The job `live` is recorded and never refused."""

    def __init__(self, lake: Lake, model: str, job: str) -> None:
        self.catalog, self.model, self.job = lake.catalog, model, job
        self.caps = _caps(lake.settings)
        self.share = _share(lake.settings, "llm_share", DEFAULT_SHARE)
        self.job_share = _share(lake.settings, f"llm_share_{job}", self.share)

    def _add(self, connection: sa.Connection, day: date, job: str, **amounts: int) -> None:
        from sqlalchemy.dialects import postgresql, sqlite

        insert = (sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert)(ledger)
        sums = {name: ledger.c[name] + amount for name, amount in amounts.items()}
        row = insert.values(dia=day, modelo=self.model, tarefa=job, **amounts)
        connection.execute(row.on_conflict_do_update(index_elements=list(ledger.primary_key), set_=sums))

    def reserve(self, most: Tokens) -> Reservation:
        """Raises `DayOver` if the day's total could pass the backfill's share, or the job its own."""
        day = now().date()
        if self.job == LIVE:
            return Reservation(day, Tokens(0, 0))
        try:
            with self.catalog.transaction() as connection:
                self._add(connection, day, LIVE, chamadas=0)  # locks a row that every job takes first
                rows = connection.execute(ledger.select().filter_by(dia=day, modelo=self.model)).all()
                if any(row.esgotado for row in rows):
                    raise DayOver("the provider's daily limit was reached")
                own = [row for row in rows if row.tarefa == self.job]
                for counted, share in ((rows, self.share), (own, self.job_share)):
                    if any(cap.used(counted, most) > share * cap.limit for cap in self.caps):
                        raise DayOver(f"{share:.0%} of today's cap is spent")
                self._add(connection, day, self.job, entrada_reservada=most.input, saida_reservada=most.output)
        except (sa.exc.SQLAlchemyError, TypeError) as error:
            raise self._unreadable(error) from error
        return Reservation(day, most)

    def settle(self, reservation: Reservation, used: Tokens, ends_day: bool = False) -> None:
        """Replaces a reservation with what the provider counted."""
        held = reservation.tokens
        try:
            with self.catalog.transaction() as connection:
                self._add(
                    connection, reservation.day, self.job, chamadas=1, entrada=used.input, saida=used.output,
                    entrada_reservada=-held.input, saida_reservada=-held.output, esgotado=int(ends_day),
                )  # fmt: skip
        except sa.exc.SQLAlchemyError as error:
            if self.job != LIVE:
                raise self._unreadable(error) from error
            logging.getLogger(__name__).warning("%s tokens were not recorded: %s", sum(used), self._unreadable(error))

    @staticmethod
    def _unreadable(error: Exception) -> AtlasError:
        return AtlasError(f"the token ledger cannot be read or written ({str(error).splitlines()[0]})")
