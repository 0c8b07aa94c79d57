"""IBGE's places, and the indicators that describe them."""

from atlas_assets.domain.columns import ente, strings, text
from atlas_assets.metadata.model import MONEY, PROVENANCE, SHA256, Column, Projection, Table

PLACES = Table(
    "atlas_municipios",
    "Um município da lista do IBGE. Os nomes se repetem entre estados: cruze pelo código",
    (
        ente(description="Código de 7 dígitos do município"),
        text("nome", "Nome, na grafia do IBGE", "municipio-nome", required=True),
        text("uf", "UF", "UF-sigla"),
        text("regiao_imediata", "Grupo de municípios vizinhos a que pertence", "regiao-imediata-nome"),
        *PROVENANCE,
    ),
    key=("codigo_ibge",),
    levels=("ente",),
)

OBSERVATIONS = Table(
    "atlas_observations",
    "Um indicador de um ente em um ano, com a sua origem",
    (
        ente(),
        Column("indicador", "VARCHAR", "O que é medido", True, level="indicador"),
        Column(
            "valor",
            MONEY,
            "Valor; nulo, com o motivo em `nota_metodologica`, se a fonte não o traz",
        ),
        text("unidade", "Unidade de `valor`"),
        Column("ano_base", "INTEGER", "Ano a que se refere", True, unit="year", level="ano"),
        text("fonte_nome", "Órgão que publica e série", required=True),
        text("fonte_url", "Endereço lido; a página da fonte, se o arquivo foi importado", required=True),
        Column("metodo_coleta", "VARCHAR", "Como foi obtido", True, values=("api", "importacao", "derivado")),
        Column(
            "hash_raw",
            "VARCHAR",
            "SHA-256 dos bytes de origem; em uma soma de registros, dos seus hashes ordenados",
            True,
            SHA256,
            digest=True,
        ),
        Column(
            "confianca",
            "VARCHAR",
            "`alta` se publicado assim, `media` se derivado",
            True,
            values=("alta", "media"),
        ),
        text("nota_metodologica", "Como interpretá-lo", required=True),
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
