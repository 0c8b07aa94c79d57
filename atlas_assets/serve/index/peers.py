"""Every ente's figures side by side, in order of population, so that the median of one's peers takes microseconds."""

import math
import statistics

import numpy as np

from atlas_assets.brazil import ibge
from atlas_assets.lake.lake import Connection
from atlas_assets.rules import all_rules
from atlas_assets.serve.index.shelf import Row

PEERS, MIN_PEERS, SIZE_RATIO = 20, 2, 4
# `ponto` is equal for figures that can be compared.
RULE_POINT_SQL = """regra || json_merge_patch(escopo, '{"codigo_ibge": null, "instituicao": null}')"""
MEASURED_SQL = """nivel = 'ente' AND regra IN ?::VARCHAR[] AND NOT contains(escopo, '"orgao_raiz"')"""
_POPULATION = """SELECT codigo_ibge, arg_max(valor, (ano_base, indicador)) AS habitantes FROM atlas_observations
    WHERE indicador IN ('populacao_estimada', 'populacao_censo') AND valor > 0 GROUP BY ALL"""
_FIGURES = f"""
    SELECT ponto, length(codigo_ibge) digitos, codigo_ibge, min(valor) AS valor, min(habitantes)::DOUBLE AS habitantes
    FROM (
        SELECT indicador || ano_base AS ponto, codigo_ibge, valor FROM atlas_observations
        UNION ALL SELECT {RULE_POINT_SQL}, codigo_ibge, valor FROM atlas_comparison_runs WHERE {MEASURED_SQL}
    ) LEFT JOIN ({_POPULATION}) USING (codigo_ibge)
    WHERE valor IS NOT NULL AND (habitantes IS NOT NULL OR length(codigo_ibge) < 7) GROUP BY ALL HAVING count(*) = 1"""
_GROUPS = f"""SELECT ponto, digitos, list_sort(list({{'habitantes': habitantes, 'ente': codigo_ibge, 'valor': valor}}))
    FROM ({_FIGURES}) GROUP BY ALL"""


def measuring_rules() -> list[str]:
    """The parameter of `MEASURED_SQL`."""
    return [slug for slug, rule in all_rules().items() if rule.unit == "%"]


class Peers:
    """A town's peers are the closest in population that have the figure. A state's are all the other states."""

    def __init__(self, con: Connection) -> None:
        self._population = {ente: float(size) for ente, size in con.execute(_POPULATION).fetchall()}
        points, digits, self._figures = con.sql(_GROUPS, params=[measuring_rules()]).to_arrow_table().columns
        self._places = {key: at for at, key in enumerate(zip(points.to_pylist(), digits.to_pylist(), strict=True))}

    def _of(self, ente: str, point: str) -> list[Row]:
        if (place := self._places.get((point, len(ente)))) is None:
            return []
        figures = self._figures[place].values
        if not ibge.is_municipality(ente):
            return [one for one in figures.to_pylist() if one["ente"] != ente]
        if not (own := self._population.get(ente)):
            return []
        sizes = np.from_dlpack(figures.field("habitantes"))
        middle = int(sizes.searchsorted(own))
        first = int(sizes.searchsorted(sizes[max(0, middle - PEERS)]))  # with every town of that same size
        near = [
            one
            for one in figures[first : middle + PEERS + 1].to_pylist()
            if one["ente"] != ente and own / SIZE_RATIO <= one["habitantes"] <= own * SIZE_RATIO
        ]
        return sorted(near, key=lambda one: (abs(math.log(one["habitantes"] / own)), one["ente"]))[:PEERS]

    def median(self, ente: str, point: str) -> Row | None:
        if len(peers := self._of(ente, point)) < MIN_PEERS:
            return None
        sizes = [int(one["habitantes"]) for one in peers if one["habitantes"]]
        middle = statistics.median(one["valor"] for one in peers)
        return {
            "mediana": middle,
            "entes": len(peers),
            "menor": min(sizes, default=None),
            "maior": max(sizes, default=None),
        }
