"""gov.br news: SIORG, the dataset, and three sites that are read in three ways."""

import io
from datetime import date, timedelta
from html import escape
from typing import Any

from atlas_assets.demo.server import NOT_FOUND, Answer, Call, Player, json_answer
from atlas_assets.demo.world import COMPANIES, TOWNS, YEAR, World

BODIES = (
    (9900001, "Ministério Fictício das Cidades", "MFC", None),
    (9900002, "Agência Fictícia de Saneamento", "AFS", 9900001),
    (9900003, "Instituto Fictício de Alimentação Escolar", "IFAE", 9900001),
)
API_SITE, LISTING_SITE, FEED_SITE = (f"https://www.gov.br/{key}/pt-br/noticias" for key in ("mfc", "afs", "ifae"))
LISTING_PAGE = 2
_STORIES = (
    "O Ministério Fictício das Cidades (MFC) liberou recursos do Programa Calçada Fictícia para {town}. A obra, "
    "prevista na Lei nº 99.001/2024, cabe à {company}, informou o MFC.",
    "A Agência Fictícia de Saneamento (AFS) vistoriou a rede de água de {town} com o MFC, como manda a Lei nº 99.001, "
    "de 5 de março de 2024.",
    "O Instituto Fictício de Alimentação Escolar (IFAE) apresentou em {town} o Programa Merenda Fictícia, durante o "
    "Encontro Fictício de Gestores 2025, disse a diretora Maria Fictícia Exemplo.",
)


def articles(world: World) -> list[dict[str, Any]]:
    """Newest first, with the dataset's fields."""
    made = []
    for number in range(12):
        (_, _, acronym, _), town = BODIES[number % 3], TOWNS[number // 6]
        made.append(
            {
                "unique_id": f"noticia-ficticia-{number}",
                "agency": acronym.lower(),
                "published_at": f"{date(YEAR, 5, 27) - timedelta(2 * number)}T10:00:00-03:00",
                "title": f"Notícia fictícia {number}: ação em {town.name}",
                "url": f"https://www.gov.br/{acronym.lower()}/pt-br/noticias/ficticia-{number}",
                "content": _STORIES[number % 3].format(town=f"{town.name} ({town.uf})", company=COMPANIES[7].name),
            }
        )
    return made


def parquet(rows: list[dict[str, Any]]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(rows), sink := io.BytesIO())
    return sink.getvalue()


def _siorg() -> Answer:
    uri = "http://estruturaorganizacional.dados.gov.br/id"
    units = [
        {
            "codigoUnidade": f"{uri}/unidade-organizacional/{code}",
            "codigoUnidadePai": parent and f"{uri}/unidade-organizacional/{parent}",
            "codigoOrgaoEntidade": f"{uri}/unidade-organizacional/{code}",
            "codigoTipoUnidade": f"{uri}/tipo-unidade/{'entidade' if parent else 'orgao'}",
            "nome": name,
            "sigla": acronym,
        }
        for code, name, acronym, parent in BODIES
    ]
    return json_answer({"servico": {"codigoErro": 0}, "unidades": units})


def html(content: str) -> Answer:
    return Answer(f'<html><body><div id="content">{content}</div></body></html>'.encode(), content_type="text/html")


def _local_time(article: dict[str, Any]) -> str:
    return f"{date.fromisoformat(article['published_at'][:10]):%d/%m/%Y} 10h00"


def _site(mine: list[dict[str, Any]], call: Call) -> Answer:
    address = f"https://www.gov.br{call.path}"
    if call.path == "/mfc/++api++/pt-br/noticias/@search":
        start = int(call.params["b_start"])
        items = [
            {"@id": a["url"], "title": a["title"], "effective": a["published_at"], "blocks_layout": {"items": ["b"]}}
            | {"blocks": {"b": {"@type": "slate", "plaintext": a["content"]}}}
            for a in mine[start : start + int(call.params["b_size"])]
        ]
        return json_answer({"items": items, "items_total": len(mine)})
    if address == LISTING_SITE:
        start = int(call.params.get("b_start:int", 0))
        tile = '<article class="tileItem"><h2><a href="{}">{}</a></h2><span class="documentByLine">{}</span></article>'
        shown = mine[start : start + LISTING_PAGE]
        return html("".join(tile.format(a["url"], escape(a["title"]), _local_time(a)) for a in shown))
    if address == f"{FEED_SITE}/RSS":
        item = "<item><title>{title}</title><link>{url}</link><dc:date>{published_at}</dc:date>"
        feed = "".join(f"{item.format(**a)}<dc:type>collective.nitf.content</dc:type></item>" for a in mine)
        spaces = 'xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"'
        root = f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" {spaces}>'
        return Answer(f'<?xml version="1.0"?>{root}<channel/>{feed}</rdf:RDF>'.encode(), content_type="text/xml")
    if found := next((a for a in mine if a["url"] == address), None):
        return html(
            f'<h1 class="documentFirstHeading">{escape(found["title"])}</h1><div class="documentByLine">'
            f'<span class="documentPublished">{_local_time(found)}</span></div><p>{escape(found["content"])}</p>'
        )
    return NOT_FOUND


def answer(world: World, call: Call) -> Answer:
    published = world.part(articles)
    if call.path == "/doc/orgao-entidade/completa.json":
        return _siorg()
    if call.path.endswith("/govbrnews/tree/main/data"):
        return json_answer([{"type": "file", "oid": f"{len(published):040}", "path": "data/train-0.parquet"}])
    if call.path.endswith("/govbrnews/resolve/main/data/train-0.parquet"):
        return Answer(parquet(published), content_type="application/octet-stream")
    return _site([a for a in published if call.path.startswith(f"/{a['agency']}/")], call)


PLAYER = Player("noticias", answer)
