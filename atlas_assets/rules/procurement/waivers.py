"""Purchases made without a tender for their low value (art. 75, I and II), and the limits that allow it."""

from datetime import date
from decimal import Decimal

from atlas_assets.domain.names import plain_sql
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Parameter, State
from atlas_assets.rules.procurement.buyers import CONTRACTS, PURCHASES
from atlas_assets.rules.procurement.cases import NLL_START, Case, beyond_collection, dated_sql

# The act in force each year, with its figures for inciso I, inciso II and § 7º.
_YEARS = {
    2021: ("", "100000.00", "50000.00", "8000.00"),
    2022: ("Decreto 10.922/2021", "108040.82", "54020.41", "8643.27"),
    2023: ("Decreto 11.317/2022", "114416.65", "57208.33", "9153.34"),
    2024: ("Decreto 11.871/2023", "119812.02", "59906.02", "9584.97"),
    2025: ("Decreto 12.343/2024", "125451.15", "62725.59", "10036.10"),
    2026: ("Decreto 12.807/2025", "130984.20", "65492.11", "10478.74"),
}


def _yearly(name: str, provision: str, column: int) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(
            name,
            Decimal(row[column]),
            f"Lei 14.133/2021, art. 75, {provision}" + (f", atualizado pelo {row[0]}" if row[0] else ""),
            max(NLL_START, date(year, 1, 1)),
            date(year, 12, 31),
        )
        for year, row in _YEARS.items()
    )


LIMIT_NAMES = {"I": "limite_inciso_i", "II": "limite_inciso_ii"}
LIMITS = (*_yearly(LIMIT_NAMES["I"], "I", 1), *_yearly(LIMIT_NAMES["II"], "II", 2))
VEHICLE_UPKEEP = _yearly("manutencao_de_veiculos", "§ 7º", 3)
SET_ASIDE = {
    "outro_amparo": Case(State.NA, "sem amparo no art. 75, I ou II"),
    "desfeita": Case(State.NA, "revogada(s) ou anulada(s)"),
    "sem_amparo": Case(State.INS, "por dispensa, sem o amparo legal informado", beyond_collection),
    "sem_limite": Case(
        State.INS,
        "de data cujo limite ainda não foi informado (acrescente-o em parameters.csv)",
        lambda buyer: "atlas rules apply",
    ),
}
DAY_SQL = f"""CASE WHEN ano_compra BETWEEN {NLL_START.year} AND ano - 1 THEN make_date(ano_compra, 12, 31)
    ELSE data_publicacao END"""
_INDIRECT = r"\b(autarquia|autonom[oa]|fundacao|instituto|agencia|consorcio|companhia|empresa)\b"
_DIRECT = (
    r"\b(municipio|prefeitura|camara|fundo|secretaria|governo|ministerio|tribunal|justica|assembleia|senado"
    r"|presidencia|comando|defensoria|procuradoria|policia)\b|^(estado d|distrito federal)"
)


def limit_sql(facts: Facts, day: str) -> str:
    first, second = (dated_sql(facts, name, day) for name in LIMIT_NAMES.values())
    return f"CASE inciso WHEN 'I' THEN {first} WHEN 'II' THEN {second} END"


def declare_waivers(facts: Facts, needed: str) -> None:
    """Declares `compras`, every purchase, and `assinados`, the contracts of the waivers that are `needed`.

    `dia` is the purchase's date, and `afastada` a key of `SET_ASIDE` or null. For those waivers, `fator` is 2 for a
    consortium, 1 for direct administration and null for a body that may be an executive agency (§ 2º).
    """
    names = plain_sql("concat_ws(' ', orgao_nome, unidade_nome)")
    waivers = f"{PURCHASES} WHERE amparo_codigo IN (18, 19) AND {needed}"
    facts.con.execute(f"""
        CREATE TEMP TABLE fatores AS
        SELECT orgao_nome AS orgao, unidade_nome AS unidade,
            CASE WHEN contains({plain_sql("orgao_nome")}, 'consorcio') THEN 2
                WHEN regexp_matches({names}, '{_DIRECT}') AND NOT regexp_matches({names}, '{_INDIRECT}') THEN 1
            END AS fator
        FROM (SELECT DISTINCT orgao_nome, unidade_nome FROM {waivers});
        CREATE TEMP VIEW compras AS
        SELECT *, CASE amparo_codigo WHEN 18 THEN 'I' WHEN 19 THEN 'II' END AS inciso, {DAY_SQL} AS dia,
            {limit_sql(facts, "dia")} AS limite,
            CASE WHEN valor_total_homologado > 0 THEN valor_total_homologado END AS homologado,
            CASE WHEN amparo_codigo IS NULL AND modalidade_id = 8 THEN 'sem_amparo'
                WHEN inciso IS NULL THEN 'outro_amparo' WHEN situacao_id IN (2, 3) THEN 'desfeita'
                WHEN limite IS NULL THEN 'sem_limite' END AS afastada
        FROM {PURCHASES} LEFT JOIN fatores
            ON orgao IS NOT DISTINCT FROM orgao_nome AND unidade IS NOT DISTINCT FROM unidade_nome;
        CREATE TEMP TABLE assinados AS
        SELECT numero_controle_compra AS numero_controle_pncp, fornecedor_raiz, data_assinatura,
            coalesce(fornecedor_raiz, pessoa, fornecedor_documento) AS fornecedor,
            coalesce(nullif(valor_inicial, 0), valor_global) AS valor,
            data_vigencia_fim - data_vigencia_inicio AS dias, evidence_uid AS contrato
        FROM {CONTRACTS} LEFT JOIN {facts.people(CONTRACTS)} USING (evidence_uid)
        WHERE numero_controle_compra IN (SELECT numero_controle_pncp FROM {waivers})
    """)
