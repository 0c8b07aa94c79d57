"""What a working paper says. Both formats print this one structure."""

from collections import Counter
from typing import NamedTuple

from atlas_assets.lake.publications import digest_of
from atlas_assets.rules import all_rules
from atlas_assets.rules.model import Rule, State
from atlas_assets.serve import wording
from atlas_assets.serve.index.edition import FICTIONAL, Edition
from atlas_assets.serve.index.shelf import Row, decode
from atlas_assets.serve.queries import comparison, ente, entity, overview

ITEMS_A_RULE = 100  # a large city has tens of thousands, and anyone may ask for its paper


class Item(NamedTuple):
    """`facts` are pairs of a label and a value; `references` are what a reader can look up."""

    title: str
    tag: str
    tone: str
    text: str
    facts: tuple[tuple[str, str], ...] = ()
    references: tuple[str, ...] = ()


class Section(NamedTuple):
    title: str
    lead: str
    items: list[Item]


class Paper(NamedTuple):
    """`counts` are of findings, cleared and undecided."""

    code: str
    year: int | None
    release: int
    fictional: bool
    title: str
    preamble: tuple[str, ...]
    counts: tuple[int, int, int]
    sections: tuple[Section, ...]

    @property
    def uid(self) -> str:
        return f"rel_{digest_of(self)[:32]}"

    @property
    def filename(self) -> str:
        return "-".join(str(part) for part in ("relatorio", self.code, self.year, "release", self.release) if part)


def _item(edition: Edition, row: Row) -> Item:
    """A finding carries its whole calculation. Notes go with any result, since a reply must travel with it."""
    term, rule = wording.STATES[row["estado"]], all_rules().get(row["regra"])
    supplier = entity.supplier_name(edition, row["fornecedor_raiz"])
    title = " · ".join(filter(None, (rule.title if rule else row["regra"], wording.about(row), supplier)))
    facts, references = [], [row["uid"]]
    if row["estado"] in wording.FINDINGS:
        manifest = decode(comparison.stored(edition, row["uid"])["manifesto"])
        facts = [(s["descricao"], wording.figure(s.get("valor"), s.get("unidade"))) for s in manifest["calculo"]]
        references += row["evidence_uids"]
        references += [f"{s['registros']} registros de {s['tabela']}" for s in manifest["conjuntos"]]
        references.append("; ".join(manifest["base_legal"]))
    if row["comando"]:
        references.append(f"Para coletar: {row['comando']}")
    notes = (
        f"\n{wording.word(note.tipo)} de {note.autor}, em {wording.day(note.criado_em)}"
        f"{'' if note.uid == row['uid'] else ', sobre outra versão'}: {note.texto}"
        for note in edition.live.notes(row["regra"], row["escopo"])
    )
    tag = term.label + (" (desatualizada)" if row["desatualizada"] else "")
    return Item(title, tag, term.tone, row["motivo"] + "".join(notes), tuple(facts), tuple(references))


def _coverage(row: Row) -> Item:
    term = wording.TERMS[row["estado"]]
    return Item(
        wording.source(row["fonte"]), term.label, term.tone, wording.spans(row["periodos"]) if row["periodos"] else ""
    )


def _left_out(slug: str, count: int) -> Item:
    said = f"Mais {wording.figure(count)} resultado(s) desta regra, contados no resumo, não estão listados."
    return Item(slug, "Lista abreviada", "neutro", said, (), ("Para listar todos: atlas report --all",))


def _unapplied(rule: Rule, code: str, year: int | None) -> Item:
    said, term = ente.not_compared(rule, code, year), wording.STATES[State.INS]
    references = (f"Para coletar: {said['comando']}",) if said["comando"] else ()
    return Item(rule.title, term.label, term.tone, said["motivo"], (), references)


def paper(edition: Edition, code: str, year: int | None = None, most: int | None = ITEMS_A_RULE) -> Paper:
    """Each section lists the first `most` results of each rule, and says how many it left out."""
    who, release = ente.identity(edition, code), edition.release
    code = who["codigo_ibge"]
    rows = [row for row in overview.comparisons_of(edition, "codigo_ibge", [code]) if year in (None, row["ano"])]
    itemised = {(row["regra"], row["ano"], row["estado"]) for row in rows if row["nivel"] == "achado"}

    def repeats(row: Row) -> bool:
        """A summary in the same state as its own findings would count them twice."""
        flagged = row["nivel"] == "resumo" and row["estado"] in wording.FINDINGS
        return flagged and (row["regra"], row["ano"], row["estado"]) in itemised

    summaries = [_item(edition, row) for row in rows if repeats(row)]
    rows = [row for row in rows if not repeats(row)]

    def items(*states: str) -> list[Item]:
        listed, seen = [], Counter[str]()
        for row in (row for row in rows if row["estado"] in states):
            seen[row["regra"]] += 1
            if not most or seen[row["regra"]] <= most:
                listed.append(_item(edition, row))
        return listed + [_left_out(slug, count - most) for slug, count in seen.items() if most and count > most]

    def count(*states: str) -> int:
        return sum(row["estado"] in states for row in rows)

    compared = {row["regra"] for row in rows}
    unapplied = [_unapplied(rule, code, year) for rule in all_rules().values() if rule.slug not in compared]
    findings, cleared, undecided = items(*wording.FINDINGS), items(State.OK), [*items(State.INS), *unapplied]
    preamble = (
        *([FICTIONAL] if release.fictional else []),
        f"Código IBGE {code} · {f'exercício de {year}' if year else 'todos os exercícios coletados'} · "
        f"release {release.number}, de {wording.moment(release.created_at)}",
        f"SHA-256 da release: {release.sha256}",
        wording.NEUTRAL,
    )
    sections = (
        Section(
            "Cobertura",
            "O relatório só responde pelo que foi coletado.",
            list(map(_coverage, ente.coverage(edition, code))),
        ),
        Section("Achados", "Resultados fora da referência, em faixa de aviso ou que pedem revisão humana.", findings),
        Section("Resumos dos achados", "Cada um soma, para uma regra e um ano, resultados já listados.", summaries),
        Section("O que não pôde ser decidido", "Faltam dados. Nada aqui deve ser lido como conferido.", undecided),
        Section("O que foi conferido", "Resultados dentro da referência.", cleared),
        Section("O que não se aplica", "Casos que a regra não alcança.", items(State.NA)),
    )
    title = f"Papel de trabalho: {wording.place(who['nome'], code)}" + (f" ({who['uf']})" if who["uf"] else "")
    return Paper(
        code,
        year,
        release.number,
        release.fictional,
        title,
        preamble,
        (count(*wording.FINDINGS), count(State.OK), count(State.INS) + len(unapplied)),
        sections,
    )
