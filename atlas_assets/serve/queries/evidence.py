"""One version of a record, with its history."""

from collections.abc import Iterator
from urllib.parse import unquote

from atlas_assets.errors import NotFound
from atlas_assets.evidence.canonical import urn
from atlas_assets.lake import suppressions
from atlas_assets.publish.diff import field_changes
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row, decode

_OF_A_VERSION = (
    "evidence_uid", "versao", "content_hash", "coletado_em", "visto_em", "atualizado", "causa", "atual",
    "ausente_desde",
)  # fmt: skip


def _spellings(text: str) -> Iterator[str]:
    """A URN keeps its key percent-encoded, and clients add an encoding or strip one."""
    for _ in range(3):
        yield text
        match text.split(":", 5):
            case [scheme, name, "br", source, kind, key] if f"{scheme}:{name}".lower() == "urn:atlas":
                yield urn(source, kind, key)
        text = unquote(text)


def refuse_suppressed(edition: Edition, identifier: str) -> None:
    if edition.position.suppressions:
        suppressions.refuse_suppressed(edition.lake.catalog, identifier)


def versions(edition: Edition, name: str) -> list[Row]:
    """Every version of the record with this exact URN, in the source's order: an older file may have come in later."""
    found = sorted(edition.versions.all(name), key=lambda r: (r["atualizado"] or "", r["visto_em"], r["versao"]))
    for row in found:
        retired = edition.retired.first(row["evidence_uid"])
        row |= {"atual": retired is None, "ausente_desde": retired and retired["ausente_desde"]}
    return found


def changes(before: Row | None, after: Row) -> list[Row]:
    """Field by field. A payload has no nulls, so None means that the field is absent."""
    found = field_changes(before["payload_canonico"], after["payload_canonico"]) if before else ()
    return [{"campo": change.path, "antes": change.before, "depois": change.after} for change in found]


def evidence(edition: Edition, identifier: str) -> Row:
    """By uid, that very version. By URN, the current one, or the last one served if the record was removed."""
    identifier = identifier.strip()
    exact = edition.evidences.first(identifier.lower())
    names = [exact["urn"]] if exact else _spellings(identifier)
    if not (history := next(filter(None, (versions(edition, name) for name in names)), None)):
        for spelling in dict.fromkeys(_spellings(identifier)):
            refuse_suppressed(edition, spelling)
        raise NotFound(f"Não há evidência com este uid ou URN na release {edition.release.number}.")
    current = max(history, key=lambda row: (row["atual"], bool(row["ausente_desde"]), row["versao"]))
    row = next(one for one in history if one["evidence_uid"] == exact["evidence_uid"]) if exact else current
    return {
        **edition.stamp,
        **row,
        "payload": decode(row["payload_canonico"]),
        "uid_atual": current["evidence_uid"],
        "versoes": [
            {**{name: one[name] for name in _OF_A_VERSION}, "alteracoes": changes(before, one)}
            for before, one in zip([None, *history], history, strict=False)
        ],
    }
