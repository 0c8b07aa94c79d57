"""Sanctions, from every register."""

from atlas_assets.domain.columns import day, money, root_sql, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table
from atlas_assets.sources.sanctions import CODE, DOCUMENT, FINE, SCOPE

SANCTIONS = Table(
    "atlas_sancoes",
    "One sanction in a register. One that has left the register stays, with `ausente_desde`",
    (
        text("cadastro", "The register", "CADASTRO", required=True),
        Column("codigo_sancao", "VARCHAR", "The register's identifier", True, origin=CODE, level="sancao"),
        text("tipo_pessoa", "J company, F person, null when the register does not say", "TIPO DE PESSOA"),
        text("documento", "A CNPJ, or a masked CPF", DOCUMENT),
        text("cnpj_raiz", "The CNPJ's root, which head office and branches share", DOCUMENT),
        Column("nome", "VARCHAR", "Who is sanctioned", origin="NOME DO SANCIONADO", sensitive=True),
        text("razao_social", "The company's name at the Receita Federal", "RAZÃO SOCIAL - CADASTRO RECEITA"),
        text("nome_fantasia", "Its trade name", "NOME FANTASIA - CADASTRO RECEITA"),
        text("categoria", "The register's name for the kind of sanction", "CATEGORIA DA SANÇÃO"),
        text("fundamentacao", "The legal bases, joined by `;;`", "FUNDAMENTAÇÃO LEGAL"),
        text("abrangencia", "The reach that the register declares, often blank or too wide", SCOPE),
        day("data_inicio", "First day in force", "DATA INÍCIO SANÇÃO"),
        day("data_fim", "Last day in force; null when none is given", "DATA FINAL SANÇÃO"),
        day("data_publicacao", "Publication of the decision", "DATA PUBLICAÇÃO"),
        money("valor_multa", "The fine; null when there is none", FINE),
        text("processo", "The case number", "NÚMERO DO PROCESSO"),
        text("orgao_sancionador", "Who imposed it, as free text", "ÓRGÃO SANCIONADOR"),
        text("orgao_uf", "That body's state", "UF ÓRGÃO SANCIONADOR"),
        text("orgao_esfera", "FEDERAL, ESTADUAL or MUNICIPAL", "ESFERA ÓRGÃO SANCIONADOR"),
        day("listada_em", "The date of the first file that had this version"),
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
