"""Settings: an `ATLAS_<NAME>` variable, else `<name>` in `atlas.toml` under the home folder."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from atlas_assets.errors import UsageError
from atlas_assets.files.text import decode

_FLAGS = dict.fromkeys(("1", "true", "yes", "on", "sim"), True)
_FLAGS |= dict.fromkeys(("0", "false", "no", "off", "nao", "não"), False)
# By prefix. A misspelt name is an error, because a default in its place could publish what was to wait for approval.
_NAMES = {
    "": "broker_url contact database_url demo enrich memory_mb poll_seconds public_url semi_automated storage_url "
    "token watch watchdog_seconds webhook_url",
    "cases_": "concurrency embedding_model job_timeout max_matches_per_phase max_upload_mb min_precedent_score retries "
    "rules_version storage_url strict_infra upload_dir url_seconds workflow_timeout",
    "datasus_": "datasets",
    "http_": "attempts backoff timeout",
    "lexml_": "tipos",
    "llm_": "api_key daily_cost daily_tokens input_price model output_price provider region share share_extract "
    "share_link share_live",
    "neo4j_": "database password uri user",
    "noticias_": "recent_days sites",
    "pncp_": "modalidades termos",
    "transferegov_": "partes",
}
_KNOWN = {prefix + name for prefix, names in _NAMES.items() for name in names.split()}
_OF_A_SOURCE = ("_base_url", "_interval")
_SERVICES = ("llm", "wikidata")  # called as a source is
_BACKSLASH = "a value with a backslash, such as a Windows path, goes in 'single quotes'"


def is_known(name: str) -> bool:
    return name in _KNOWN or name.endswith(_OF_A_SOURCE)


def _nearest(name: str, cutoff: float, among: Collection[str] = _KNOWN) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, among, 1, cutoff)), None)


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        name = (prefix + key.lower().replace("-", "_")).removeprefix("atlas_")
        if isinstance(value, dict):
            yield from _flatten(value, f"{name}_")
        else:
            yield name, value


def _from_file(file: Path) -> Iterator[tuple[str, Any]]:
    text = decode(file.read_bytes()).replace("\xa0", " ")
    try:
        table = tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except RecursionError:
        raise UsageError(f"{file}: it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        hint = _BACKSLASH if "\\" in text else 'a line is written as name = "value", in straight quotes'
        raise UsageError(f"{file}: {error}; {hint}") from error
    for name, value in _flatten(table):
        if not is_known(name):
            # A key under a [section] takes its name as a prefix, also when it was only added at the end of the file.
            if plain := max((known for known in _KNOWN if name.endswith(f"_{known}")), key=len, default=None):
                raise UsageError(f"{file}: {name} is not a setting: put {plain} above the first [section]")
            near = _nearest(name, 0.7)
            raise UsageError(f"{file}: {name} is not a setting{f': did you mean {near}?' if near else ''}")
        if isinstance(value, str) and re.search(r"[\b\f]|^[A-Za-z]:[\t\n\r]", value):
            raise UsageError(f"{file}: {name}: {_BACKSLASH}")
        yield name, value


def _from_environment() -> Iterator[tuple[str, str]]:
    """Other programs use the prefix too, so only a near miss is an error."""
    for key, value in os.environ.items():
        if key.startswith("ATLAS_") and value.strip():
            name = key.removeprefix("ATLAS_").lower().replace("-", "_")
            if name != "home" and not is_known(name) and (near := _nearest(name, 0.8)):
                raise UsageError(f"{key} is not a setting: did you mean {variable(near)}?")
            yield name, value


@dataclass(frozen=True)
class Settings:
    """`[pncp] base_url = ...` and `ATLAS_PNCP_BASE_URL` are both the setting `pncp_base_url`."""

    home: Path
    values: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, home: Path | str | None = None) -> "Settings":
        folder = Path(home or os.environ.get("ATLAS_HOME") or ".atlas").expanduser().resolve()
        file = folder / "atlas.toml"
        if file.is_file():
            return cls(folder, dict(_from_file(file)) | dict(_from_environment()))
        for other in folder.glob("[aA][tT][lL][aA][sS].*"):
            if other.name.lower() in ("atlas.toml", "atlas.toml.txt"):  # as Notepad saves it
                raise UsageError(f"{other}: rename it to {file.name}")
        return cls(folder, dict(_from_environment()))

    def check_sources(self, slugs: Collection[str]) -> None:
        """Refuses a misspelt address or pace, which would leave a source on its official host or at its own pace."""
        sources = [slug.replace("-", "_") for slug in (*slugs, *_SERVICES)]
        proper = {source + suffix for source in sources for suffix in _OF_A_SOURCE}
        for name in sorted(self.values.keys() - _KNOWN - proper):
            if not (match := re.fullmatch(r"(\w+?)_?((?:base_?)?ur[il]|interval)", name)):
                continue
            if near := _nearest(match[1], 0.7, sources):
                meant = near + _OF_A_SOURCE[match[2] == "interval"]
                raise UsageError(f"{variable(name)} is not a setting: did you mean {variable(meant)}?")
            if variable(name) not in os.environ:  # which other programs share
                raise UsageError(f"{name} names no source: use one of {', '.join(sources)}")

    def text(self, name: str, default: str = "") -> str:
        value = self.values.get(name.replace("-", "_"), default)
        return ",".join(map(str, value)) if isinstance(value, list) else str(value).strip()

    def items(self, name: str, default: str = "") -> list[str]:
        return self.text(name, default).replace(",", " ").replace(";", " ").split()

    def number(self, name: str, default: float) -> float:
        text = self.text(name, str(default))
        try:
            if 0 <= (value := float(text)) < float("inf"):
                return value
        except ValueError:
            pass
        raise UsageError(f"{variable(name)} must be a number of at least 0, not {text!r}")

    def flag(self, name: str, default: bool = False) -> bool:
        text = self.text(name, str(default)).lower()
        if text not in _FLAGS:
            raise UsageError(f"{variable(name)} must be true or false, not {text!r}")
        return _FLAGS[text]


def variable(name: str) -> str:
    """The environment variable that carries a setting."""
    return "ATLAS_" + name.upper().replace("-", "_")
