"""One company or body: who it is, and one timeline of the records that name it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Literal, NamedTuple

from atlas_assets.errors import NotFound
from atlas_assets.publish.graph import Entity
from atlas_assets.serve.index.contents import BUYER_ROOT_SQL, RECIPIENT_ROOT_SQL, SPENDING_SQL
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.index.slices import Slice
from atlas_assets.serve.queries.overview import comparisons_of

EventKind = Literal[
    "contrato", "contrato_receita", "compra", "venda", "contrato_tce", "pagamento", "sancao", "transferencia", "noticia"
]


class _Events(NamedTuple):
    """`columns` are the date, text, value, counterpart's name, ente and last day. `root` is the party's CNPJ root."""

    table: str
    root: str
    columns: str
    where: str = "true"


_CONTRACT = "coalesce(data_assinatura, data_publicacao), objeto, valor_global, {}, ente_codigo, data_vigencia_fim"
_BUYER, _SUPPLIER = _CONTRACT.format("orgao_nome"), _CONTRACT.format("fornecedor_nome")
# A revenue contract, in which the government is paid, is never added to what it spends.
_BY_CNPJ: Mapping[EventKind, _Events] = {
    "contrato": _Events("atlas_contratos", "fornecedor_raiz", _BUYER, SPENDING_SQL),
    "contrato_receita": _Events("atlas_contratos", "fornecedor_raiz", _BUYER, "receita"),
    "compra": _Events("atlas_contratos", BUYER_ROOT_SQL, _SUPPLIER, SPENDING_SQL),
    "venda": _Events("atlas_contratos", BUYER_ROOT_SQL, _SUPPLIER, "receita"),
    # Apart from PNCP's, which may hold the same contracts.
    "contrato_tce": _Events(
        "atlas_contratos_rs", "fornecedor_raiz",
        "data_assinatura, objeto, valor_global, orgao_nome, ente_codigo, data_vigencia_fim",
    ),
    "pagamento": _Events(
        "atlas_despesas", "fornecedor_raiz",
        "data, coalesce(elemento, 'Empenho ' || empenho), valor, orgao_nome, ente_codigo, NULL", "evento = 'pagamento'",
    ),
    "sancao": _Events(
        "atlas_sancoes", "cnpj_raiz",
        """data_inicio, concat_ws(' · ', upper(cadastro), categoria,
            'fora do cadastro desde ' || strftime(ausente_desde, '%d/%m/%Y')),
        valor_multa, orgao_sancionador, NULL, data_fim""",
    ),
    "transferencia": _Events(
        "atlas_transferencias", RECIPIENT_ROOT_SQL,
        "data_assinatura, objeto, valor_repasse, concedente, ente_codigo, data_vigencia_fim",
    ),
}  # fmt: skip
_NEWS = """SELECT 'noticia', data, titulo, NULL::DECIMAL, agencia, NULL, NULL, evidence_uid FROM atlas_noticias
    WHERE evidence_uid IN (SELECT evidence_uid FROM atlas_mentions WHERE entity_id = ?)"""


def resolve(edition: Edition, identifier: str) -> Entity:
    try:
        return edition.graph.entity(identifier)
    except NotFound:
        raise NotFound(
            "Esta entidade não está nos dados coletados. Isso não prova que não haja registros dela."
        ) from None


def supplier_name(edition: Edition, root: str | None) -> str | None:
    found = root and edition.company(root)
    return found["nome"] if found else None


def _roots(edition: Edition, entity: Entity) -> list[str]:
    ids = [entity.entity_id, *(edition.summary("absorvidos", entity.entity_id) or ())]
    return [one.removeprefix("cnpj:") for one in ids if one.startswith("cnpj:")]


def _over_events(edition: Edition, entity: Entity, kind: str | None, sql: str) -> list[Row]:
    """Runs `sql` over the table `eventos`, which is made of the kinds that the entity may have."""
    roots, parts, parameters, slices = _roots(edition, entity), [], list[object](), []
    for name, events in _BY_CNPJ.items():
        if kind in (None, name) and edition.may_have(wanted := Slice(events.table, events.root, roots)):
            parts.append(f"""SELECT '{name}', {events.columns}, evidence_uid FROM {events.table}
                WHERE {events.root} IN ?::VARCHAR[] AND {events.where}""")
            parameters.append(roots)
            slices.append(wanted)
    if kind in (None, "noticia") and edition.reader.publications("atlas_noticias"):
        parts.append(_NEWS)
        parameters.append(entity.entity_id)
    events_sql = f"eventos (tipo, data, texto, valor, parte, ente, fim, evidence_uid) AS ({' UNION ALL '.join(parts)})"
    return edition.rows(f"WITH {events_sql} {sql}", parameters, *slices) if parts else []


def timeline(edition: Edition, entity: Entity, kind: str | None = None, limit: int = 30, offset: int = 0) -> list[Row]:
    """Newest first."""
    sql = f"FROM eventos ORDER BY data DESC, tipo, evidence_uid LIMIT {limit} OFFSET {offset}"
    return _over_events(edition, entity, kind, sql)


def _aliases(edition: Edition, ids: Sequence[str]) -> list[Row]:
    sql = "SELECT DISTINCT entity_id, nome, documento FROM atlas_entity_aliases WHERE entity_id IN ?"
    return edition.rows(sql, [ids], Slice("atlas_entity_aliases", "entity_id", ids))


def names(edition: Edition, ids: Sequence[str]) -> list[list[str]]:
    """Each entity's names in the sources."""
    found: dict[str, set[str]] = {one: set() for one in ids}
    for row in _aliases(edition, ids):
        found[row["entity_id"]].add(row["nome"])
    return [sorted(found[one]) for one in ids]


def comparisons(edition: Edition, entity: Entity) -> list[Row]:
    return comparisons_of(edition, "fornecedor_raiz", _roots(edition, entity), limit=50)


def profile(edition: Edition, entity: Entity) -> Row:
    sql = "SELECT tipo, count(*) AS n, sum(valor) AS valor FROM eventos GROUP BY tipo ORDER BY tipo"
    aliases = _aliases(edition, [entity.entity_id])
    return {
        **edition.stamp,
        **asdict(entity),
        "nomes": sorted({row["nome"] for row in aliases}),
        "cnpjs": sorted({row["documento"] for row in aliases if row["documento"]}),
        "totais": {row.pop("tipo"): row for row in _over_events(edition, entity, None, sql)},
        "comparacoes": comparisons(edition, entity),
    }
