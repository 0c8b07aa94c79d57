"""ObrasGov: works that are on time, late, stopped and finished, and a federal one that only lies in a town."""

from datetime import date
from decimal import Decimal
from typing import Any

from atlas_assets.demo.players.gestao import Tables, answer_from
from atlas_assets.demo.server import Player
from atlas_assets.demo.world import TOWNS, YEAR, Town, World, fictional_cnpj
from atlas_assets.sources.obrasgov import COMMITMENTS, EXECUTIONS, GEOMETRIES, ID, PROJECTS


def project(number: int, town: Town, status: str, end: date | str | None, **changes: Any) -> dict[str, Any]:
    """A work that the town itself runs."""
    return {
        ID: f"{number}.{town.code[:2]}-00", "desc_nome": f"Obra fictícia {number}", "situacao": status,
        "natureza_intervencao": "Obra", "uf_principal": town.uf, "dt_cadastro": f"{YEAR}-01-10", "ano_cadastro": YEAR,
        "dt_inicial_prevista": f"{YEAR}-02-03", "dt_final_prevista": end and str(end), "dt_final_efetiva": None,
        "investimentos_previstos": [{"vl_investimento_previsto": 1_250_000, "desc_nome_fonte_recurso": "Federal"}],
        "tomadores": [{"organizacao_tomador": f"Município de {town.name}", "cnpj_tomador": town.cnpj}],
        "executores": [], **changes,
    }  # fmt: skip


def geometry(work: dict[str, Any], town: Town) -> dict[str, Any]:
    number = int(work[ID].partition(".")[0])
    return {
        ID: work[ID],
        "id_geometria": number,
        "sg_uf": town.uf,
        "no_municipio": town.name,
        "cod_ibge": int(town.code),
    }


def tables(world: World) -> Tables:
    first, second, third, _ = TOWNS
    federal = [{"organizacao_tomador": "Universidade Federal Fictícia", "cnpj_tomador": fictional_cnpj("DEMOU001")}]
    placed = [
        (first, project(9001, first, "Em execução", date(YEAR + 1, 8, 31), desc_nome="Creche Fictícia do Centro")),
        (first, project(9002, first, "Em execução", date(YEAR, 7, 31), desc_nome="Ponte do Arroio Fictício")),
        (first, project(9003, first, "Paralisada", date(YEAR, 9, 30), desc_nome="Campus Fictício", tomadores=federal)),
        (second, project(9004, second, "Paralisada", date(YEAR, 11, 28), desc_nome="Posto de Saúde Fictício")),
        (third, project(9005, third, "Concluída", date(YEAR, 10, 31), desc_nome="Quadra Fictícia")),
    ]  # fmt: skip
    late = placed[1][1][ID]
    return {
        PROJECTS.path: [work for _, work in placed],
        GEOMETRIES.path: [geometry(work, town) for town, work in placed],
        EXECUTIONS.path: [
            {ID: late, "id_execucao_fisica": 1, "percentual_execucao_fisica": Decimal("41.5"),
             "dt_atualizacao_execucao": f"{YEAR}-11-20"},
        ],
        COMMITMENTS.path: [
            {ID: late, "ug_emitente": 999001, "nr_empenho": f"{YEAR}NE000001", "nome_situacao_minuta": "ENVIADO",
             "data_emissao": f"{YEAR}-02-14", "valor_empenho": 900_000, "pago": None},
        ],
    }  # fmt: skip


PLAYER = Player("obrasgov", lambda world, call: answer_from(world.part(tables), world, call))
