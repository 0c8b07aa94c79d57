"""IBGE's places, and the indicators that describe them."""

from atlas_assets.domain.columns import ente, strings, text
from atlas_assets.metadata.model import MONEY, PROVENANCE, SHA256, Column, Projection, Table

PLACES = Table(
    "atlas_municipios",
    "One municipality in IBGE's list. Names repeat between states, so join by code",
    (
        ente(description="The municipality's 7-digit code"),
        text("nome", "Its name, as IBGE spells it", "municipio-nome", required=True),
        text("uf", "Its state", "UF-sigla"),
        text("regiao_imediata", "The group of neighbouring towns that it belongs to", "regiao-imediata-nome"),
        *PROVENANCE,
    ),
    key=("codigo_ibge",),
    levels=("ente",),
)

OBSERVATIONS = Table(
    "atlas_observations",
    "One indicator for one ente and year, with where it came from",
    (
        ente(),
        Column("indicador", "VARCHAR", "What is measured", True, level="indicador"),
        Column(
            "valor",
            MONEY,
            "The value; null, with the reason in `nota_metodologica`, when the source gives none",
        ),
        text("unidade", "The unit of `valor`"),
        Column("ano_base", "INTEGER", "The year that it describes", True, unit="year", level="ano"),
        text("fonte_nome", "The publisher and series", required=True),
        text("fonte_url", "The address that was read; the source's page for an imported file", required=True),
        Column("metodo_coleta", "VARCHAR", "How it was obtained", True, values=("api", "importacao", "derivado")),
        Column(
            "hash_raw",
            "VARCHAR",
            "SHA-256 of the bytes that it came from; for a sum of records, of their sorted content hashes",
            True,
            SHA256,
            digest=True,
        ),
        Column(
            "confianca",
            "VARCHAR",
            "`alta` as published, `media` when derived",
            True,
            values=("alta", "media"),
        ),
        text("nota_metodologica", "How to read it", required=True),
        *PROVENANCE,
    ),
    key=("codigo_ibge", "indicador", "ano_base"),
    levels=("ente", "indicador", "ano"),
)

PROJECTIONS = (
    Projection(
        "domain_municipios",
        PLACES,
        "ibge",
        ("municipio",),
        strings("municipio-nome UF-sigla regiao-imediata-nome"),
        """SELECT ente_codigo AS codigo_ibge, p."municipio-nome" AS nome, p."UF-sigla" AS uf,
            p."regiao-imediata-nome" AS regiao_imediata, evidence_uid, urn, content_hash FROM evidencias""",
    ),
    Projection(
        "domain_observations_ibge",
        OBSERVATIONS,
        "ibge",
        ("agregado",),
        strings("variavel categorias valor"),
        """SELECT ente_codigo AS codigo_ibge, indicador, unidade, year(dia) AS ano_base, fonte_nome, fonte_url,
            CASE p.valor WHEN '-' THEN 0 ELSE TRY_CAST(p.valor AS DECIMAL(20, 4)) END * fator AS valor,
            metodo_coleta, snapshot_sha256 AS hash_raw, 'alta' AS confianca, evidence_uid, urn, content_hash,
            nota || CASE p.valor WHEN '..' THEN ' Sem valor: não se aplica.'
                WHEN '...' THEN ' Sem valor: não disponível.'
                WHEN 'X' THEN ' Sem valor: omitido por sigilo.' ELSE '' END AS nota_metodologica
        FROM evidencias JOIN (VALUES
            ('9324', 'populacao_estimada', 'pessoas', 1, 'IBGE, Estimativas de População (tabela 6579)',
                'Estimativa para 1º de julho. Não é comparável ao Censo.'),
            ('93', 'populacao_censo', 'pessoas', 1, 'IBGE, Censo Demográfico (tabela 4714)',
                'População residente recenseada. Não é comparável às estimativas.'),
            ('37', 'pib', 'BRL', 1000, 'IBGE, Produto Interno Bruto dos Municípios (tabela 5938)',
                'Preços correntes. Publicado em mil reais e multiplicado por 1.000.')
        ) series (variavel, indicador, unidade, fator, fonte_nome, nota) ON series.variavel = p.variavel
        WHERE ente_codigo IS NOT NULL AND p.categorias IS NULL""",
    ),
)
