"""The source's records. An article has the dataset's field names, whichever way it came."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, time
from typing import Any
from urllib.parse import urlsplit

from atlas_assets.brazil.dates import BRASILIA, parse_date
from atlas_assets.brazil.names import fold
from atlas_assets.sources.model import Kind, Record
from atlas_assets.sources.parsing import names, slug

# The dataset's summary and themes are a model's output, and the rest describes its own scraping.
_NOT_THE_ARTICLE = names("""extracted_at content_length sample summary theme_1_level_1 theme_1_level_1_code
    theme_1_level_1_label theme_1_level_2_code theme_1_level_2_label theme_1_level_3_code theme_1_level_3_label
    most_specific_theme_code most_specific_theme_label""")
ARTICLE = Kind(
    "artigo",
    "One news article",
    names("""unique_id agency published_at updated_datetime title subtitle editorial_lead url content image
        video_url category tags"""),
    _NOT_THE_ARTICLE,
)
BODY = Kind("orgao", "One federal body in SIORG", names("siorg_code name acronym parent_siorg_code classification url"))
AGENCY = Kind("agencia", "One gov.br news site", names("key name type parent news_url active access"))
PROGRAMME = Kind("programa", "One public programme and its other names", names("name aliases"))
BODY_TYPES = ("orgao", "entidade", "ente")
_CLOCK = re.compile(r"(\d\d?)[h:](\d\d)(?::(\d\d))?")


def moment(value: Any) -> datetime | None:
    """In Brasília's time, which is also what a time with no zone means."""
    if not value:
        return None
    if isinstance(value, int):  # pandas writes JSON times in epoch milliseconds
        value = datetime.fromtimestamp(value // 1000, UTC) if 0 < value < 10**13 else str(value)
    if not isinstance(value, datetime):
        try:
            value = datetime.fromisoformat(text := str(value).strip())
        except ValueError:
            clock = _CLOCK.search(text)
            day = parse_date(text[: clock.start()] if clock else text)
            value = datetime.combine(day, time(int(clock[1]), int(clock[2]), int(clock[3] or 0)) if clock else time())
    at: datetime = value
    return (at.astimezone(BRASILIA) if at.tzinfo else at.replace(tzinfo=BRASILIA)).replace(microsecond=0)


def _filled(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise ValueError("it is not an object")
    return {name: value for name, value in item.items() if value not in (None, "", [])}


def site_of(url: str) -> str | None:
    """The `mec` of `https://www.gov.br/mec/pt-br/...`."""
    return next(iter(urlsplit(url).path.split("/")[1:]), None)


def article(item: Any, locator: str) -> Record:
    """The given id is kept. An article read from its site has none, and is known by its address."""
    data = _filled(item)
    if "id" in data:
        data.setdefault("unique_id", str(data.pop("id")))
    for name in ("title", "content", "url", "agency"):
        if not isinstance(data.get(name, ""), str):
            raise ValueError(f"{name} is not text")
    if not (key := str(data.get("unique_id") or urlsplit(data.get("url", "")).path.strip("/"))):
        raise ValueError("it has neither an id nor a url")
    if not (data.get("title") or data.get("content")):
        raise ValueError("it has neither a title nor content")
    data["agency"] = data.get("agency", "").strip().lower() or site_of(data.get("url", ""))
    for name in ("published_at", "updated_datetime"):
        data[name] = (at := moment(data.get(name))) and at.isoformat()
    return Record(ARTICLE, key, data, locator, (data["published_at"] or "")[:10] or None, data["updated_datetime"])


def _tidy(item: Any) -> dict[str, Any]:
    """A register's names are looked for in text, so their spaces must be plain ones."""
    return {name: " ".join(value.split()) for name, value in _filled(item).items()}


def _code(value: Any) -> str | None:
    """SIORG writes codes as URIs that end in the number."""
    return str(value).rpartition("/")[2] if value else None


def body(item: Any, locator: str) -> Record:
    data = _tidy(item)
    for name in ("siorg_code", "parent_siorg_code"):
        if name in data and not re.fullmatch(r"\d{1,9}", data[name]):
            raise ValueError(f"{name} is {data[name]!r}, not a number")
    if not (data.get("siorg_code") and data.get("name")):
        raise ValueError("it has no siorg_code or no name")
    return Record(BODY, data["siorg_code"], data, locator)


def bodies_of(units: list[Any]) -> dict[int, dict[str, Any]]:
    """SIORG's bodies, by place in its reply. One that hangs from a department hangs from that one's body."""
    units = [unit if isinstance(unit, Mapping) else {} for unit in units]
    owners = {_code(unit.get("codigoUnidade")): _code(unit.get("codigoOrgaoEntidade")) for unit in units}
    return {
        place: {
            "siorg_code": _code(unit.get("codigoUnidade")),
            "name": str(unit.get("nome") or "").strip(),
            "acronym": str(unit.get("sigla") or "").strip(),
            "parent_siorg_code": owners.get(parent := _code(unit.get("codigoUnidadePai"))) or parent,
            "classification": _code(unit.get("codigoNaturezaJuridica")),
        }
        for place, unit in enumerate(units)
        if _code(unit.get("codigoTipoUnidade")) in (*BODY_TYPES, None)
    }


def agency(cells: dict[str, str], locator: str) -> Record:
    data = _tidy(cells) | {name: cells[name].lower() for name in ("key", "parent", "active", "access") if name in cells}
    for key in (data.get("key", ""), data.get("parent", "none")):
        if not re.fullmatch(r"[a-z0-9_-]{1,56}", key):
            raise ValueError(f"{key!r} is not a site's key, such as mec")
    return Record(AGENCY, data["key"], data, locator)


def programme(cells: dict[str, str], locator: str) -> Record:
    if not fold(cells.get("name", "")):
        raise ValueError("it has no name")
    return Record(PROGRAMME, slug(cells["name"]), _tidy(cells), locator)
