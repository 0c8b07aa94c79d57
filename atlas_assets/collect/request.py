"""What to collect, and what a collection then claims to cover."""

from datetime import date, datetime

import msgspec

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import today
from atlas_assets.errors import UsageError

EVERYTHING = "*"
# The one shortfall that also withdraws what earlier readings of the same ente and period claimed.
RETRACTED = "há um órgão, encontrado depois da coleta, cujos registros ainda não foram lidos"


class Request(msgspec.Struct, frozen=True, omit_defaults=True):
    """No municipality and no state means the whole country. `options` belong to one source."""

    municipios: tuple[str, ...] = ()
    ufs: tuple[str, ...] = ()
    start: date | None = None
    end: date | None = None
    sweep: bool = False  # read everything again, even where the source reports no change
    options: dict[str, str] = {}

    def __post_init__(self) -> None:
        for code in self.municipios:
            if not ibge.is_municipality(code):
                raise UsageError(f"{code!r} is not a municipality's IBGE code, which has 7 digits")
        for uf in self.ufs:
            if uf not in ibge.STATE_CODES:
                raise UsageError(f"{uf!r} is not a state: use one of {', '.join(sorted(ibge.STATE_CODES))}")
        if self.start and self.start > (self.end or today()):
            raise UsageError(f"the period starts on {self.start}, after its end on {self.end or today()}")

    @property
    def national(self) -> bool:
        return not (self.municipios or self.ufs)

    @property
    def period(self) -> tuple[date, date]:
        """By default, from 1 January of last year until today."""
        end = min(self.end or today(), today())
        return self.start or date(end.year - 1, 1, 1), end

    @property
    def years(self) -> range:
        return range(self.period[0].year, self.period[1].year + 1)

    def includes(self, ente: str) -> bool:
        return self.national or ente in self.municipios or ibge.uf_of(ente) in self.ufs


class Cover(msgspec.Struct, frozen=True, omit_defaults=True):
    """Records of one kind, between two dates of their own (or undated).

    Rules read `ente`: whose records these are. `scope` is matched against `Record.scope` to infer
    removal, so set it only when every record of that scope was read. Either may be `EVERYTHING`.
    """

    kind: str
    ente: str | None = None
    scope: str | None = None
    start: date | None = None
    end: date | None = None


class Claim(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds only if the snapshots parse with no reject and have `expected` distinct records.

    An import cannot know its covers before it is parsed: they are derived from its records,
    within `period` when the operator states one.
    """

    covers: tuple[Cover, ...]
    observed_at: datetime
    snapshots: tuple[int, ...]
    run_id: str
    shortfall: str | None = None  # why it is partial
    expected: int | None = None
    imported: bool = False
    period: tuple[date | None, date | None] = (None, None)
    national: bool = False  # the operator states that the files are the whole country's
