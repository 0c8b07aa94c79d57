"""What a release knows about one municipality or state, and what it does not."""

from functools import cache

from atlas_assets.brazil import ibge
from atlas_assets.collect.request import EVERYTHING
from atlas_assets.domain.tables.places import OBSERVATIONS
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.publish.status.freshness import Freshness
from atlas_assets.publish.tables import derivations, projections
from atlas_assets.rules import all_rules
from atlas_assets.rules.model import Rule, State, collect_command
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.sources import all_sources

_NOT_COMPARED = "Não há dados coletados que permitam aplicar esta regra a este ente."
_NO_SOURCE = "Nenhuma fonte do Atlas traz os dados desta regra para este ente."


def _reaches(source: str, code: str) -> bool:
    return code.startswith(all_sources()[source].reach)


@cache
def _directories() -> set[tuple[str, str]]:
    return {(slug, kind.name) for slug, source in all_sources().items() for kind in source.kinds if kind.directory}


@cache
def _attributed() -> dict[str, str]:
    """The source of each table whose rows get their ente after they are stored, and so may have no coverage by ente."""
    source_of = {p.table.name: p.source for p in projections()}
    joined = (d for d in derivations() if d.layer == "domain" and d.table is not OBSERVATIONS)
    return {d.table.name: source_of[name] for d in joined for name in d.driven_by if name in source_of}


def kind_of(code: str) -> str:
    return "municipio" if ibge.is_municipality(code) else "uniao" if code == ibge.UNION else "estado"


def not_compared(rule: Rule, code: str, year: int | None = None) -> Row:
    """What a rule with no comparison says. It is never a clean result."""
    sources = [source for source in rule.sources if _reaches(source, code)]
    command = collect_command(sources, code, year) if sources else None
    return {"estado": State.INS.value, "motivo": _NOT_COMPARED if sources else _NO_SOURCE, "comando": command}


def name_of(edition: Edition, code: str) -> str | None:
    found = edition.names.of(f"ibge:{code}")
    return found["nome"] if found else None


def identity(edition: Edition, code: str) -> Row:
    """Any source may be the only one that knows a municipality, and some give no name."""
    code = ibge.STATE_CODES.get(code.strip().upper(), code.strip())
    if not ibge.is_ente(code):
        raise UsageError("Um código IBGE tem 7 dígitos para um município e 2 para um estado.")
    name = name_of(edition, code)
    if not (name or edition.row_counts(code) or edition.summary("cobertura", code)):
        raise NotFound(
            f"A release {edition.release.number} não tem dados do município {code}. "
            f"Se o código estiver certo, colete-os com `atlas collect --municipio {code}`."
        )
    return {"codigo_ibge": code, "nome": name, "uf": ibge.uf_of(code), "tipo": kind_of(code)}


def _supersedes(whole: Row, part: Row) -> bool:
    if whole["estado"] != "completa" or whole["tipo"] != part["tipo"]:
        return False
    if whole["inicio"] and part["inicio"]:
        return bool(whole["inicio"] <= part["inicio"] and part["fim"] <= whole["fim"])
    return not whole["inicio"]


def coverage(edition: Edition, code: str) -> list[Row]:
    """Each source: `completa` for the periods listed, `parcial` if any of them is, else `nao_coletada`."""
    spans: dict[str, list[Row]] = {slug: [] for slug in all_sources() if _reaches(slug, code)}
    for name in (code, f"{code[:2]}{EVERYTHING}", EVERYTHING):
        for span in edition.summary("cobertura", name) or ():
            if (span["fonte"], span["tipo"]) not in _directories():
                spans.get(span.pop("fonte"), []).append(span)
    listed, held = [], set(map(_attributed().get, edition.row_counts(code)))
    for slug, found in spans.items():
        kept = [s for s in found if s["estado"] == "completa" or not any(_supersedes(whole, s) for whole in found)]
        state = "parcial" if any(s["estado"] == "parcial" for s in kept) else "completa" if kept else "nao_coletada"
        state = "parcial" if slug in held and not kept else state
        command = None if state == "completa" else collect_command([slug], code)
        listed.append({"fonte": slug, "estado": state, "periodos": kept, "comando": command})
    return listed


def public_status(row: Freshness) -> Row:
    """An error's text may name the operator's mirror, so only the fact is public."""
    shown = row._asdict()
    return {"ultima_consulta_falhou": shown.pop("erro") is not None, **shown}


def _standing(rule: Rule, code: str, found: Row | None) -> Row:
    about = {"regra": rule.slug, "titulo": rule.title, "unidade": rule.unit}
    if found is None:
        missing = not_compared(rule, code)
        return {**about, "uid": None, "ano": None, "periodo": None, "valor": None, **missing, "contagem": {}}
    return {**about, **found["destaque"], "contagem": found["contagem"]}


def ente(edition: Edition, code: str) -> Row:
    who = identity(edition, code)
    code = who["codigo_ibge"]
    compared = {row["regra"]: row for row in edition.summary("regras", code) or ()}
    return {
        **edition.stamp,
        **who,
        "cobertura": coverage(edition, code),
        "fontes": [public_status(row) for row in edition.live.sources.values()],
        "indicadores": edition.summary("indicadores", code) or [],
        "regras": [_standing(rule, code, compared.get(slug)) for slug, rule in all_rules().items()],
        "comparacoes": [row for rule in compared.values() for row in rule["comparacoes"]],
        "contratos": edition.summary("contratos", code) or [],
        "registros": edition.row_counts(code),
    }
