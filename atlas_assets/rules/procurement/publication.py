"""Rule 12: a contract published in PNCP later than the law allows after its signature."""

from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.domain.names import plain_sql
from atlas_assets.metadata.model import by_buyer
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Parameter, Rule, State, Step, collect_command, policy
from atlas_assets.rules.procurement.buyers import CONTRACTS, CONTRACTS_OF_PURCHASES, PURCHASES, BuyerYear, buyer_years
from atlas_assets.rules.procurement.cases import (
    NLL_START,
    Case,
    Classified,
    beyond_collection,
    dated_sql,
    under_nll_sql,
    valid_on,
)

_AFTER_TENDER, _AFTER_DIRECT, _SMALL_TOWN, _TOLERANCE, _YEAR_TYPO = _PARAMETERS = (
    Parameter("dias_uteis_apos_licitacao", Decimal(20), "Lei 14.133/2021, art. 94, I", NLL_START),
    Parameter("dias_uteis_apos_contratacao_direta", Decimal(10), "Lei 14.133/2021, art. 94, II", NLL_START),
    Parameter("populacao_dispensada", Decimal(20_000), "Lei 14.133/2021, art. 176", NLL_START, date(2027, 3, 31)),
    policy("dias_uteis_de_tolerancia", 3, "os feriados e pontos facultativos de cada órgão não são conhecidos"),
    policy("dias_ate_a_vigencia", 360, "uma vigência que só começa depois disto sugere erro no ano da assinatura"),
)
_OBSERVATIONS = "atlas_observations"
_LAST_DAY_OF_OLD_LAWS = date(2023, 12, 30)  # art. 193
_DOUBTS = {
    "tolerado": " Feriados locais, que o Atlas não conhece, podem explicar a diferença.",
    "recesso": " O recesso forense, de 20 de dezembro a 6 de janeiro, pode explicar a diferença.",
    "ano_duvidoso": " A vigência só começa cerca de um ano depois da assinatura, ou mais: o ano pode estar errado.",
    "substituto": " Não consta como termo de contrato, e a lei não diz se o prazo vale para o que o substitui.",
}
_STATE_COMPANY = r"\b(companhia|cia|empresa|banco|s[./ ]?a)\b"


def _collect_origins(buyer: BuyerYear) -> str:
    """A purchase is often of the year before its contract's."""
    town = buyer.ente if ibge.is_municipality(buyer.buyer) else None
    return collect_command(["pncp-contratacoes"], town, buyer.year, buyer.year - 1)


_CASES = {
    "pequeno": Case(State.NA, "de município de até 20 mil habitantes, ainda dispensado do PNCP", general=True),
    "outra_lei": Case(State.NA, "regido(s) por outra lei"),
    "sem_data": Case(State.INS, "sem data de assinatura", beyond_collection),
    "sem_populacao": Case(
        State.INS, "em que falta a população, que diz se o município está obrigado", lambda buyer: "atlas collect ibge"
    ),
    "sem_compra": Case(State.INS, "em que falta a contratação de origem, que diz a lei e o prazo", _collect_origins),
    "no_prazo": Case(State.OK, "publicado(s) no prazo"),
    "antes": Case(State.REV, "publicado(s) antes da data de assinatura"),
    "tolerado": Case(State.REV, "com atraso que feriados locais podem explicar"),
    "recesso": Case(State.REV, "com atraso que o recesso forense pode explicar"),
    "ano_duvidoso": Case(State.REV, "com atraso que um erro no ano da assinatura pode explicar"),
    "substituto": Case(State.REV, "com atraso, em empenho ou outro instrumento que não é termo de contrato"),
    "atrasado": Case(State.OUT, "publicado(s) depois do prazo"),
}


