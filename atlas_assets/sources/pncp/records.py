"""PNCP's pages as records."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime
from typing import Annotated, Any, TypeVar

import msgspec

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.model import Kind, Parsed, Record, Total
from atlas_assets.sources.parsing import each_item, hide_person, names

_SHARED = """numeroControlePNCP processo orgaoEntidade unidadeOrgao orgaoSubRogado unidadeSubRogada
    informacaoComplementar dataPublicacaoPncp dataAtualizacao dataAtualizacaoGlobal usuarioNome
    emendaParlamentar """
_SPHERES: dict[tuple[str, ...], frozenset[Any]] = {("orgaoEntidade", "esferaId"): frozenset("FEMDN")}
CONTRACT = Kind(
    "contrato",
    "A contract, or the commitment note that stands for one",
    names(
        _SHARED
        + """numeroControlePncpCompra anoContrato sequencialContrato numeroContratoEmpenho tipoContrato
        categoriaProcesso receita tipoPessoa niFornecedor nomeRazaoSocialFornecedor codigoPaisFornecedor
        tipoPessoaSubContratada niFornecedorSubContratado nomeFornecedorSubContratado objetoContrato
        valorInicial valorGlobal valorParcela valorAcumulado numeroParcelas numeroRetificacao dataAssinatura
        dataVigenciaInicio dataVigenciaFim identificadorCipi urlCipi numeroControlePncpAta frutoAdesao
        temRemanejamento"""
    ),
    codes={**_SPHERES, ("tipoPessoa",): names("PJ PF PE")},
    by_seat=True,
)
PURCHASE = Kind(
    "contratacao",
    "A tender or a direct purchase",
    names(
        _SHARED
        + """anoCompra sequencialCompra numeroCompra objetoCompra srp modalidadeId modalidadeNome
        modoDisputaId modoDisputaNome tipoInstrumentoConvocatorioCodigo tipoInstrumentoConvocatorioNome
        amparoLegal situacaoCompraId situacaoCompraNome valorTotalEstimado valorTotalHomologado dataInclusao
        dataAberturaProposta dataEncerramentoProposta fontesOrcamentarias justificativaPresencial
        linkSistemaOrigem linkProcessoEletronico"""
    ),
    codes={
        **_SPHERES,
        ("situacaoCompraId",): frozenset(range(1, 5)),
        ("modalidadeId",): frozenset(range(1, 21)),
    },
    by_seat=True,
)

_KEY = re.compile(cnpj.PATTERN + r"-([12])-\d+/\d{4}")
Amount = Annotated[float, msgspec.Meta(gt=-1e19, lt=1e19)]


class Body(msgspec.Struct, rename="camel"):
    cnpj: str
    esfera_id: str | None = None


class Unit(msgspec.Struct, rename="camel"):
    codigo_ibge: str | int | None = None
    uf_sigla: str | None = None


class _Published(msgspec.Struct, rename="camel", kw_only=True):
    key: str = msgspec.field(name="numeroControlePNCP")
    data_publicacao_pncp: datetime
    orgao_entidade: Body
    unidade_orgao: Unit
    data_atualizacao_global: str | None = None
    data_atualizacao: str | None = None


class _Contract(_Published, kw_only=True):
    data_assinatura: date | None = None
    data_vigencia_inicio: date | None = None
    data_vigencia_fim: date | None = None
    valor_global: Amount | None = None
    valor_inicial: Amount | None = None
    valor_acumulado: Amount | None = None
    receita: bool | None = None
    ni_fornecedor: str | None = None


class _Purchase(_Published, kw_only=True):
    modalidade_id: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    valor_total_estimado: Amount | None = None
    valor_total_homologado: Amount | None = None


P = TypeVar("P", bound=_Published)


def _read(item: dict[str, Any], shape: type[P]) -> P:
    try:
        return msgspec.convert(item, shape)
    except msgspec.ValidationError:  # numbers may come as text
        read = msgspec.convert(item, shape, strict=False)
    for field in msgspec.structs.fields(shape):
        if getattr(read, field.name) is None:  # the text "null" counts as none, and no table could hold it
            item.pop(field.encode_name, None)
    return read


def ente_of(body: Body, unit: Unit) -> str | None:
    """Whose spending it is. `codigoIbge` only says where the buying unit sits."""
    place = str(unit.codigo_ibge or "")
    if body.esfera_id == "M":
        return place if ibge.is_municipality(place) and place not in ibge.NOT_GOVERNMENTS else None
    if body.esfera_id == "E":
        return place[:2] if place[:2] in ibge.STATES else ibge.STATE_CODES.get(unit.uf_sigla or "")
    return {"F": ibge.UNION, "D": "53"}.get(body.esfera_id or "")


def _checked_key(item: Any, wanted: str) -> None:
    key = item.get("numeroControlePNCP") if type(item) is dict else None
    if not (match := _KEY.fullmatch(key) if type(key) is str else None):
        raise ValueError("no valid numeroControlePNCP")
    if match[1] != wanted:
        other = "a contrato: import it as pncp" if match[1] == "2" else "a contratação: import it as pncp-contratacoes"
        raise ValueError(f"{key} is {other}")


def _record(kind: Kind, read: _Published, item: Any, locator: str, scope: str, person: str | None = None) -> Record:
    updated = read.data_atualizacao_global or read.data_atualizacao
    ente = ente_of(read.orgao_entidade, read.unidade_orgao)
    day = read.data_publicacao_pncp.date().isoformat()
    if not "2000" < day < "2100":  # PNCP stamps it, and partitions and calendars are built up to it
        raise ValueError(f"dataPublicacaoPncp is {day}, which cannot be")
    return Record(kind, read.key, item, locator, day, updated, ente, scope, person)


def purchase_scope(buyer: str, modality: int, place: str | int | None) -> str:
    """One buyer's file says nothing of its neighbours, nor one town's listing of that buyer's units elsewhere."""
    return f"{buyer}:{modality}:{place}"


