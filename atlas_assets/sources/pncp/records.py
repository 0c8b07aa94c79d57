"""PNCP's pages as records."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar, get_args

import msgspec

from atlas_assets.brazil import cnpj, cpf, ibge
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.model import Kind, Parsed, Record, Total
from atlas_assets.sources.parsing import each_item, hide_person
from atlas_assets.sources.pncp import shapes
from atlas_assets.sources.pncp.shapes import (
    Body,
    Published,
    Unit,
    UsualBody,
    UsualContract,
    UsualPublished,
    UsualPurchase,
    UsualUnit,
)
from atlas_assets.sources.usual import Pages, as_dict

_SPHERES: dict[tuple[str, ...], frozenset[Any]] = {("orgaoEntidade", "esferaId"): frozenset(get_args(shapes.Sphere))}
CONTRACT = Kind(
    "contrato",
    "A contract, or the commitment note that stands for one",
    frozenset(UsualContract.__struct_encode_fields__),
    codes={**_SPHERES, ("tipoPessoa",): frozenset(get_args(shapes.PersonType))},
    by_seat=True,
)
PURCHASE = Kind(
    "contratacao",
    "A tender or a direct purchase",
    frozenset(UsualPurchase.__struct_encode_fields__),
    codes={
        **_SPHERES,
        ("situacaoCompraId",): frozenset(get_args(shapes.Situation)),
        ("modalidadeId",): frozenset(get_args(shapes.Modality)),
    },
    by_seat=True,
)

_CONTRACTS, _PURCHASES = (Pages(shape, ("data", "totalRegistros")) for shape in (UsualContract, UsualPurchase))
_KEY = re.compile(cnpj.PATTERN + r"-([12])-\d+/\d{4}")
_PLAIN = Decimal(shapes.MAX_AMOUNT) / 2
P = TypeVar("P", bound=Published)


def _read(item: dict[str, Any], shape: type[P]) -> P:
    try:
        return msgspec.convert(item, shape)
    except msgspec.ValidationError:  # numbers may come as text
        read = msgspec.convert(item, shape, strict=False)
    for field in msgspec.structs.fields(shape):
        if getattr(read, field.name) is None:  # the text "null" counts as none, and no table could hold it
            item.pop(field.encode_name, None)
    return read


def ente_of(body: Body | UsualBody, unit: Unit | UsualUnit) -> str | None:
    """Whose spending it is. `codigoIbge` only says where the buying unit sits."""
    return _ente(body.esfera_id, str(unit.codigo_ibge or ""), unit.uf_sigla)


@lru_cache(maxsize=1 << 14)
def _ente(sphere: str | None, place: str, uf: str | None) -> str | None:
    if sphere == "M":
        return place if ibge.is_municipality(place) and place not in ibge.NOT_GOVERNMENTS else None
    if sphere == "E":
        return place[:2] if place[:2] in ibge.STATES else ibge.STATE_CODES.get(uf or "")
    return {"F": ibge.UNION, "D": "53"}.get(sphere or "")


def _check_key(item: Any, wanted: str) -> None:
    key = item.get("numeroControlePNCP") if type(item) is dict else getattr(item, "key", None)
    if not (match := _KEY.fullmatch(key) if type(key) is str else None):
        raise ValueError("no valid numeroControlePNCP")
    if match[1] != wanted:
        other = "a contrato: import it as pncp" if match[1] == "2" else "a contratação: import it as pncp-contratacoes"
        raise ValueError(f"{key} is {other}")


def _are_plain(*amounts: Any) -> bool:
    """Whether each is null, or a number that `shapes.Amount` is sure to take."""
    for amount in amounts:
        if amount is not None and not (type(amount) in (Decimal, int) and -_PLAIN < amount < _PLAIN):
            return False
    return True


def _record(
    kind: Kind,
    read: Published | UsualPublished,
    item: Any,
    locator: str,
    scope: str | None = None,
    person: str | None = None,
) -> Record:
    try:
        day = msgspec.convert(read.data_publicacao_pncp, datetime, strict=False).date().isoformat()
    except msgspec.ValidationError:
        raise ValueError(f"dataPublicacaoPncp is {read.data_publicacao_pncp!r:.40}, which is no ISO time") from None
    if not "2000" < day < "2100":  # PNCP stamps it, and partitions and calendars are built up to it
        raise ValueError(f"dataPublicacaoPncp is {day}, which cannot be")
    updated = read.data_atualizacao_global or read.data_atualizacao
    ente = ente_of(read.orgao_entidade, read.unidade_orgao)
    scope = scope or contract_scope(read.orgao_entidade.cnpj, ente)
    return Record(kind, read.key, item, locator, day, updated, ente, scope, person)


def contract_scope(buyer: str, ente: str | None) -> str:
    """A consortium has units in several towns, and one town's file says nothing of the others'."""
    return f"{buyer}:{ente}" if ente and len(ente) == 7 else buyer


def purchase_scope(buyer: str, modality: int, place: str | int | None) -> str:
    """One buyer's file says nothing of its neighbours, nor one town's listing of that buyer's units elsewhere."""
    return f"{buyer}:{modality}:{place}"


def _contract(item: Any, locator: str) -> Record:
    _check_key(item, "2")
    if (
        type(item) is UsualContract
        and _are_plain(item.valor_global, item.valor_inicial, item.valor_acumulado)
        and not item.ni_fornecedor_sub_contratado
        and not cpf.of_document(item.ni_fornecedor or "", item.tipo_pessoa == "PF")
    ):
        return _record(CONTRACT, item, item, locator)
    read = _read(item := as_dict(item), shapes.Contract)
    person = hide_person(item, "niFornecedor", item.get("tipoPessoa") == "PF")
    hide_person(item, "niFornecedorSubContratado", item.get("tipoPessoaSubContratada") == "PF")
    return _record(CONTRACT, read, item, locator, person=person)


def _purchase(item: Any, locator: str) -> Record:
    _check_key(item, "1")
    read: UsualPurchase | shapes.Purchase = item
    if not (type(item) is UsualPurchase and _are_plain(item.valor_total_estimado, item.valor_total_homologado)):
        read = _read(item := as_dict(item), shapes.Purchase)
    scope = purchase_scope(read.orgao_entidade.cnpj, read.modalidade_id, read.unidade_orgao.codigo_ibge)
    return _record(PURCHASE, read, item, locator, scope)


def _is_envelope(page: Any) -> bool:
    return isinstance(page, dict) and isinstance(page.get("data"), dict | list)


def _parse(pages: Pages, page: Any, make: Callable[[Any, str], Record], path: str = "") -> Iterator[Parsed]:
    while _is_envelope(page):  # a saved exchange nests it
        if type(page.get("totalRegistros")) is int:
            yield Total(page["totalRegistros"])
        page, path = page["data"], f"{path}/data"
    if isinstance(page, dict) and "numeroControlePNCP" in page:
        page = [page]
    if not isinstance(page, list):
        raise BadFile("it is not a PNCP page: it has no `data` array of records")
    # Pages may be saved together.
    if not path and page and all(_is_envelope(item) or type(item) is list for item in pages.items(page)):
        for place, item in enumerate(pages.items(page)):
            yield from _parse(pages, item, make, f"/{place}")
    else:
        yield from each_item(pages.items(page), make, path)


def parse_contracts(document: Document) -> Iterator[Parsed]:
    return _parse(_CONTRACTS, _CONTRACTS.read(document), _contract)


def parse_purchases(document: Document) -> Iterator[Parsed]:
    return _parse(_PURCHASES, _PURCHASES.read(document), _purchase)
