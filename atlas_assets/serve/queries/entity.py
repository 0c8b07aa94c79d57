"""One company or body: who it is, and one timeline of the records that name it."""

from collections.abc import Mapping
from dataclasses import asdict

from atlas_assets.publish.graph import Entity, graph_of
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.queries.overview import comparisons_where

# Each selects the date, text, value, counterpart's name, ente, last day and evidence uid.
EVENTS: Mapping[str, str] = {
    "contrato": """SELECT coalesce(data_assinatura, data_publicacao), objeto, valor_global, orgao_nome, ente_codigo,
        data_vigencia_fim, evidence_uid FROM atlas_contratos WHERE fornecedor_raiz IN (FROM raizes)""",
    "compra": """SELECT coalesce(data_assinatura, data_publicacao), objeto, valor_global, fornecedor_nome, ente_codigo,
        data_vigencia_fim, evidence_uid FROM atlas_contratos WHERE left(orgao_cnpj, 8) IN (FROM raizes)""",
    # Apart from PNCP's, which may hold the same contracts.
    "contrato_tce": """SELECT data_assinatura, objeto, valor_global, orgao_nome, ente_codigo, data_vigencia_fim,
        evidence_uid FROM atlas_contratos_rs WHERE fornecedor_raiz IN (FROM raizes)""",
    "pagamento": """SELECT data, coalesce(elemento, 'Empenho ' || empenho), valor, orgao_nome, ente_codigo, NULL,
        evidence_uid FROM atlas_despesas WHERE fornecedor_raiz IN (FROM raizes) AND evento = 'pagamento'""",
    "sancao": """SELECT data_inicio, concat_ws(' · ', upper(cadastro), categoria,
            'fora do cadastro desde ' || strftime(ausente_desde, '%d/%m/%Y')),
        valor_multa, orgao_sancionador, NULL, data_fim, evidence_uid FROM atlas_sancoes
        WHERE cnpj_raiz IN (FROM raizes)""",
    "transferencia": """SELECT data_assinatura, objeto, valor_repasse, concedente, ente_codigo, data_vigencia_fim,
        evidence_uid FROM atlas_transferencias WHERE left(recebedor_cnpj, 8) IN (FROM raizes)""",
    "noticia": """SELECT data, titulo, NULL, agencia, NULL, NULL, evidence_uid FROM atlas_noticias
        WHERE evidence_uid IN (SELECT evidence_uid FROM atlas_mentions WHERE entity_id = $id)""",
}
_ROOTS = """SELECT id[6:] FROM (SELECT $id AS id UNION SELECT id FROM atlas_entity_redirects WHERE entity_id = $id)
    WHERE id LIKE 'cnpj:%'"""
_TIMELINE = f"""WITH raizes AS ({_ROOTS}), eventos (tipo, data, texto, valor, parte, ente, fim, evidence_uid) AS (
    {" UNION ALL ".join(f"SELECT '{kind}', * FROM ({sql})" for kind, sql in EVENTS.items())})"""


def resolve(edition: Edition, identifier: str) -> Entity:
    return graph_of(edition.reader).entity(identifier)


def timeline(edition: Edition, entity: Entity, kind: str | None = None, limit: int = 30, offset: int = 0) -> list[Row]:
    """Newest first."""
    return edition.rows(
        f"""{_TIMELINE} FROM eventos WHERE $tipo::VARCHAR IS NULL OR tipo = $tipo
        ORDER BY data DESC, tipo, evidence_uid LIMIT {limit} OFFSET {offset}""",
        {"id": entity.entity_id, "tipo": kind},
    )


def profile(edition: Edition, entity: Entity) -> Row:
    given = {"id": entity.entity_id}
    totals = edition.rows(f"{_TIMELINE} SELECT tipo, count(*) n, sum(valor) AS valor FROM eventos GROUP BY tipo", given)
    names = edition.rows("SELECT DISTINCT nome, documento FROM atlas_entity_aliases WHERE entity_id = $id", given)
    roots = [root for row in edition.rows(_ROOTS, given) for root in row.values()]
    return {
        **edition.stamp,
        **asdict(entity),
        "nomes": sorted({row["nome"] for row in names}),
        "cnpjs": sorted({row["documento"] for row in names if row["documento"]}),
        "totais": {row.pop("tipo"): row for row in totals},
        "comparacoes": comparisons_where(edition, "fornecedor_raiz IN ?::VARCHAR[]", [roots], 50),
    }
