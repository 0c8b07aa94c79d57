"""Finds governments and companies by name, CNPJ or IBGE code, and records by their id. Never a private person."""

import re

from atlas_assets.brazil import cnpj, cpf, ibge
from atlas_assets.brazil.names import fold
from atlas_assets.errors import UsageError
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.queries.ente import kind_of

MAX_QUERY = 200
NO_PEOPLE = "O Atlas não faz consulta de pessoas físicas. Procure por município, órgão, empresa ou CNPJ."
_TOWN_HALL = re.compile(r"(?:prefeitura|municipio)(?: municipal)?(?: d[aeo])? (.+)")


def names_a_person(text: str) -> bool:
    return cpf.mask_text(text) != text or "***" in text


def _result(row: Row) -> Row:
    prefix, _, code = row["id"].partition(":")
    government = prefix == "ibge"
    return {
        "id": row["id"],
        "tipo": kind_of(code) if government else row["tipo"],
        "nome": row["nome"],
        "codigo_ibge": code if government else None,
        "uf": ibge.uf_of(code) if government else None,
        "cnpj": None if government else row["documento"],
        "papeis": row["papeis"].split(","),
    }


def _by_identifier(edition: Edition, text: str) -> Row | None:
    number = next(filter(None, map(cnpj.parse, re.findall(r"\w[\w./-]+", text))), cnpj.bare(text))
    if ibge.is_ente(number):
        found = edition.names.of(f"ibge:{number}")
        unnamed = {"id": f"ibge:{number}", "nome": None, "papeis": "ente"}
        return found or (unnamed if edition.row_counts(number) else None)
    if number.isdigit() and len(number) in (12, 13):  # a spreadsheet drops leading zeros
        number = number.zfill(14)
    if cnpj.is_valid(number) or re.fullmatch("[0-9A-Z]{8}", number):
        return edition.company(number[:8])
    return None


def _by_name(edition: Edition, text: str, limit: int) -> list[Row]:
    """A town is also found as its town hall, which few sources name."""
    hall = _TOWN_HALL.fullmatch(fold(text))
    named = edition.names.matching(hall[1], limit) if hall else []
    towns = [row for row in named if ibge.is_municipality(row["id"].removeprefix("ibge:"))]
    return list({row["id"]: row for row in (*towns, *edition.names.matching(text, limit))}.values())[:limit]


def search(edition: Edition, text: str, limit: int = 20) -> Row:
    """Namesakes are separate results, each with its own code or CNPJ."""
    if len(text := text.strip()) > MAX_QUERY:
        raise UsageError(f"A busca aceita até {MAX_QUERY} caracteres.")
    exact = _by_identifier(edition, text)
    if not exact and names_a_person(text):
        raise UsageError(NO_PEOPLE)
    if not exact and re.fullmatch(r"\d{14}", cnpj.bare(text)) and not cnpj.parse(text):
        raise UsageError("Os dígitos verificadores deste CNPJ não conferem. Veja se ele foi digitado corretamente.")
    found = [exact] if exact else _by_name(edition, text, limit)
    return {**edition.stamp, "resultados": [_result(row) for row in found]}


def municipality(edition: Edition, text: str) -> str:
    """The code of the one municipality that a code, or a name with or without its state, stands for."""
    if ibge.is_municipality(text := text.strip()):
        return text
    towns = [row for row in search(edition, text, 50)["resultados"] if row["tipo"] == "municipio"]
    named = [t for t in towns if fold(text) in (fold(t["nome"] or ""), fold(f"{t['nome']} {t['uf']}"))]
    if len(named) == 1:
        return str(named[0]["codigo_ibge"])
    options = "; ".join(f"{t['nome']} ({t['uf']}), {t['codigo_ibge']}" for t in (named or towns)[:8])
    raise UsageError("Informe o código IBGE do município, ou o nome e a UF." + (options and f" Pode ser: {options}."))
