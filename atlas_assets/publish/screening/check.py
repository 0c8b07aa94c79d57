"""Screens each row with the reasoning of rule 7, for a whole municipal government as the buyer."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.brazil.dates import today
from atlas_assets.errors import BadFile, UsageError
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.files.document import Document
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import digest_of
from atlas_assets.lake.relations import literal
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.publish.reader import Reader
from atlas_assets.publish.screening.listing import Entry, Layout, read_list
from atlas_assets.publish.screening.receipt import VERDICTS, Line, Match, Receipt, Register, Verdict
from atlas_assets.rules.engine import dataset_of
from atlas_assets.rules.facts import SET_SUMMARY_SQL, Facts
from atlas_assets.rules.model import Parameter
from atlas_assets.rules.sanctions.contracts import SANCTIONED_SUPPLIER
from atlas_assets.rules.sanctions.parties import Buyer, Towns
from atlas_assets.rules.sanctions.reach import Occasion, assess
from atlas_assets.rules.sanctions.registers import PARAMETERS, SANCTIONS, Registers, known_towns
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.sources import all_sources

_REACH = {
    "todos": "toda a administração pública",
    "ente": "o ente que aplicou a sanção",
    "orgao": "o órgão que aplicou a sanção",
    "uniao": "licitações federais ou com recursos federais",
    "lesado": "o ente lesado, salvo se a sentença o ampliar",
    "ninguem": "não impede de contratar",
    "incerto": "incerto",
}


def _kinship(supplier: str, sanctioned: str) -> str:
    if supplier == sanctioned:
        return "mesmo CNPJ"
    return f"mesma raiz: a sanção está {'na matriz' if sanctioned[8:12] == '0001' else 'em uma filial'}"


@dataclass(frozen=True)
class _Screener:
    buyer: Buyer
    towns: Towns
    registers: Registers
    sanctions: dict[str, list[dict[str, Any]]]  # by CNPJ root

    def _match(self, sanction: dict[str, Any], number: str, day: date) -> Match:
        found = assess(sanction, Occasion(self.buyer, day, None, self.registers.listed_until(sanction)), self.towns)
        return Match(
            sanction["cadastro"],
            sanction["codigo_sancao"],
            VERDICTS[found.state],
            found.kind.name,
            sanction["categoria"],
            _REACH[found.kind.reach],
            sanction["abrangencia"],
            sanction["orgao_sancionador"],
            sanction["data_inicio"],
            sanction["data_fim"],
            cnpj.punctuated(sanction["documento"]),
            _kinship(number, sanction["documento"]),
            found.reason,
            sanction["evidence_uid"],
            sanction["content_hash"],
        )

    def line(self, item: int, entry: Entry) -> Line:
        shown, name, number, day, problem = entry
        if problem or not (number and day):
            return Line(item, shown, name, day, Verdict.UNKNOWN, problem or "", erro=problem)
        matches = [self._match(sanction, number, day) for sanction in self.sanctions.get(number[:8], ())]
        matches.sort(key=lambda match: list(Verdict).index(match.efeito))
        verdict = matches[0].efeito if matches else Verdict.CLEAR
        reason = matches[0].analise if matches else "Nenhuma sanção consta para esta raiz de CNPJ."
        if verdict is Verdict.CLEAR and (gap := self.registers.gap(day)):
            verdict = Verdict.UNKNOWN
            reason += f" Não se pode descartar um impedimento nessa data: {gap.text} (`{gap.remedy}`)."
        return Line(item, shown, name, day, verdict, reason, tuple(matches))


def _buyer(reader: Reader, facts: Facts, code: str) -> Buyer:
    """Registers name a sanctioning town in free text, so the buyer's own name is needed to compare."""
    if code in ibge.NOT_GOVERNMENTS:
        return Buyer(code[:2], uf=ibge.uf_of(code))
    places = {"atlas_municipios": "nome", "atlas_entes": "nome", "atlas_contratos": "municipio_nome"}
    for table, column in places.items():
        sql = f"SELECT min({column}) FROM ({reader.view(table)}) WHERE codigo_ibge = {literal(code)}"
        if name := facts.con.execute(sql).fetchall()[0][0]:
            return Buyer(code, town=name, uf=ibge.uf_of(code))
    if facts.coverage("atlas_municipios", "municipio").readings():
        raise UsageError(f"{code} is not in IBGE's list of municipalities")
    return Buyer(code, uf=ibge.uf_of(code))


def _parameters(reader: Reader) -> list[Parameter]:
    """Those that rule 7 had in this release, so that a later change does not alter a rerun."""
    stored = (p for p in reader.publications(COMPARISONS.name) if p.dataset == dataset_of(SANCTIONED_SUPPLIER))
    return next((msgspec.convert(p.detail["settings"], list[Parameter]) for p in stored), list(PARAMETERS))


