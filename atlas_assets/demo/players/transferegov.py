"""TransfereGov: a special transfer with a draft beside its real document, fundo a fundo plans, and convênios."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from atlas_assets.demo.downloads import table, zipped
from atlas_assets.demo.players.gestao import Tables, answer_from, load_day
from atlas_assets.demo.server import Answer, Call, Player
from atlas_assets.demo.world import TOWNS, YEAR, Town, World, fictional_cnpj
from atlas_assets.sources.transferegov import plans, siconv

Row = dict[str, Any]


def fund_plan(number: int, town: Town, **changes: Any) -> Row:
    return {
        "id_plano_acao": number, "situacao_plano_acao": "AUTORIZADO", "objetivos_plano_acao": "Fomento fictício",
        "data_inicio_vigencia_plano_acao": f"{YEAR}-03-01", "data_fim_vigencia_plano_acao": f"{YEAR + 1}-12-31",
        "valor_total_repasse_plano_acao": town.population * 7, "valor_total_plano_acao": town.population * 7,
        "nome_orgao_repassador_plano_acao": "Ministério Fictício da Cultura", plans.FUND_CNPJ: town.cnpj,
        plans.FUND_NAME: f"Município de {town.name}", plans.FUND_TOWN: int(town.code),
        "uf_ente_recebedor_plano_acao": town.uf, **changes,
    }  # fmt: skip


def special_plan(number: int, beneficiary: int) -> Row:
    return {
        "id_plano_acao": number, "ano_plano_acao": YEAR, "situacao_plano_acao": "CIENTE",
        "data_aceite_plano_acao": f"{YEAR}-05-08", "id_beneficiario": beneficiary, "valor_custeio_plano_acao": 90_000,
        "valor_investimento_plano_acao": 310_000, "nome_parlamentar_emenda_plano_acao": "Parlamentar Fictícia",
        "numero_emenda_parlamentar_plano_acao": int(f"{YEAR}99990001"),
    }  # fmt: skip


def tables(world: World) -> Tables:
    document = {"id_empenho": 71, "data_emissao_dh": f"{YEAR}-06-19", "valor_dh": 200_000}
    return {
        plans.FUND_PLANS.path: [fund_plan(number, town) for number, town in enumerate(TOWNS, 1)],
        plans.BENEFICIARIES.path: [
            {"id_beneficiario": number, "uf_beneficiario": town.uf, "nome_beneficiario": f"Município de {town.name}",
             "cnpj_beneficiario": town.cnpj}
            for number, town in enumerate(TOWNS, 1)
        ],
        plans.SPECIAL_PLANS.path: [special_plan(1, 1)],
        plans.EXECUTORS.path: [
            {"id_executor": 1, "id_plano_acao": 1, "cnpj_executor": TOWNS[0].cnpj,
             "objeto_executor": "Pavimentação de ruas fictícias"},
        ],
        plans.COMMITMENTS.path: [
            {"id_empenho": 71, "id_plano_acao": 1, "id_minuta_empenho": f"{YEAR}NME1", "numero_empenho": f"{YEAR}NE1",
             "descricao_situacao_empenho": "Enviado", "modalidade_despesa_empenho": 40, "valor_empenho": 400_000},
        ],
        plans.DOCUMENTS.path: [
            document | {"id_dh": 81, "numero_documento_habil": f"{YEAR}TF1", "descricao_situacao_dh": "Enviado"},
            document | {"id_dh": 82, "numero_documento_habil": None, "descricao_situacao_dh": "Minuta de DH"},
        ],
    }  # fmt: skip


def proposal(number: int, town: Town, **changes: str) -> Row:
    return {
        "ID_PROPOSTA": number, siconv.SEAT: town.code, "NATUREZA_JURIDICA": "Administração Pública Municipal",
        "MODALIDADE": "CONVENIO", "DESC_ORGAO_SUP": "MINISTÉRIO FICTÍCIO DO TURISMO", siconv.PROPONENT: town.cnpj,
        "NM_PROPONENTE": f"Município de {town.name}", "OBJETO_PROPOSTA": "Praça fictícia", **changes,
    }  # fmt: skip


def agreement(number: int, signed: date | None) -> Row:
    """The convênio of the proposal with the same number."""
    return {
        "NR_CONVENIO": number, "ID_PROPOSTA": number, "DIA_ASSIN_CONV": signed and f"{signed:%d/%m/%Y}",
        "IND_ASSINADO": "SIM" if signed else "NÃO", "SIT_CONVENIO": "Em execução", "VL_REPASSE_CONV": "238750",
        "VL_GLOBAL_CONV": "322967,2",
    }  # fmt: skip


def amendment(number: int) -> Row:
    return {"ID_PROPOSTA": number, "NR_EMENDA": "99990002", "NOME_PARLAMENTAR": "Parlamentar Fictícia"}


def dumps(world: World) -> Tables:
    charity = {
        "NATUREZA_JURIDICA": "Organização da Sociedade Civil",
        "NM_PROPONENTE": "Associação Fictícia",
        siconv.PROPONENT: fictional_cnpj("DEMOA001"),
    }
    return {
        "siconv_proposta": [
            proposal(990001, TOWNS[0]),
            proposal(990002, TOWNS[0], **charity),
            proposal(990003, TOWNS[1]),
            proposal(990004, TOWNS[2]),
        ],
        "siconv_convenio": [agreement(number, date(YEAR, 11, 14)) for number in range(990001, 990005)],
        "siconv_emenda": [amendment(990003)],
    }


def dump_csv(rows: Sequence[Row]) -> bytes:
    return table(rows, separator=";").encode("utf-8-sig")


def answer(world: World, call: Call) -> Answer:
    name = call.path.removeprefix("/downloads/dadosgov/").removesuffix(".zip")
    loaded = [{"data_carga": f"{world.part(load_day)[0]:%d/%m/%Y} 06:34:05"}]
    if rows := {"data_carga_siconv": loaded, **world.part(dumps)}.get(name):
        return zipped({f"{name}.csv": dump_csv(rows)})
    return answer_from(world.part(tables), world, call)


PLAYER = Player("transferegov", answer)
