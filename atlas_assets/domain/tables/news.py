"""gov.br articles, and the registers of who publishes and appears in them."""

from atlas_assets.domain.columns import day, strings, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

NEWS = Table(
    "atlas_noticias",
    "One article. One that came both from the dataset and from its site has two rows, and counts once in the graph",
    (
        text("agencia", "The key of the site that published it", "agency"),
        day("data", "The day of publication, in Brasília", "published_at"),
        text("titulo", "Its title", "title"),
        text("url", "Its address when it was read", "url"),
        text("texto", "Its title and body, without images, link targets or emphasis marks", "content", required=True),
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("registro",),
)
BODIES = Table(
    "atlas_orgaos",
    "One federal body in SIORG",
    (
        Column("codigo_siorg", "VARCHAR", "Its code", True, origin="codigoUnidade", level="orgao"),
        text("nome", "Its name", "nome", required=True),
        text("sigla", "Its acronym", "sigla"),
        text("codigo_pai", "The body that it answers to", "codigoUnidadePai"),
        *PROVENANCE,
    ),
    key=("codigo_siorg",),
    levels=("orgao",),
)
AGENCIES = Table(
    "atlas_agencias",
    "One gov.br news site, in DestaquesGovBr's own tree of them",
    (
        Column("agencia", "VARCHAR", "Its key", True, origin="key", level="agencia"),
        text("nome", "Its name", "name"),
        text("pai", "The key of the site above it", "parent"),
        text("url", "Its news folder", "news_url"),
        Column("ativa", "BOOLEAN", "Whether that folder is read", origin="active"),
        *PROVENANCE,
    ),
    key=("agencia",),
    levels=("agencia",),
)
PROGRAMMES = Table(
    "atlas_programas",
    "One public programme in a list that the operator imported",
    (
        Column("nome", "VARCHAR", "Its name", True, origin="name", level="programa"),
        Column("outros_nomes", "VARCHAR[]", "Its other names", origin="aliases"),
        *PROVENANCE,
    ),
    key=("nome",),
    levels=("programa",),
)

# In order: images, links (their text stays), bare addresses, and asterisks that are not part of a masked CPF.
_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*\)"
_PLAIN = "replace(concat_ws(chr(10), p.title, p.content), chr(160), ' ')"
for _markup, _kept in (
    (rf"!\[[^\]\n]*\]{_TARGET}", ""),
    (rf"\[([^\]]*)\]{_TARGET}", r"\1"),
    (r"https?://\S+", ""),
    (r"(\*\*\*\.\d{3}\.\d{3}-\*\*)|\*\*?", r"\1"),
):
    _PLAIN = f"regexp_replace({_PLAIN}, '{_markup}', '{_kept}', 'g')"


def _projection(table: Table, kind: str, fields: str, columns: str) -> Projection:
    sql = f"SELECT {columns}, evidence_uid, urn, content_hash FROM evidencias"
    return Projection(table.name.replace("atlas_", "domain_"), table, "noticias", (kind,), strings(fields), sql)


PROJECTIONS = (
    _projection(
        NEWS,
        "artigo",
        "agency title url content",
        f"p.agency AS agencia, dia AS data, p.title AS titulo, p.url, nfc_normalize({_PLAIN}) AS texto",
    ),
    _projection(
        BODIES,
        "orgao",
        "siorg_code name acronym parent_siorg_code",
        "p.siorg_code AS codigo_siorg, p.name AS nome, p.acronym AS sigla, p.parent_siorg_code AS codigo_pai",
    ),
    _projection(
        AGENCIES,
        "agencia",
        "key name parent news_url active",
        "p.key AS agencia, p.name AS nome, p.parent AS pai, p.news_url AS url, "
        "p.active IN ('yes', 'true', 'sim', 'verdadeiro', '1') AS ativa",
    ),
    _projection(PROGRAMMES, "programa", "name aliases", "p.name AS nome, string_split(p.aliases, '|') AS outros_nomes"),
)
