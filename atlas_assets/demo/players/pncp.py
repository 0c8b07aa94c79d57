"""PNCP: the towns' contracts, amendments and purchases."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS, YEAR, Company, Town, World, fictional_cnpj

_OBJECTS = (
    "merenda escolar", "material de escritório", "manutenção de veículos", "medicamentos da atenção básica",
    "limpeza de prédios públicos", "recapeamento de vias", "transporte escolar", "licenças de software",
)  # fmt: skip


def _published(town: Town, day: date) -> dict[str, Any]:
    stamp = f"{day}T10:00:00"
    return {
        "orgaoEntidade": {
            "cnpj": town.cnpj, "razaoSocial": f"MUNICIPIO DE {town.name.upper()}", "poderId": "N", "esferaId": "M",
        },
        "unidadeOrgao": {
            "ufNome": ibge.STATES[town.code[:2]][1], "codigoIbge": town.code, "codigoUnidade": "1", "ufSigla": town.uf,
            "municipioNome": town.name, "nomeUnidade": f"Prefeitura de {town.name}",
        },
        "orgaoSubRogado": None, "unidadeSubRogada": None, "informacaoComplementar": None,
        "dataPublicacaoPncp": stamp, "dataAtualizacao": stamp, "dataAtualizacaoGlobal": stamp,
        "usuarioNome": "Sistema Fictício",
    }  # fmt: skip


def contract(
    town: Town, number: int, supplier: Company, value: Decimal, signed: date, **changes: Any
) -> dict[str, Any]:
    """A contract in PNCP's wire format, from purchase `number` of the same year."""
    return {
        **_published(town, signed + timedelta(2)),
        "numeroControlePNCP": f"{town.cnpj}-2-{number:06}/{signed.year}",
        "numeroControlePncpCompra": f"{town.cnpj}-1-{number:06}/{signed.year}",
        "anoContrato": signed.year, "sequencialContrato": number, "numeroContratoEmpenho": f"{number:03}/{signed.year}",
        "processo": f"{number}/{signed.year}", "tipoContrato": {"id": 1, "nome": "Contrato (termo inicial)"},
        "categoriaProcesso": {"id": 2, "nome": "Compras"}, "receita": False,
        "tipoPessoa": "PJ" if len(supplier.cnpj) == 14 else "PF", "niFornecedor": supplier.cnpj,
        "nomeRazaoSocialFornecedor": supplier.name, "codigoPaisFornecedor": "BRA", "tipoPessoaSubContratada": None,
        "niFornecedorSubContratado": None, "nomeFornecedorSubContratado": None,
        "objetoContrato": f"Fornecimento fictício de {_OBJECTS[number % len(_OBJECTS)]}",
        "valorInicial": value, "valorGlobal": value, "valorParcela": value, "valorAcumulado": None,
        "numeroParcelas": 1, "numeroRetificacao": 0, "dataAssinatura": str(signed), "dataVigenciaInicio": str(signed),
        "dataVigenciaFim": str(signed + timedelta(300)), "identificadorCipi": None, "urlCipi": None,
        **changes,
    }  # fmt: skip


def purchase(town: Town, number: int, value: Decimal, day: date, **changes: Any) -> dict[str, Any]:
    """An electronic auction in PNCP's wire format."""
    return {
        **_published(town, day),
        "numeroControlePNCP": f"{town.cnpj}-1-{number:06}/{day.year}",
        "anoCompra": day.year, "sequencialCompra": number,
        "numeroCompra": str(number), "processo": f"{number}/{day.year}", "srp": False,
        "objetoCompra": f"Aquisição fictícia de {_OBJECTS[number % len(_OBJECTS)]}",
        "modalidadeId": 6, "modalidadeNome": "Pregão - Eletrônico", "modoDisputaId": 1, "modoDisputaNome": "Aberto",
        "amparoLegal": {"codigo": 1, "nome": "Lei 14.133/2021, Art. 28, I ", "descricao": "pregão"},
        "situacaoCompraId": 1, "situacaoCompraNome": "Divulgada no PNCP", "fontesOrcamentarias": [],
        "valorTotalEstimado": value * Decimal("1.1"), "valorTotalHomologado": value, "dataInclusao": f"{day}T10:00:00",
        **changes,
    }  # fmt: skip


def contracts(world: World) -> list[dict[str, Any]]:
    """The first town meets each kind of sanction, the second is concentrated, and the last has too few."""
    dice, made = world.random("contratos"), []
    person = Company(PERSON_CPF, f"Pessoa Fictícia {PERSON_CPF}")
    branch = Company(fictional_cnpj(COMPANIES[0].cnpj[:8], 2), COMPANIES[0].name)
    suppliers = (
        [*COMPANIES, branch, person],
        [COMPANIES[1], *COMPANIES[6:], *[COMPANIES[7]] * 11],
        COMPANIES[4:] * 2,
        COMPANIES[9:12],
    )
    for town, theirs in zip(TOWNS, suppliers, strict=True):
        for number, supplier in enumerate(theirs, 1):
            signed = date(YEAR, 2 if town is TOWNS[3] else 3, 3) + timedelta(
                7 * dice.randrange(3 if town is TOWNS[3] else 11)
            )
            made.append(contract(town, number, supplier, Decimal(dice.randrange(8_000_000, 24_000_000)) / 100, signed))
    if world.revised:
        stamp = f"{YEAR}-05-28T16:20:00"
        made[5] |= {
            "valorGlobal": made[5]["valorGlobal"] + 12_500,
            "numeroRetificacao": 1,
            "dataAtualizacaoGlobal": stamp,
        }
    return made


