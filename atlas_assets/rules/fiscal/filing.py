"""Rule 5: whether the Executive filed each fiscal report by its deadline."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import BRASILIA, month_end
from atlas_assets.metadata.model import by_ente
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal.reports import LRF_START, MONTHS, PERIOD_NAMES, period_end
from atlas_assets.rules.model import Comparison, InputSet, Parameter, Rule, State, Step
from atlas_assets.sources.siconfi import SICONFI
from atlas_assets.sources.siconfi.extrato import branch_of, report_of

DELIVERIES = "atlas_entregas"
_FIRST_YEAR = {"5101837": 2025}  # Boa Esperança do Norte had no government before
_PARAMETERS = (
    Parameter("dias_para_o_rreo", Decimal(30), "LC 101/2000, art. 52", LRF_START),
    Parameter("dias_para_o_rgf", Decimal(30), "LC 101/2000, arts. 55, § 2º, e 63, § 1º", LRF_START),
    Parameter("mes_das_contas_municipais", Decimal(4), "LC 101/2000, art. 51, § 1º", LRF_START),
    Parameter("mes_das_contas_estaduais", Decimal(5), "LC 101/2000, art. 51, § 1º, II", LRF_START, date(2020, 12, 31)),
    Parameter("mes_das_contas_estaduais", Decimal(4), "LC 101/2000, art. 51, § 1º; LC 178/2021", date(2021, 1, 1)),
)
_Key = tuple[str, str, int]  # report, periodicity, period


@dataclass(frozen=True)
class _Year:
    """`read_on` is the last day on which the ente's whole extrato for the year was read."""

    ente: str
    year: int
    filed: dict[_Key, dict[str, Any]]
    read_on: date | None
    extrato: InputSet | None

    def owed(self, report: str, usual: str) -> list[_Key]:
        """Filing by semester is an option, which only the extrato shows, and can end within a year."""
        filed = sorted(key for key in self.filed if key[0] == report)
        kinds = {periodicity for _, periodicity, _ in filed} or {usual}
        if len(kinds) == 1:
            [kind] = kinds
            return [(report, kind, period) for period in range(1, 12 // MONTHS[kind] + 1)]
        closed = any(period * MONTHS[kind] == 12 for _, kind, period in filed)
        return filed if closed else [*filed, (report, usual, 12 // MONTHS[usual])]


def _deadline(facts: Facts, ente: str, report: str, end: date) -> tuple[Parameter, date] | None:
    if report == "DCA":
        month = facts.parameter(f"mes_das_contas_{'municipais' if ibge.is_municipality(ente) else 'estaduais'}", end)
        usable = month and 1 <= month.value <= 12
        return (month, month_end(date(end.year + 1, int(month.value), 1))) if month and usable else None
    days = facts.parameter(f"dias_para_o_{report.lower()}", end)
    return (days, end + timedelta(int(days.value))) if days else None


def _compare(facts: Facts, year: _Year, key: _Key, note: str = "") -> Comparison:
    report, periodicity, period = key
    end = period_end(year.year, periodicity, period)
    name = f"Balanço anual (DCA) de {year.year}"
    if periodicity in PERIOD_NAMES:
        name = f"{report} do {period}º {PERIOD_NAMES[periodicity]} de {year.year}"
    scope = {"relatorio": report, "periodicidade": periodicity}
    result = partial(Comparison, year.ente, year.year, period=period, scope=scope)
    if not (found := _deadline(facts, year.ente, report, end)):
        return result(State.INS, f"{name}: falta o prazo válido em {end:%d/%m/%Y}.", remedy="")
    parameter, deadline = found
    due, steps = f"{deadline:%d/%m/%Y}", [Step("Fim do período", end), Step("Prazo", deadline)]
    result = partial(result, parameters=[parameter], steps=steps)
    if not (row := year.filed.get(key)):
        if not year.read_on:
            return result(State.INS, f"{name}: o extrato de entregas do ano não foi coletado por completo.")
        if year.read_on <= deadline:
            return result(State.NA, f"{name}: na última leitura do extrato, o prazo de {due} não tinha vencido.{note}")
        reason = f"{name}: não consta do extrato do SICONFI, lido depois do prazo de {due}.{note}"
        return result(State.OUT, reason, sets=[year.extrato] if year.extrato else [])
    result = partial(result, inputs=[row], remedy="")
    if not row["data_status"]:
        return result(State.INS, f"{name}: o extrato não traz a data da entrega.")
    day = row["data_status"].replace(tzinfo=UTC).astimezone(BRASILIA).date()
    rectified, late = row["status"] == "RE", (day - deadline).days
    steps += [Step("Retificação" if rectified else "Homologação", day), Step("Data − prazo", late, "dias")]
    said = f"{name}: {'retificado' if rectified else 'homologado'} em {day:%d/%m/%Y}"
    if late <= 0:
        return result(State.OK, f"{said}, dentro do prazo de {due}.", value=Decimal(0))
    if rectified:
        return result(State.INS, f"{said}. A retificação apaga a data da primeira entrega, cujo prazo era {due}.")
    reason = f"{said}, {late} dia(s) depois de {due}. O prazo legal é o da publicação, que pode ter sido anterior."
    return result(State.REV, reason, value=Decimal(late))


def _comparisons(facts: Facts, year: _Year) -> Iterator[Comparison]:
    if year.ente in ibge.NOT_GOVERNMENTS or year.year < _FIRST_YEAR.get(year.ente, 0):
        yield Comparison(year.ente, year.year, State.NA, "Não havia aqui governo municipal que devesse relatórios.")
        return
    if year.year < SICONFI.first_day.year:
        reason = f"O Atlas só confere entregas desde {SICONFI.first_day.year}: antes, a ausência no extrato nada prova."
        yield Comparison(year.ente, year.year, State.INS, reason, remedy="")
        return
    yield from (_compare(facts, year, key) for key in year.owed("RREO", "B"))
    if ibge.is_municipality(year.ente) and not any(report == "RGF" for report, _, _ in year.filed):
        note = " Sem nenhum RGF no ano, não se sabe se o município optou pelo semestre, e vale esse prazo, que é maior."
        yield from (_compare(facts, year, key, note) for key in year.owed("RGF", "S"))
    else:
        yield from (_compare(facts, year, key) for key in year.owed("RGF", "Q"))
    if year.ente != ibge.UNION:
        yield _compare(facts, year, ("DCA", "A", 1))


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    filed: dict[tuple[str, int], dict[_Key, dict[str, Any]]] = defaultdict(dict)
    rows = f"FROM {DELIVERIES} WHERE entregavel NOT LIKE 'MSC%' ORDER BY data_status DESC NULLS FIRST, urn"
    for row in facts.rows(rows):  # of two rows for one report, the earlier stays
        report = report_of(row["entregavel"])
        if report and branch_of(row["instituicao"]) == "E" and row["periodicidade"] in MONTHS:
            key = (report, "A", 1) if report == "DCA" else (report, row["periodicidade"], row["periodo"])
            filed[row["codigo_ibge"], row["ano"]][key] = row
    coverage, extratos = facts.coverage(DELIVERIES, "entrega"), facts.input_sets(DELIVERIES, "codigo_ibge", "ano")
    listed = {ente for (ente,) in facts.con.execute("SELECT codigo_ibge FROM atlas_entes").fetchall()}
    for ente in sorted(listed | {ente for ente, _ in extratos}):
        for year in map(int, facts.partitions):
            read_on = max(coverage.readings(ente, date(year, 1, 1)), default=None)
            if (read_on and ente in listed) or (ente, year) in extratos:
                yield from _comparisons(
                    facts, _Year(ente, year, filed[ente, year], read_on, extratos.get((ente, year)))
                )


FILING = Rule(
    slug="lrf-entrega-relatorios",
    number=5,
    version=1,
    title="Entrega dos relatórios fiscais",
    method=(
        "Compara a data de cada RREO, RGF e balanço anual do Poder Executivo no extrato do SICONFI, em hora de "
        "Brasília, com o prazo legal. Um relatório só conta como ausente se o extrato inteiro foi lido depois do prazo."
    ),
    legal_basis=("LC 101/2000, art. 51, § 1º", "LC 101/2000, art. 52", "LC 101/2000, arts. 55, § 2º, e 63"),
    states=(State.NA, State.OK, State.INS, State.REV, State.OUT),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("siconfi",),
    driven_by=(DELIVERIES,),
    also_reads=("atlas_entes",),
    unit="dias",
    slicing=by_ente(DELIVERIES, "atlas_entes"),
)
