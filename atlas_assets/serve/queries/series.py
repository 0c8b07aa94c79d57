"""An ente's figures over time, beside their legal limits and the median of its peers."""

import itertools
from typing import Any

from atlas_assets.rules import all_rules
from atlas_assets.rules.model import State
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.peers import MEASURED_SQL, RULE_POINT_SQL, measuring_rules
from atlas_assets.serve.index.shelf import Row, decode
from atlas_assets.serve.index.slices import Slice

_PERIODS_A_YEAR = {"M": 12, "B": 6, "Q": 3, "S": 2}
_OF_AN_INDICATOR = ("valor", "unidade", "fonte_nome", "nota_metodologica", "metodo_coleta", "evidence_uid")


def _worth_drawing(points: list[Row]) -> bool:
    return points[-1]["estado"] != State.NA and any(point["valor"] is not None for point in points)


def rule_series(edition: Edition, code: str) -> list[Row]:
    """One series for each rule that measures a percentage, and each body or subject that it measures."""
    sql = f"""SELECT valor, uid, regra, ano, periodo, estado, escopo, manifesto, {RULE_POINT_SQL} AS ponto
        FROM atlas_comparison_runs WHERE codigo_ibge = ? AND {MEASURED_SQL}"""
    rows, rules = (
        edition.rows(sql, [code, measuring_rules()], Slice(COMPARISONS.name, "codigo_ibge", [code])),
        all_rules(),
    )
    found: dict[tuple[Any, ...], Row] = {}
    for row in rows:
        scope, slug = decode(row.pop("escopo")), row.pop("regra")
        row["periodicidade"] = scope.get("periodicidade")
        row["passo"] = 1 / _PERIODS_A_YEAR.get(row["periodicidade"], row["periodo"] or 1)
        row["tempo"] = row["ano"] + ((row["periodo"] or 1) - 0.5) * row["passo"]  # the middle of the period
        row["pares"], steps = edition.peers.median(code, row.pop("ponto")), decode(row.pop("manifesto"))["calculo"]
        values = {step["descricao"]: step["valor"] for step in steps if "valor" in step}
        row["limites"] = {name: values[name] for name in rules[slug].limits if name in values}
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
    def point(row: Row) -> Row:
        peers = edition.peers.median(code, f"{row['indicador']}{row['ano_base']}")
        return {"ano": row["ano_base"], **{name: row[name] for name in _OF_AN_INDICATOR}, "pares": peers}

    grouped = itertools.groupby(edition.summary("indicadores", code) or (), lambda row: row["indicador"])
    return [{"indicador": name, "pontos": list(map(point, rows))} for name, rows in grouped]
