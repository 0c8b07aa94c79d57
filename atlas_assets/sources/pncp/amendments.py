"""A contract's amendments, price adjustments and rescission. They live on another service, one request a contract."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil import cnpj
from atlas_assets.collect.collection import Collection, Step
from atlas_assets.collect.http import Reply, Transient
from atlas_assets.collect.request import Cover
from atlas_assets.errors import BadFile, UsageError
from atlas_assets.files.document import Document
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.sources.model import Kind, Parsed, Record, Reject
from atlas_assets.sources.parsing import each_item, hide_person, names
from atlas_assets.sources.pncp import collector, records, shapes

AMENDMENT = Kind(
    "termo",
    "An amendment, a price adjustment or a rescission of a contract",
    names(
        """sequencialTermoContrato numeroTermoContrato tipoTermoContratoNome objetoTermoContrato processo
        dataInclusao dataPublicacaoPncp dataAtualizacao dataAssinatura dataVigenciaInicio dataVigenciaFim
        orgaoEntidade unidade orgaoSubrogado unidadeSubrogada fornecedor niFornecedor tipoPessoa
        nomeRazaoSocialFornecedor fornecedorSubContratado niFornecedorSubContratado tipoPessoaSubContratada
        nomeFornecedorSubContratado qualificacaoAcrescimoSupressao qualificacaoVigencia qualificacaoFornecedor
        qualificacaoReajuste prazoAditadoDias valorAcrescido valorParcela valorGlobal numeroParcelas
        informacaoComplementar informativoObservacao fundamentoLegal"""
    ),
    codes={("tipoTermoContratoNome",): frozenset({"Termo Aditivo", "Termo de Rescisão", "Termo de Apostilamento"})},
)
_CONTRACT_ID = re.compile(rf"({cnpj.PATTERN})-2-(\d+)/(\d{{4}})")
_KEYED_BY_CONTRACT = re.compile(rf'[^"]*"{cnpj.PATTERN}-2-\d+\\?/\d{{4}}"\s*:'.encode())
_OWN_FIELDS = re.compile(rb'"(\w+TermoContrato|qualificacao[A-Z]\w+|fornecedorSubContratado)"\s*:')
_CHOICES = ("alterados", "todos", "nenhum")
_LEGAL_MARGIN = Decimal("0.25")


class _Amendment(msgspec.Struct, rename="camel"):
    sequencial_termo_contrato: int
    data_assinatura: date | None = None
    data_vigencia_fim: date | None = None
    data_atualizacao: str | None = None
    valor_acrescido: shapes.Amount | None = None
    qualificacao_acrescimo_supressao: bool | None = None
    qualificacao_vigencia: bool | None = None
    qualificacao_reajuste: bool | None = None
    orgao_entidade: shapes.Body | None = None
    unidade: shapes.Unit | None = None


def _amendment(contract: str, item: Any, locator: str) -> Record:
    """It is undated, so that reading one never touches the months in which contracts are stored."""
    read = msgspec.convert(item, _Amendment, strict=False)
    person = hide_person(item, "niFornecedor", item.get("tipoPessoa") == "PF")
    hide_person(item, "niFornecedorSubContratado", item.get("tipoPessoaSubContratada") == "PF")
    ente = records.ente_of(read.orgao_entidade, read.unidade) if read.orgao_entidade and read.unidade else None
    key = f"{contract}:{read.sequencial_termo_contrato}"
    return Record(AMENDMENT, key, item, locator, None, read.data_atualizacao, ente, contract, person)


def _keyed(document: Document) -> Iterator[Parsed]:
    for contract, items in document.json().items():
        path = "/" + contract.replace("/", "~1")
        if _CONTRACT_ID.fullmatch(contract) and isinstance(items, list):
            yield from each_item(items, partial(_amendment, contract), path)
        elif items is not None:
            yield Reject(path, "not a contract's id with its array of amendments")


def parse(document: Document) -> Iterator[Parsed]:
    """Contracts, or amendments: one contract's reply, or a saved object of replies by contract id."""
    if contract := document.context.get("contrato"):
        return each_item(document.json(), partial(_amendment, contract))
    if document.first_character == "{" and _KEYED_BY_CONTRACT.match(document.head):
        return _keyed(document)
    if _OWN_FIELDS.search(document.head):
        raise BadFile('it lists amendments but not their contract: save it as {"<numeroControlePNCP>": [...]}')
    return records.parse_contracts(document)