def _declare_calendar(facts: Facts) -> list[date]:
    """Declares `calendario`, where `uteis` counts the national working days up to each day, and lists those days.

    `em_recesso` counts those of them in the courts' recess (Lei 5.010/1966, art. 62, I).
    """
    import holidays

    [(last,)] = facts.con.execute(f"SELECT max(data_publicacao) FROM {CONTRACTS}").fetchall()
    first, end = NLL_START - timedelta(1), max(last or NLL_START, NLL_START) + timedelta(400)
    closed = list(holidays.country_holidays("BR", years=range(first.year, end.year + 1)))
    facts.con.execute(
        """CREATE TEMP TABLE calendario AS
        SELECT day::DATE AS dia, isodow(dia) < 6 AND NOT list_contains($3, dia) AS util,
            (count(*) FILTER (util) OVER (ORDER BY day))::INTEGER AS uteis,
            count(*) FILTER (util AND strftime(dia, '%m%d') NOT BETWEEN '0107' AND '1219')
                OVER (ORDER BY day) AS em_recesso
        FROM generate_series($1::TIMESTAMP, $2::TIMESTAMP, INTERVAL 1 DAY) days (day)""",
        [first, end, closed],
    )
    return [day for (day,) in facts.con.execute("SELECT dia FROM calendario WHERE util ORDER BY dia").fetchall()]


def _sql(facts: Facts) -> str:
    """A publication on a day off counts as the next working day's. A town is exempt by its lowest count since 2021.

    A purchase begun under the old laws keeps them, however late its contract is signed. Its id ends in its year.
    """
    tender, direct, small, tolerance, typo = (dated_sql(facts, p.name, "data_assinatura") for p in _PARAMETERS)
    return f"""
        WITH habitantes AS (
            SELECT codigo_ibge, valor AS populacao, evidence_uid AS censo FROM {_OBSERVATIONS}
            WHERE indicador IN ('populacao_censo', 'populacao_estimada') AND ano_base >= {NLL_START.year} AND valor > 0
            QUALIFY row_number() OVER (PARTITION BY codigo_ibge ORDER BY valor, urn) = 1
        ), origens AS (
            SELECT numero_controle_pncp AS numero_controle_compra, {under_nll_sql("p")} AS nll,
                evidence_uid AS compra, CASE WHEN modalidade_id IN (8, 9, 12) THEN true
                    WHEN modalidade_id IN (1, 2, 3, 4, 5, 6, 7, 13) THEN false END AS direta
            FROM {PURCHASES} p
        ), contratos AS (
            SELECT c.*, nll, direta, compra, populacao, censo, assinatura.uteis AS inicio,
                CASE WHEN data_publicacao > data_assinatura THEN vespera.uteis - inicio + 1 ELSE 0 END AS dias,
                vespera.em_recesso - assinatura.em_recesso AS dias_de_recesso,
                if(direta, {direct}, {tender})::INTEGER AS prazo,
                coalesce(esfera, 'N') IN ('M', 'N') AND {small} IS NOT NULL AS pode_ser_dispensado
            FROM {CONTRACTS} c LEFT JOIN origens USING (numero_controle_compra) LEFT JOIN habitantes USING (codigo_ibge)
            LEFT JOIN calendario assinatura ON assinatura.dia = data_assinatura
            LEFT JOIN calendario vespera ON vespera.dia + 1 = data_publicacao
        )
        SELECT comprador, ano, ente_codigo, numero_controle_pncp, fornecedor_raiz, data_assinatura, data_publicacao,
            data_vigencia_inicio, direta, inicio, dias, prazo,
            [evidence_uid, compra, if(pode_ser_dispensado, censo, NULL)] AS citados,
            CASE WHEN data_assinatura IS NULL THEN 'sem_data'
            WHEN pode_ser_dispensado AND populacao <= {small} THEN 'pequeno'
            WHEN NOT nll OR prazo IS NULL THEN 'outra_lei'
            WHEN data_publicacao >= data_assinatura AND dias <= if(direta IS NULL, {direct}, prazo) THEN 'no_prazo'
            WHEN pode_ser_dispensado AND populacao IS NULL THEN 'sem_populacao'
            WHEN data_publicacao < data_assinatura THEN 'antes'
            WHEN dias <= prazo THEN 'sem_compra'
            WHEN nll IS NULL AND (data_assinatura <= DATE '{_LAST_DAY_OF_OLD_LAWS}'
                OR right(numero_controle_compra, 4) <= '{_LAST_DAY_OF_OLD_LAWS.year}'
                OR regexp_matches({plain_sql("orgao_nome")}, '{_STATE_COMPANY}')) THEN 'sem_compra'
            WHEN dias <= prazo + {tolerance} THEN 'tolerado'
            WHEN poder = 'J' AND dias - dias_de_recesso <= prazo + {tolerance} THEN 'recesso'
            WHEN data_vigencia_inicio - data_assinatura > {typo} THEN 'ano_duvidoso'
            WHEN tipo_id IS DISTINCT FROM 1 THEN 'substituto'
            ELSE 'atrasado' END AS caso
        FROM contratos"""


