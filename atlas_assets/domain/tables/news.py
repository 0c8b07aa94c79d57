"""gov.br articles, and the registers of who publishes and appears in them."""

from atlas_assets.domain.columns import day, strings, text
from atlas_assets.metadata.model import PROVENANCE, Column, Projection, Table

NEWS = Table(
    "atlas_noticias",
    "Uma notícia. A que veio do acervo e também do site tem duas linhas, e conta uma vez no grafo",
    (
        text("agencia", "Chave do site que a publicou", "agency"),
        day("data", "Dia da publicação, em Brasília", "published_at"),
        text("titulo", "Título", "title"),
        text("url", "Endereço quando foi lida", "url"),
        text("texto", "Título e corpo, sem imagens, endereços de links nem marcas de ênfase", "content", required=True),
        *PROVENANCE,
    ),
    key=("urn",),
    levels=("registro",),
)
BODIES = Table(
    "atlas_orgaos",
    "Um órgão federal no SIORG",
    (
        Column("codigo_siorg", "VARCHAR", "Código", True, origin="codigoUnidade", level="orgao"),
        text("nome", "Nome", "nome", required=True),
        text("sigla", "Sigla", "sigla"),
        text("codigo_pai", "Órgão a que se subordina", "codigoUnidadePai"),
        *PROVENANCE,
    ),
    key=("codigo_siorg",),
    levels=("orgao",),
)
AGENCIES = Table(
    "atlas_agencias",
    "Um site de notícias do gov.br, na árvore própria do DestaquesGovBr",
    (
        Column("agencia", "VARCHAR", "Chave", True, origin="key", level="agencia"),
        text("nome", "Nome", "name"),
        text("pai", "Chave do site acima dele", "parent"),
        text("url", "Pasta de notícias", "news_url"),
        Column("ativa", "BOOLEAN", "Se essa pasta é lida", origin="active"),
        *PROVENANCE,
    ),
    key=("agencia",),
    levels=("agencia",),
)
PROGRAMMES = Table(
    "atlas_programas",
    "Um programa público de uma lista que o operador importou",
    (
        Column("nome", "VARCHAR", "Nome", True, origin="name", level="programa"),
        Column("outros_nomes", "VARCHAR[]", "Outros nomes", origin="aliases"),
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
