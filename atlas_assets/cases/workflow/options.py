"""The settings of the workflow, and the options that one execution is run with."""

from typing import Any

import msgspec

from atlas_assets.cases.errors import TooLarge
from atlas_assets.cases.phases.interpreter import RULES
from atlas_assets.errors import UsageError
from atlas_assets.settings import Settings, variable

MAX_MATCHES = 10
_DEFAULTS = {
    "max_upload_mb": 100, "job_timeout": 1800, "workflow_timeout": 2400, "retries": 3, "concurrency": 2,
    "url_seconds": 600, "min_precedent_score": 55, "max_matches_per_phase": 5,
}  # fmt: skip


def setting(settings: Settings, name: str) -> float:
    return settings.number(f"cases_{name}", _DEFAULTS[name])


def max_upload_bytes(settings: Settings) -> int:
    return int(setting(settings, "max_upload_mb") * 2**20)


def check_size(settings: Settings, size: int) -> None:
    if size > max_upload_bytes(settings):
        limit = f"{setting(settings, 'max_upload_mb'):g} MB ({variable('cases_max_upload_mb')})"
        raise TooLarge(f"the PDF is larger than the limit of {limit}: export the case in parts, or raise the limit")


class Options(msgspec.Struct, frozen=True):
    """With `strict_infra_required`, missing OCR, precedents or embeddings stop the execution, and do not only warn."""

    rules_version: str
    min_precedent_score: float
    max_matches_per_phase: int
    strict_infra_required: bool

    def __post_init__(self) -> None:
        if self.rules_version not in RULES:
            raise UsageError(f"rules version {self.rules_version[:40]!r} does not exist: use {', '.join(RULES)}")
        if not 0 <= self.min_precedent_score <= 100:
            raise UsageError("the minimum precedent score runs from 0 to 100")
        if not 1 <= self.max_matches_per_phase <= MAX_MATCHES:
            raise UsageError(f"the number of precedents a phase runs from 1 to {MAX_MATCHES}")

    @classmethod
    def default(cls, settings: Settings) -> "Options":
        return cls(
            settings.text("cases_rules_version", list(RULES)[-1]),
            setting(settings, "min_precedent_score"),
            int(setting(settings, "max_matches_per_phase")),
            settings.flag("cases_strict_infra"),
        )

    def changed(self, **given: Any) -> "Options":
        """None leaves an option as it is."""
        values = msgspec.structs.asdict(self) | {name: value for name, value in given.items() if value is not None}
        return Options(**values)