class _Listed(msgspec.Struct, rename="camel"):
    key: str = msgspec.field(name="numeroControlePNCP")
    orgao_entidade: shapes.Body
    unidade_orgao: shapes.Unit
    valor_inicial: Decimal | None = None
    valor_global: Decimal | None = None
    data_atualizacao_global: str | None = None


class _Page(msgspec.Struct):
    data: list[msgspec.Raw] = []


class _Contract(NamedTuple):
    ente: str | None
    initial: Decimal | None
    value: Decimal | None
    updated: str | None


def _just_read(collection: Collection) -> Iterator[tuple[str, _Contract]]:
    """The contracts in the pages that wait to become evidence, and so are in no table yet."""
    waiting = sa.select(snapshots.c.sha256).where(
        snapshots.c.fonte == collection.source, snapshots.c.estado == "pending", snapshots.c.url.like("%/contratos%?%")
    )
    for (digest,) in collection.lake.catalog.read(waiting.order_by(snapshots.c.id)):
        for raw in _decoded(collection.lake.store.get_blob(digest), _Page):
            for item in raw.data:
                for c in _decoded(item, _Listed):
                    ente = records.ente_of(c.orgao_entidade, c.unidade_orgao)
                    yield c.key, _Contract(ente, c.valor_inicial, c.valor_global, c.data_atualizacao_global)


def _decoded(data: bytes | msgspec.Raw, shape: type[Any]) -> list[Any]:
    """Nothing for what does not fit: the parser reports that."""
    try:
        return [msgspec.json.decode(data, type=shape)]
    except (msgspec.DecodeError, UnicodeDecodeError):
        return []


def _wanted(collection: Collection, everything: bool) -> dict[str, str | None]:
    """Each contract to ask about, with its update time. Beyond single towns, only a change past the legal margin."""
    request = collection.request
    stored = f"""SELECT numero_controle_pncp, ente_codigo, valor_inicial, valor_global, atualizado_em
        FROM atlas_contratos WHERE (data_publicacao BETWEEN $1 AND $2 OR data_assinatura BETWEEN $1 AND $2)
            AND ({everything} OR valor_global <> valor_inicial)"""
    known = {key: _Contract(*row) for key, *row in collection.lake.known("atlas_contratos", stored, request.period)}

    def needed(c: _Contract) -> bool:
        change = abs(c.value / c.initial - 1) if c.initial and c.value else Decimal(0)
        if c.ente in request.municipios:
            return everything or change != 0
        return request.includes(c.ente or "") and (everything or change > _LEGAL_MARGIN)

    for key, contract in _just_read(collection):
        if needed(contract) or key in known:
            known[key] = contract
    return {key: c.updated for key, c in sorted(known.items()) if needed(c) and _CONTRACT_ID.fullmatch(key)}


def _is_array(reply: Reply) -> None:
    if not isinstance(reply.json, list):
        raise Transient("the reply is not an array of amendments")


def _read(contracts: dict[str, str | None], step: Step) -> None:
    step.count = 0
    for contract, updated in contracts.items():
        [(buyer, number, year)] = _CONTRACT_ID.findall(contract)
        url = f"https://pncp.gov.br/api/pncp/v1/orgaos/{buyer}/contratos/{year}/{int(number)}/termos"
        context = {"contrato": contract, "atualizado": updated}
        if not step.collection.has(url, None, context):
            status = step.get(url, context=context, allow=(204, 404), check=_is_array).status
            step.covers += [Cover(AMENDMENT.name, None, contract)] if status != 404 else []
            step.count += 1


def collect(collection: Collection) -> None:
    """Contracts, then their amendments in steps of their own, whose failure leaves the contracts complete."""
    choice = collection.lake.settings.text("pncp_termos") or _CHOICES[0]
    if choice not in _CHOICES:
        raise UsageError(f"ATLAS_PNCP_TERMOS is {choice!r}: use one of {', '.join(_CHOICES)}")
    collector.collect_contracts(collection)
    by_buyer: dict[str, dict[str, str | None]] = {}
    for contract, updated in ({} if choice == "nenhum" else _wanted(collection, choice == "todos")).items():
        by_buyer.setdefault(contract[:14], {})[contract] = updated
    for buyer, contracts in by_buyer.items():
        collection.step(f"termos {buyer}", partial(_read, contracts), resumable=False)
