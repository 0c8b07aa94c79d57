"""Settings: an `ATLAS_<NAME>` variable, else `<name>` in `atlas.toml` under the home folder."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from atlas_assets.errors import UsageError
from atlas_assets.files.text import decode

_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        name = prefix + key.lower().replace("-", "_")
        if isinstance(value, dict):
            yield from _flatten(value, f"{name}_")
        else:
            yield name, value


@dataclass(frozen=True)
class Settings:
    """`[pncp] base_url = ...` and `ATLAS_PNCP_BASE_URL` are both the setting `pncp_base_url`."""

    home: Path
    values: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, home: Path | str | None = None) -> "Settings":
        folder = Path(home or os.environ.get("ATLAS_HOME") or ".atlas").expanduser().resolve()
        values: dict[str, Any] = {}
        if (file := folder / "atlas.toml").is_file():
            try:
                values.update(_flatten(tomllib.loads(decode(file.read_bytes()))))
            except tomllib.TOMLDecodeError as error:
                raise UsageError(f"{file}: {error}") from error
        values.update(
            (name[6:].lower(), value)
            for name, value in os.environ.items()
            if name.startswith("ATLAS_") and value.strip()
        )
        return cls(folder, values)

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
