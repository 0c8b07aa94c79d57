"""Rule 13: a finished competitive tender that had one bidder. The law does not forbid it."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Rule, State, Step
from atlas_assets.rules.procurement.buyers import RS_PUBLISHED, RS_TENDERS, buyer_years
from atlas_assets.rules.procurement.cases import Case, Classified, beyond_collection

_BIDDERS = "atlas_licitantes"
_CASES = {
    "sem_disputa": Case(State.NA, "sem disputa (dispensa, inexigibilidade, credenciamento ou adesão)"),
    "aberta": Case(State.NA, "não homologada(s)"),
    "desconhecida": Case(State.INS, "de modalidade que o Atlas não conhece", beyond_collection),
    "sem_licitantes": Case(State.INS, "sem nenhum licitante informado"),
    "incompleta": Case(State.INS, "com um licitante, em lista que não foi coletada por completo"),
    "varios": Case(State.OK, "com dois ou mais licitantes"),
    "unico": Case(State.REV, "com um único licitante"),
}
_SQL = f"""
    SELECT comprador, ano, ente_codigo, licitacao_id, modalidade_nome, numero, orgao_nome, orgao_codigo,
        data_homologacao, licitantes, linhas, raiz, list_concat([evidence_uid], uids) AS citados,
        CASE WHEN NOT competitiva THEN 'sem_disputa'
        WHEN data_homologacao IS NULL AND fase IS DISTINCT FROM 'ADH' THEN 'aberta'
        WHEN licitantes > 1 THEN 'varios' WHEN competitiva IS NULL THEN 'desconhecida'
        WHEN licitantes IS NULL THEN 'sem_licitantes' WHEN lida IS NULL THEN 'incompleta' ELSE 'unico' END AS caso
    FROM {RS_TENDERS} LEFT JOIN (
        SELECT licitacao_id, count(DISTINCT coalesce(fornecedor_raiz, urn)) AS licitantes, count(*) AS linhas,
            min(fornecedor_raiz) AS raiz, list(evidence_uid) AS uids
        FROM {_BIDDERS} GROUP BY ALL) USING (licitacao_id)
    LEFT JOIN (SELECT unnest(listas) AS lida FROM completas) ON lida = orgao_codigo || ':' || ano"""


def _finding(tenders: Classified, row: dict[str, Any]) -> Comparison:
    branches = " Matriz e filiais contam como um." if row["linhas"] > 1 else ""
    return tenders.finding(
        row,
        f"{row['modalidade_nome']} {row['numero']}/{row['ano']} ({row['orgao_nome'] or row['orgao_codigo']}) teve um "
        f"único licitante.{branches} A lei não o proíbe; é um indicador de pouca competição.",
        scope={"licitacao": row["licitacao_id"]},
        value=Decimal(1),
        supplier=row["raiz"],
        inputs=row["citados"],
        steps=[
            Step("Homologação", row["data_homologacao"]),
            Step("Licitantes informados", row["linhas"]),
            Step("Licitantes distintos, por raiz de CNPJ", row["licitantes"]),
        ],
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    covered = facts.listings(RS_PUBLISHED, "licitante")
    bodies = facts.con.execute(f"SELECT DISTINCT orgao_codigo, ano FROM {_BIDDERS}").fetchall()
    whole = [f"{body}:{year}" for body, year in bodies if covered.readings(body, date(year, 1, 1))]
    facts.con.execute("CREATE TEMP TABLE completas AS SELECT ?::VARCHAR[] AS listas", [whole])
    tenders = Classified(facts, _CASES, _SQL)
    yield from (_finding(tenders, row) for row in facts.citing("devidos", RS_TENDERS, _BIDDERS))
    yield from tenders.summaries(buyer_years(facts, RS_TENDERS), "licitação(ões)")


SINGLE_BIDDER = Rule(
    slug="licitante-unico",
    number=13,
    version=1,
    title="Licitação com um único licitante",
    method=(
        "Conta os licitantes distintos, por raiz de CNPJ, de cada licitação homologada informada ao TCE-RS. Um só vai "
        "a revisão. Dispensas, inexigibilidades, credenciamentos e adesões ficam de fora. É o indicador R018 da Open "
        "Contracting Partnership."
    ),
    legal_basis=("Lei 14.133/2021, art. 11, II",),
    states=(State.NA, State.OK, State.INS, State.REV),
    parameters=(),
    evaluate=_evaluate,
    sources=("tce-rs",),
    driven_by=(RS_TENDERS, _BIDDERS, RS_PUBLISHED),
    unit="licitantes",
)
