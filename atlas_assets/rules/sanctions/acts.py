"""The acts by which a buyer takes on a supplier, from each source, in one shape.

`data_assinatura` is the date that counts and `marco` its name. `ressalva` says why that date may not be the
one on which the supplier was chosen, which keeps a finding at human review.
"""

from collections.abc import Mapping
from typing import NamedTuple

from atlas_assets.rules.procurement.buyers import (
    CONTRACTS,
    RS_CONTRACTS,
    RS_PUBLISHED,
    RS_TENDERS,
    SP_EXPENSES,
    SP_PUBLISHED,
)


class Acts(NamedTuple):
    """`published` is the table that carries the coverage and the people of `table`. `scope` is its summaries'.

    `latest` is SQL, over a row of `table`, for a day that the date of its act is not after.
    """

    table: str
    published: str
    noun: str
    scope: Mapping[str, str]
    sql: str
    latest: str = "data_assinatura"


_SHARED = """comprador, ano, ente_codigo, municipio_nome, fornecedor_documento, fornecedor_raiz, urn, content_hash,
    evidence_uid"""
_SIGNED = "data_assinatura, data_vigencia_fim, valor_global, 'Assinatura' AS marco, NULL AS ressalva, NULL AS anterior"
_RS_BUYER = """fornecedor_tipo, 'RS' AS uf, NULL AS poder, regexp_replace(regexp_replace(orgao_nome,
    '^PM ', 'PREFEITURA MUNICIPAL '), '^CM ', 'CÂMARA MUNICIPAL ') AS orgao_nome"""
_AWARDED = "coalesce(data_homologacao, data_abertura)"
_AWARDS = f"""
    SELECT {_SHARED}, {_RS_BUYER}, {{'fonte': 'tce-rs', 'licitacao': licitacao_id}} AS escopo,
        {_AWARDED} AS data_assinatura, NULL AS data_vigencia_fim, NULL AS anterior,
        coalesce(valor_homologado, valor_estimado) AS valor_global,
        if(data_homologacao IS NULL, 'Abertura', 'Homologação') || ', tomada como a data da assinatura' AS marco,
        if(data_homologacao IS NULL, 'A data é a da abertura: a contratação pode ter vindo depois.', NULL) AS ressalva
    FROM {RS_TENDERS} ANTI JOIN {RS_CONTRACTS} USING (ano, licitacao_id, fornecedor_documento)
    WHERE fornecedor_documento IS NOT NULL AND (data_homologacao IS NOT NULL OR NOT competitiva)"""
# A commitment under a contract that PNCP shows in force is as old as that contract.
_COMMITMENTS = f"""
    WITH empenhos AS (
        SELECT *, sum(valor) OVER w AS valor_global FROM {SP_EXPENSES}
        WHERE evento = 'empenho' AND (empenho_ano < ano) IS NOT TRUE
        WINDOW w AS (PARTITION BY comprador, ano, orgao_nome, empenho)
        QUALIFY row_number() OVER (w ORDER BY data, urn) = 1
    ), anteriores AS (
        SELECT e.urn, min((c.data_assinatura, c.urn))[1] AS assinado,
            arg_min(struct_pack(c.urn, c.content_hash, c.evidence_uid), (c.data_assinatura, c.urn)) AS anterior
        FROM empenhos e JOIN {CONTRACTS} c USING (ano, ente_codigo, fornecedor_raiz)
        WHERE e.data BETWEEN c.data_assinatura AND c.data_vigencia_fim GROUP BY ALL
    )
    SELECT {_SHARED}, coalesce(fornecedor_tipo, 'PE') AS fornecedor_tipo, 'SP' AS uf, NULL AS poder, orgao_nome,
        {{'fonte': 'tce-sp', 'comprador': comprador, 'orgao': orgao_nome, 'empenho': empenho}} AS escopo,
        coalesce(assinado, data) AS data_assinatura, NULL AS data_vigencia_fim, valor_global, anterior,
        if(assinado IS NULL, 'Emissão do empenho, tomada como a data da assinatura',
            'Assinatura do contrato em vigor com o fornecedor') AS marco,
        'É um empenho, que pode executar um contrato assinado antes da sanção.' AS ressalva
    FROM empenhos LEFT JOIN anteriores USING (urn)"""

ACTS = (
    Acts(
        CONTRACTS,
        CONTRACTS,
        "contrato(s)",
        {},
        f"""SELECT {_SHARED}, {_SIGNED}, fornecedor_tipo, uf, poder, orgao_nome,
            {{'contrato': numero_controle_pncp}} AS escopo FROM {CONTRACTS}""",
    ),
    Acts(
        RS_CONTRACTS,
        RS_PUBLISHED,
        "contrato(s) no TCE-RS",
        {"fonte": "tce-rs", "atos": "contratos"},
        f"""SELECT {_SHARED}, {_SIGNED}, {_RS_BUYER}, {{'fonte': 'tce-rs', 'contrato': contrato_id}} AS escopo
            FROM {RS_CONTRACTS}""",
    ),
    Acts(
        RS_TENDERS,
        RS_PUBLISHED,
        "compra(s) sem contrato no TCE-RS",
        {"fonte": "tce-rs", "atos": "compras"},
        _AWARDS,
        _AWARDED,
    ),
    Acts(
        SP_EXPENSES,
        SP_PUBLISHED,
        "empenho(s) no TCE-SP",
        {"fonte": "tce-sp", "atos": "empenhos"},
        _COMMITMENTS,
        "data",
    ),
)
