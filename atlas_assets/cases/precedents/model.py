"""A precedent as it stood when it was offered."""

from datetime import date

import msgspec


class Precedent(msgspec.Struct, kw_only=True):
    """`page` is where the case says what matched it. `companions` counts other judgments with the same headnote."""

    id: str
    kind: str
    title: str
    text: str
    status: str | None
    validity: str
    valid: bool
    court_body: str | None
    decided_on: date | None
    companions: int
    url: str | None
    evidence_uid: str
    score: float
    matched_by: list[str]
    page: int | None = None


class PhasePrecedents(msgspec.Struct):
    """`cited_not_valid` are those that the phase's own documents cite, and that are not in force."""

    precedents: list[Precedent] = []
    cited_not_valid: list[Precedent] = []