def _contract(item: Any, locator: str) -> Record:
    _checked_key(item, "2")
    read = _read(item, _Contract)
    person = hide_person(item, "niFornecedor", item.get("tipoPessoa") == "PF")
    hide_person(item, "niFornecedorSubContratado", item.get("tipoPessoaSubContratada") == "PF")
    return _record(CONTRACT, read, item, locator, read.orgao_entidade.cnpj, person)


def _purchase(item: Any, locator: str) -> Record:
    _checked_key(item, "1")
    read = _read(item, _Purchase)
    scope = purchase_scope(read.orgao_entidade.cnpj, read.modalidade_id, read.unidade_orgao.codigo_ibge)
    return _record(PURCHASE, read, item, locator, scope)


def _is_envelope(page: Any) -> bool:
    return isinstance(page, dict) and isinstance(page.get("data"), dict | list)


def _parse(page: Any, make: Callable[[Any, str], Record], path: str = "") -> Iterator[Parsed]:
    while _is_envelope(page):  # a saved exchange nests it
        if type(page.get("totalRegistros")) is int:
            yield Total(page["totalRegistros"])
        page, path = page["data"], f"{path}/data"
    if isinstance(page, dict) and "numeroControlePNCP" in page:
        page = [page]
    if not isinstance(page, list):
        raise BadFile("it is not a PNCP page: it has no `data` array of records")
    if not path and page and all(_is_envelope(item) or type(item) is list for item in page):  # pages saved together
        for place, item in enumerate(page):
            yield from _parse(item, make, f"/{place}")
    else:
        yield from each_item(page, make, path)


def parse_contracts(document: Document) -> Iterator[Parsed]:
    return _parse(document.json(lines=True), _contract)


def parse_purchases(document: Document) -> Iterator[Parsed]:
    return _parse(document.json(lines=True), _purchase)