def _files(reader: Reader, con: Connection, registers: Registers) -> tuple[Register, ...]:
    found = []
    for slug, days in registers.readings.items():
        evidence = [p for p in reader.publications(EVIDENCES.name) if slug in p.sources]
        released = max(p.created_at for p in evidence if p.created_at)
        read = sa.select(snapshots.c.visto_em, snapshots.c.sha256).where(
            snapshots.c.fonte == slug, snapshots.c.estado == "read", snapshots.c.coletado_em <= released
        )
        if len(all_sources()[slug].kinds) > 1 and (rows := reader.lake.scan_role(evidence, "rows")):
            listings = con.execute(f"SELECT DISTINCT snapshot_sha256 FROM {rows} WHERE tipo = 'sancao'").fetchall()
            read = read.where(snapshots.c.sha256.in_([digest for (digest,) in listings]))  # not its other files
        files = reader.lake.catalog.read(read.order_by(snapshots.c.visto_em.desc(), snapshots.c.id.desc()))
        for seen, digest in ([file for file in files if file.visto_em.date() in days] or files)[:1]:
            found.append(Register(slug.upper(), seen.date(), seen.date() in days, digest))
    return tuple(found)


def _warnings(buyer: Buyer, registers: Registers, fictional: bool) -> tuple[str, ...]:
    unnamed = ibge.is_municipality(buyer.ente or "") and not buyer.town
    missing = " e ".join(slug.upper() for slug in ("ceis", "cnep") if not registers.readings.get(slug))
    partial = registers.readings.get("ceis") == []
    said = (
        (fictional, "Demonstração: todos os municípios, empresas e sanções são fictícios."),
        (missing, f"Sem cópia completa de {missing} nesta release."),
        (partial, "Se o arquivo importado é o CEIS inteiro, use `atlas import ceis ARQUIVO --complete`."),
        (
            unnamed,
            "O Atlas não conhece o nome deste município, e por isso as sanções de municípios do mesmo estado "
            "vão para revisão. Para resolvê-las: `atlas collect ibge`.",
        ),
        (True, "Este recibo compara cadastros públicos; não é certidão nem parecer jurídico."),
    )
    return tuple(text for applies, text in said if applies)


def screen(
    lake: Lake, document: Document, municipio: str, release: int | None = None, layout: Layout | None = None
) -> Receipt:
    """The same list, municipality and release always give the same receipt, but for its date of issue."""
    if not ibge.is_municipality(municipio):
        raise UsageError(f"{municipio!r} is not a municipality's IBGE code, which has 7 digits")
    try:
        entries = read_list(document, layout or Layout())
    except BadFile as error:
        raise BadFile(f"{document.name}: {error}") from error
    reader = Reader(lake, release)
    pinned = reader.release
    with lake.connect() as con:
        for table in (SANCTIONS, "atlas_municipios", "atlas_entes"):
            con.execute(f"CREATE VIEW {table} AS {reader.view(table)}")
        facts = Facts(lake, con, pinned.publications, (), parameters=_parameters(reader))
        registers = Registers.of(facts)
        roots = literal(" ".join({entry.number[:8] for entry in entries if entry.number}))
        sanctions = defaultdict(list)
        for row in facts.rows(f"FROM {SANCTIONS} WHERE cnpj_raiz IN (SELECT unnest(split({roots}, ' '))) ORDER BY urn"):
            sanctions[row["cnpj_raiz"]].append(row)
        [(_, content)] = con.execute(f"SELECT {SET_SUMMARY_SQL} FROM {SANCTIONS}").fetchall()
        screener = _Screener(_buyer(reader, facts, municipio), known_towns(facts), registers, sanctions)
        files = _files(reader, con, registers)
    lines = tuple(screener.line(item, entry) for item, entry in enumerate(entries, 1))
    results = [(n.cnpj, n.data, n.resultado, [(s.content_hash, s.efeito) for s in n.sancoes]) for n in lines]
    return Receipt(
        recibo="tri_" + digest_of([municipio, content, SANCTIONED_SUPPLIER.version, results])[:32],
        emitido_em=today(),
        municipio=municipio,
        municipio_nome=screener.buyer.town,
        release=pinned.number,
        release_sha256=pinned.sha256,
        release_criada_em=pinned.created_at,
        ficticio=pinned.fictional,
        cadastros=files,
        cadastros_sha256=content or "",
        regra=SANCTIONED_SUPPLIER.slug,
        regra_versao=SANCTIONED_SUPPLIER.version,
        avisos=_warnings(screener.buyer, registers, pinned.fictional),
        linhas=lines,
    )
