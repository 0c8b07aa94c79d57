"""An ente's figures over time, beside their legal limits and the median of its peers."""

import itertools
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.rules import all_rules
from atlas_assets.rules.model import State
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row, decode

PEERS, MIN_PEERS, SIZE_RATIO = 20, 2, 4
# The steps of a calculation that are drawn as lines.
LIMITS = ("Limite máximo", "Limite prudencial", "Limite de alerta", "Mínimo")
_PERIODS_A_YEAR = {"M": 12, "B": 6, "Q": 3, "S": 2}
_POPULATION = """SELECT codigo_ibge, arg_max(valor, (ano_base, indicador)) AS habitantes FROM atlas_observations
    WHERE indicador IN ('populacao_estimada', 'populacao_censo') AND valor > 0 GROUP BY ALL"""


def _with_peers(edition: Edition, code: str, figures: str, parameters: dict[str, Any]) -> list[Row]:
    """`figures` selects `codigo_ibge`, `valor`, and `ponto`: equal for figures that can be compared.

    A town's peers are the closest in population that have the figure. A state's are all the other states.
    """
    if ibge.is_municipality(code):
        size = "abs(ln(habitantes / (SELECT habitantes FROM populacao WHERE codigo_ibge = $ente)))"
        near = f"""AND {size} <= ln({SIZE_RATIO})
            QUALIFY row_number() OVER (PARTITION BY ponto ORDER BY {size}, codigo_ibge) <= {PEERS}"""
    else:
        near = ""
    return edition.rows(
        f"""WITH populacao AS ({_POPULATION}), numeros AS NOT MATERIALIZED ({figures}),
        proprios AS (FROM numeros WHERE codigo_ibge = $ente), pares AS (
            SELECT ponto, valor, habitantes FROM (
                SELECT codigo_ibge, ponto, min(valor) AS valor FROM numeros SEMI JOIN proprios USING (ponto)
                WHERE valor IS NOT NULL GROUP BY ALL HAVING count(*) = 1
            ) LEFT JOIN populacao USING (codigo_ibge)
            WHERE codigo_ibge <> $ente AND length(codigo_ibge) = length($ente) {near}
        )
        SELECT * EXCLUDE (ponto, codigo_ibge) FROM proprios LEFT JOIN (
            SELECT ponto, {{'mediana': median(valor), 'entes': count(*), 'menor': min(habitantes),
                'maior': max(habitantes)}} AS pares
            FROM pares GROUP BY ponto HAVING count(*) >= {MIN_PEERS}
        ) USING (ponto)""",
        {"ente": code, **parameters},
    )


def _worth_drawing(points: list[Row]) -> bool:
    return points[-1]["estado"] != State.NA and any(point["valor"] is not None for point in points)


def rule_series(edition: Edition, code: str) -> list[Row]:
    """One series for each rule that measures a percentage, and each body or subject that it measures."""
    rules = {slug: rule for slug, rule in all_rules().items() if rule.unit == "%"}
    rows = _with_peers(
        edition,
        code,
        """SELECT codigo_ibge, valor, uid, regra, ano, periodo, estado, escopo,
            regra || json_merge_patch(escopo, '{"codigo_ibge": null, "instituicao": null}') AS ponto
        FROM atlas_comparison_runs WHERE nivel = 'ente' AND regra IN $regras
            AND NOT contains(escopo, '"orgao_raiz"')""",
        {"regras": list(rules)},
    )
    found: dict[tuple[Any, ...], Row] = {}
    for row in rows:
        scope, slug = decode(row.pop("escopo")), row.pop("regra")
        row["periodicidade"] = scope.get("periodicidade")
        row["passo"] = 1 / _PERIODS_A_YEAR.get(row["periodicidade"], row["periodo"] or 1)
        row["tempo"] = row["ano"] + ((row["periodo"] or 1) - 0.5) * row["passo"]  # the middle of the period
        stored = edition.comparisons.first(row["uid"])
        steps = decode(stored["manifesto"])["calculo"] if stored else ()
        row["limites"] = {s["descricao"]: s["valor"] for s in steps if s["descricao"] in LIMITS and "valor" in s}
        subject = {k: v for k, v in scope.items() if k not in ("codigo_ibge", "ano", "periodo", "periodicidade")}
        # An Executive is one body, however its name is spelled from year to year.
        same = {k: v for k, v in subject.items() if k != "instituicao" or subject.get("poder") != "E"}
        about = {"regra": slug, "titulo": rules[slug].title, "escopo": subject, "pontos": []}
        found.setdefault((rules[slug].number, *same.items()), about)["pontos"].append(row)
    for series in found.values():
        series["pontos"].sort(key=lambda point: (point["tempo"], point["uid"]))
    ordered = sorted(found.items(), key=lambda item: (item[0][0], item[1]["escopo"].get("poder") != "E", str(item[0])))
    return [series for _, series in ordered if _worth_drawing(series["pontos"])]


def indicator_series(edition: Edition, code: str) -> list[Row]:
    figures = """SELECT codigo_ibge, valor, indicador, ano_base AS ano, unidade, fonte_nome, nota_metodologica,
        metodo_coleta, evidence_uid, indicador || ano_base AS ponto FROM atlas_observations"""
    rows = sorted(_with_peers(edition, code, figures, {}), key=lambda row: (row["indicador"], row["ano"]))
    return [
        {"indicador": name, "pontos": list(points)}
        for name, points in itertools.groupby(rows, lambda row: row.pop("indicador"))
    ]