def waiver(inciso: str) -> dict[str, Any]:
    """What makes a `purchase` a direct one for its low value, under art. 75 I or II."""
    basis = {"codigo": {"I": 18, "II": 19}[inciso], "nome": f"Lei 14.133/2021, Art. 75, {inciso}"}
    return {"modalidadeId": 8, "modalidadeNome": "Dispensa", "amparoLegal": basis}


def purchases(world: World) -> list[dict[str, Any]]:
    """The first town buys once without a tender above the limit, and the second buys small works in slices."""
    towns, made = {town.code: town for town in TOWNS}, []
    for c in world.part(contracts):
        town, value = towns[c["unidadeOrgao"]["codigoIbge"]], c["valorInicial"]
        sliced = town is TOWNS[1] and c["niFornecedor"] == COMPANIES[7].cnpj and value < 125_000
        direct = waiver("I") if sliced else waiver("II") if (town, c["sequencialContrato"]) == (TOWNS[0], 9) else {}
        day = date.fromisoformat(c["dataAssinatura"]) - timedelta(25)
        made.append(purchase(town, c["sequencialContrato"], value, day, **direct))
    return made


def amendment(number: int, value: Decimal, signed: date, *kinds: str) -> dict[str, Any]:
    """An item of `/termos`. `kinds` are among AcrescimoSupressao, Vigencia and Reajuste."""
    return {
        "sequencialTermoContrato": number, "numeroTermoContrato": f"{number}º termo aditivo",
        "tipoTermoContratoNome": "Termo Aditivo", "objetoTermoContrato": "Alteração fictícia", "valorAcrescido": value,
        "dataAssinatura": str(signed), "dataAtualizacao": f"{signed}T16:20:00",
        **{f"qualificacao{kind}": kind in kinds for kind in ("AcrescimoSupressao", "Vigencia", "Reajuste")},
    }  # fmt: skip


def amendments(world: World) -> dict[str, list[dict[str, Any]]]:
    """By contract. The small change in the revised contract's value is a large addition less a reduction."""
    changed, day = world.part(contracts)[5], date(YEAR, 5, 28)
    added = round(changed["valorInicial"] * Decimal("0.3"), 2)
    values = (added, changed["valorGlobal"] - changed["valorInicial"] - added) if world.revised else ()
    buyer = {"orgaoEntidade": changed["orgaoEntidade"], "unidade": changed["unidadeOrgao"]}
    items = [amendment(number, value, day, "AcrescimoSupressao") | buyer for number, value in enumerate(values, 1)]
    return {changed["numeroControlePNCP"]: items}


def listing(records: Sequence[dict[str, Any]], call: Call) -> Answer:
    """One page of the records that match a call's window and filters."""
    asked = call.params
    stamp = "dataAtualizacaoGlobal" if call.path.endswith("/atualizacao") else "dataPublicacaoPncp"

    def matches(record: dict[str, Any]) -> bool:
        filters = {
            "cnpjOrgao": record["orgaoEntidade"]["cnpj"],
            "codigoMunicipioIbge": record["unidadeOrgao"]["codigoIbge"],
            "uf": record["unidadeOrgao"]["ufSigla"],
            "codigoModalidadeContratacao": str(record.get("modalidadeId")),
        }
        in_window: bool = asked["dataInicial"] <= record[stamp][:10].replace("-", "") <= asked["dataFinal"]
        return in_window and all(asked.get(name, value) == value for name, value in filters.items())

    found, size, page = list(filter(matches, records)), int(asked["tamanhoPagina"]), int(asked["pagina"])
    pages = -(-len(found) // size)
    if page > pages:
        return Answer(status=204)
    counts = {
        "totalRegistros": len(found),
        "totalPaginas": pages,
        "numeroPagina": page,
        "paginasRestantes": pages - page,
    }
    return json_answer({"data": found[(page - 1) * size : page * size], **counts, "empty": False})


def answer(world: World, call: Call) -> Answer:
    if call.path in ("/v1/contratos", "/v1/contratos/atualizacao"):
        return listing(world.part(contracts), call)
    if call.path in ("/v1/contratacoes/publicacao", "/v1/contratacoes/atualizacao"):
        return listing(world.part(purchases), call)
    if asked := re.fullmatch(r"/api/pncp/v1/orgaos/(\w+)/contratos/(\d+)/(\d+)/termos", call.path):
        items = world.part(amendments).get(f"{asked[1]}-2-{int(asked[3]):06}/{asked[2]}")
        return json_answer(items) if items else Answer(status=204)
    return NOT_FOUND


PLAYERS = (Player("pncp", answer, revises=True), Player("pncp-contratacoes", answer))
