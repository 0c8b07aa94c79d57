"""The backlog of sources: those worth adding, those that cannot be, and those that Atlas collects."""

import re
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.errors import UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.candidates import source_candidates
from atlas_assets.publish.status import LiveTable
from atlas_assets.sources import all_sources

QUALIFIED, BLOCKED, INTEGRATED = "qualified", "blocked", "integrated"
MAX_TEXT = 1000


class Candidate(NamedTuple):
    """`registrado_em` is set only on an operator's entry."""

    fonte: str
    estado: str
    url: str
    nota: str
    registrado_em: datetime | None = None


_TRANSFEREGOV = "https://api-publica.transferegov.gestao.gov.br"
_KNOWN = (
    Candidate(
        "lexml-sru",
        BLOCKED,
        "https://www.lexml.gov.br/busca/SRU",
        "Normas estaduais e municipais. O serviço responde a robôs com uma página de desafio, que o Atlas não resolve.",
    ),
    Candidate(
        "obrasgov-contratos",
        QUALIFIED,
        "https://api-publica.obrasgov.gestao.gov.br/obras/contrato",
        "Contratos de cada obra, com o CNPJ do fornecedor. Falta uma resposta gravada para conferir o leiaute.",
    ),
    Candidate(
        "siconv-desembolsos",
        QUALIFIED,
        f"{_TRANSFEREGOV}/downloads/dadosgov/siconv_desembolso.zip",
        "Data e valor de cada desembolso. Hoje o Atlas tem só o total por convênio.",
    ),
    Candidate(
        "transferegov-parcerias",
        QUALIFIED,
        f"{_TRANSFEREGOV}/parcerias",
        "O terceiro módulo da API do TransfereGov, com a mesma paginação dos outros dois.",
    ),
)


def candidates(lake: Lake) -> list[Candidate]:
    """A source is integrated when a module declares it, and only then."""
    columns = [source_candidates.c[name] for name in Candidate._fields]
    entered = [Candidate(*row) for row in lake.catalog.read(sa.select(*columns).order_by(source_candidates.c.id))]
    declared = [Candidate(source.slug, INTEGRATED, source.homepage, source.name) for source in all_sources().values()]
    return sorted({candidate.fonte: candidate for candidate in (*_KNOWN, *entered, *declared)}.values())


def add_candidate(lake: Lake, name: str, status: str, url: str | None, note: str) -> Candidate:
    """Adds an entry, or replaces the one with that name, whose address it keeps when given none."""
    name, note = name.strip().lower(), note.strip()
    known = next((candidate for candidate in candidates(lake) if candidate.fonte == name), None)
    url = (url or (known.url if known else "")).strip()
    if not re.fullmatch(r"[a-z][a-z0-9-]{1,39}", name):
        raise UsageError(f"{name!r} is not a source's name: use 2 to 40 letters, digits and hyphens, as in tce-mg")
    if known and known.estado == INTEGRATED:
        raise UsageError(f"{name} is already integrated")
    if not re.fullmatch(r"(https?|ftp)://[^\s/@]+(/\S*)?", url):
        raise UsageError("give the source's public address as --url, starting with https://, with no password in it")
    if not note or max(len(note), len(url)) > MAX_TEXT:
        raise UsageError(
            f"give a note on what it offers, or what blocks it; note and address take {MAX_TEXT} characters"
        )
    entry = Candidate(name, status, mask_text(url), mask_text(note), now())
    lake.catalog.write(source_candidates.insert().values(entry._asdict()))
    return entry


TABLE = LiveTable(
    "atlas_source_candidates",
    "One source in the backlog: qualified (worth adding), blocked, or integrated",
    {**dict.fromkeys(Candidate._fields, "VARCHAR"), "registrado_em": "TIMESTAMP"},
    candidates,
)