def _finding(facts: Facts, contracts: Classified, working_days: list[date], row: dict[str, Any]) -> Comparison:
    signed, published = row["data_assinatura"], row["data_publicacao"]
    steps = [Step("Assinatura", signed), Step("Primeira publicação no PNCP", published)]
    reason = f"Publicado em {published:%d/%m/%Y}, antes da assinatura, em {signed:%d/%m/%Y}: confira as duas datas."
    if row["caso"] != "antes":
        route = {True: "contratação direta", False: "licitação", None: "origem não coletada; vale o maior"}[
            row["direta"]
        ]
        late = row["dias"] - row["prazo"]
        steps += [
            Step("Dias úteis nacionais, sem o da assinatura e com o da publicação", row["dias"]),
            Step(f"Prazo em dias úteis ({route})", row["prazo"]),
            Step("Último dia do prazo", working_days[row["inicio"] + row["prazo"] - 1]),
            Step("Dias úteis de atraso", late),
        ]
        reason = f"Publicado {row['dias']} dias úteis depois da assinatura; o prazo é de {row['prazo']} ({route})."
        reason += _DOUBTS.get(row["caso"], "")
        steps += [Step("Início da vigência", row["data_vigencia_inicio"])] if row["caso"] == "ano_duvidoso" else []
    deadline = _AFTER_DIRECT if row["direta"] else _AFTER_TENDER
    return contracts.finding(
        row,
        reason,
        scope={"contrato": row["numero_controle_pncp"]},
        value=None if row["caso"] == "antes" else Decimal(row["dias"]),
        supplier=row["fornecedor_raiz"],
        parameters=valid_on(facts, [signed], deadline.name, _SMALL_TOWN.name, _TOLERANCE.name, _YEAR_TYPO.name),
        inputs=row["citados"],
        steps=steps,
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    working_days = _declare_calendar(facts)
    contracts = Classified(facts, _CASES, _sql(facts))
    for row in contracts.findings(CONTRACTS, PURCHASES, _OBSERVATIONS):
        yield _finding(facts, contracts, working_days, row)
    yield from contracts.summaries(buyer_years(facts), "contrato(s)")


PUBLICATION_DEADLINE = Rule(
    slug="pncp-publicacao-prazo",
    number=12,
    version=1,
    title="Prazo de publicação do contrato no PNCP",
    method=(
        "Conta os dias úteis nacionais entre a assinatura e a primeira publicação, sem o primeiro dia e com o último. "
        "O prazo é de 20 após licitação e de 10 após contratação direta. Até 3 dias úteis de atraso vão a revisão, por "
        "critério do Atlas, como qualquer atraso de empenho ou outro instrumento que não seja termo de contrato. "
        "No Judiciário, vai também o que o recesso forense pode explicar. "
        "Municípios de até 20 mil habitantes estão dispensados até março de 2027."
    ),
    legal_basis=(
        "Lei 14.133/2021, art. 94",
        "Lei 14.133/2021, art. 95",
        "Lei 14.133/2021, art. 176",
        "Lei 14.133/2021, art. 183",
    ),
    states=(State.NA, State.OK, State.INS, State.REV, State.OUT),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("pncp", "pncp-contratacoes", "ibge"),
    driven_by=(CONTRACTS,),
    also_reads=(PURCHASES, _OBSERVATIONS),
    unit="dias úteis",
    slicing=by_buyer(CONTRACTS, reach=CONTRACTS_OF_PURCHASES),
)
