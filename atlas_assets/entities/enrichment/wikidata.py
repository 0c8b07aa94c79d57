"""Wikidata's candidates for a name, checked for type and country. Only real answers are remembered."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NamedTuple

import httpx
import msgspec
import sqlalchemy as sa

from atlas_assets.brazil import cnpj
from atlas_assets.brazil.dates import now
from atlas_assets.collect.collection import Endpoint, Step, public_url
from atlas_assets.collect.http import FetchFailed, Reply, Transient, is_loopback
from atlas_assets.entities import ids
from atlas_assets.errors import UsageError
from atlas_assets.lake.schema.collection import snapshots

SOURCE, ENDPOINT = "wikidata", Endpoint("https://www.wikidata.org")
REMEMBERED = timedelta(days=90)
BRAZIL = "Q155"
# An item is of a type when one of its classes descends from one of these.
_CLASSES = {
    "PER": {"Q5"},  # human
    "ORG": {"Q43229"},  # organization
    "LOC": {"Q56061", "Q618123"},  # administrative territorial entity, geographical feature
    "EVENT": {"Q1656682", "Q1190554"},  # event, occurrence
    "LAW": {"Q7748", "Q820655"},  # law, statute
    "POLICY": {"Q546113", "Q1156854", "Q170584"},  # public policy, policy, project
}
_COUNTRY = ("P17", "P27", "P1001")  # country, citizenship, jurisdiction
_LANGUAGES = ("pt-br", "pt", "mul", "en")
_MAX_ANCESTORS, _MAX_IDS = 8, 50
_ANSWERED = {"respondida": True}


class Candidate(NamedTuple):
    """`problem` says which check it failed."""

    qid: str
    names: list[str]
    description: str
    problem: str | None


def _values(item: dict[str, Any], *properties: str) -> list[Any]:
    claims = [claim for name in properties for claim in (item.get("claims") or {}).get(name, ())]
    found = [c["mainsnak"].get("datavalue", {}).get("value") for c in claims if c.get("rank") != "deprecated"]
    return [value.get("id") if isinstance(value, dict) else value for value in found if value]


def _is_answer(reply: Reply) -> None:
    """Errors come with status 200."""
    body = reply.json if isinstance(reply.json, dict) else {}
    if (code := body.get("error", {}).get("code")) == "maxlag":
        raise Transient("Wikidata is lagging")
    if code != "no-such-entity" and not ("search" in body or "entities" in body):
        raise FetchFailed(f"Wikidata answered with the error {code}", reply)


class Wikidata:
    def __init__(self, step: Step) -> None:
        self.step, self.lake = step, step.collection.lake
        if not (self.lake.settings.text("contact") or is_loopback(httpx.URL(step.collection.base_url).host)):
            raise UsageError("Wikidata asks for the operator's own contact: set ATLAS_CONTACT to an e-mail or a URL")
        self._parents: dict[str, list[str]] = {}

    @staticmethod
    def _url(**query: Any) -> str:
        return str(httpx.URL("/w/api.php", params=query | {"format": "json", "maxlag": 5}))

    def _search_url(self, name: str) -> str:
        return self._url(
            action="wbsearchentities", search=name[:250], language="pt", uselang="pt", type="item", limit=7
        )

    def _remembered(self, url: str) -> str | None:
        """A failed reply is kept too, but without this context."""
        query = sa.select(snapshots.c.sha256).where(
            snapshots.c.url == public_url(self.step.collection.url(url)),
            snapshots.c.contexto == msgspec.json.encode(_ANSWERED).decode(),
            snapshots.c.coletado_em > now() - REMEMBERED,
        )
        return next((digest for (digest,) in self.lake.catalog.read(query.limit(1))), None)

    def has_searched(self, name: str) -> bool:
        return bool(self._remembered(self._search_url(name)))

    def _get(self, url: str) -> Any:
        if digest := self._remembered(url):
            return msgspec.json.decode(self.lake.store.get_blob(digest))
        return self.step.get(url, records=False, context=_ANSWERED, check=_is_answer).json

    def _items(self, qids: Iterable[str], parts: str) -> dict[str, dict[str, Any]]:
        """By the id asked for. A merged item comes back under another `id`."""
        wanted = sorted(qids)
        found: dict[str, dict[str, Any]] = {}
        for start in range(0, len(wanted), _MAX_IDS):
            batch = "|".join(wanted[start : start + _MAX_IDS])
            reply = self._get(self._url(action="wbgetentities", ids=batch, props=parts, languages="|".join(_LANGUAGES)))
            found |= {qid: item for qid, item in reply.get("entities", {}).items() if "missing" not in item}
        return found

    def _is_a(self, item: dict[str, Any], kind: str) -> bool:
        classes = set(_values(item, "P31"))
        for _ in range(0 if kind == "PER" else _MAX_ANCESTORS):
            if classes & _CLASSES[kind]:
                break
            unknown = classes - self._parents.keys()
            fetched = self._items(unknown, "claims")
            self._parents |= {qid: _values(fetched.get(qid, {}), "P279") for qid in unknown}
            classes |= {parent for qid in classes for parent in self._parents[qid]}
        return bool(classes & _CLASSES[kind])

    def _problem(self, item: dict[str, Any], entity_id: str, kind: str) -> str | None:
        register, code = ids.scheme(entity_id), entity_id.partition(":")[2]
        if register == "ibge" and len(code) == 7 and code not in _values(item, "P1585"):
            return "it does not have this IBGE code"
        if register == "cnpj" and code not in (cnpj.bare(value)[:8] for value in _values(item, "P6204")):
            return "it does not have this CNPJ"
        if BRAZIL not in _values(item, *_COUNTRY):
            return "it is not recorded as Brazilian"
        return None if self._is_a(item, kind) else f"it is not of the type {kind}"

    def candidates(self, entity_id: str, kind: str, name: str) -> list[Candidate]:
        """Raises when Wikidata cannot be asked, so that an outage never reads as "no match"."""
        hits = [hit["id"] for hit in self._get(self._search_url(name)).get("search", ())]
        found = []
        for qid, item in self._items(hits, "labels|aliases|descriptions|claims").items():
            labels, aliases, notes = (item.get(part) or {} for part in ("labels", "aliases", "descriptions"))
            names = [labels[language]["value"] for language in _LANGUAGES if language in labels]
            names += [alias["value"] for group in aliases.values() for alias in group]
            note = next((notes[language]["value"] for language in _LANGUAGES if language in notes), "")
            found.append(Candidate(item.get("id", qid), names, note, self._problem(item, entity_id, kind)))
        return found
