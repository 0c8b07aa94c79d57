"""Sanctions, from every register."""

from atlas_assets.domain.columns import day, money, root_sql, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table
from atlas_assets.sources.sanctions import CODE, DOCUMENT, FINE, SCOPE

SANCTIONS = Table(
    "atlas_sancoes",
    "Uma sanção em um cadastro. A que saiu dele permanece, com `ausente_desde`",
    (
        text("cadastro", "Cadastro", "CADASTRO", required=True),
        Column("codigo_sancao", "VARCHAR", "Identificador no cadastro", True, origin=CODE, level="sancao"),
        text("tipo_pessoa", "J jurídica, F física, nulo se o cadastro não informa", "TIPO DE PESSOA"),
        text("documento", "CNPJ, ou CPF mascarado", DOCUMENT),
        text("cnpj_raiz", "Raiz do CNPJ, comum à matriz e às filiais", DOCUMENT),
        Column("nome", "VARCHAR", "Quem foi sancionado", origin="NOME DO SANCIONADO", sensitive=True),
        Column(
            "razao_social",
            "VARCHAR",
            "Razão social na Receita Federal",
            origin="RAZÃO SOCIAL - CADASTRO RECEITA",
            sensitive=True,
        ),
        Column("nome_fantasia", "VARCHAR", "Nome fantasia", origin="NOME FANTASIA - CADASTRO RECEITA", sensitive=True),
        text("categoria", "Tipo de sanção, como o cadastro o chama", "CATEGORIA DA SANÇÃO"),
        text("fundamentacao", "Fundamentos legais, separados por `;;`", "FUNDAMENTAÇÃO LEGAL"),
        text("abrangencia", "Alcance que o cadastro declara, muitas vezes vazio ou amplo demais", SCOPE),
        day("data_inicio", "Primeiro dia de vigência", "DATA INÍCIO SANÇÃO"),
        day("data_fim", "Último dia de vigência; nulo se não informado", "DATA FINAL SANÇÃO"),
        day("data_publicacao", "Publicação da decisão", "DATA PUBLICAÇÃO"),
        money("valor_multa", "Multa; nulo se não há", FINE),
        text("processo", "Número do processo", "NÚMERO DO PROCESSO"),
        text("orgao_sancionador", "Quem a aplicou, em texto livre", "ÓRGÃO SANCIONADOR"),
        text("orgao_uf", "UF desse órgão", "UF ÓRGÃO SANCIONADOR"),
        text("orgao_esfera", "FEDERAL, ESTADUAL ou MUNICIPAL", "ESFERA ÓRGÃO SANCIONADOR"),
        day("listada_em", "Data do primeiro arquivo com esta versão"),
        *PROVENANCE,
    ),
    key=("cadastro", "codigo_sancao"),
    levels=("sancao",),
    shows="absent",
)

_ORIGINS = {column.name: column.origin for column in SANCTIONS.columns if column.origin}
_SQL = {name: f'p."{origin}"' for name, origin in _ORIGINS.items()}
_SQL |= {name: f"strptime({sql}, '%d/%m/%Y')" for name, sql in _SQL.items() if name.startswith("data_")}
_SQL |= {"cnpj_raiz": root_sql(_SQL["documento"]), "valor_multa": f"nullif({_SQL['valor_multa']}, '0')"}

PROJECTIONS = tuple(
    Projection(
        f"domain_sancoes_{register}",
        SANCTIONS,
        register,
        ("sancao",),
        dict.fromkeys(_ORIGINS.values(), "VARCHAR"),
        f"""SELECT {", ".join(f"{sql} AS {name}" for name, sql in _SQL.items())}, visto_em AS listada_em,
            evidence_uid, urn, content_hash FROM evidencias""",
    )
    for register in ("ceis", "cnep")
)
