"""Articles as the sites serve them: Plone's API, a classic listing, an article's page, or a feed."""

import io
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from atlas_assets.errors import BadFile
from atlas_assets.files.text import decode

if TYPE_CHECKING:
    from bs4 import Tag

_LISTINGS = ("article.tileItem", "ul.noticias > li", "div.entries article.entry", "#content-core div.item")
_FRAME = "script, style, nav, h1, .documentByLine, .social-links, .keywords, #category, #viewlet-below-content"
_WHEN = re.compile(r"(\d\d/\d\d/\d{4})(?:\D{1,8}(\d\d?h\d\d))?")
_NEWS_TYPES = ("collective.nitf.content", "News Item", "Notícia")


def _soup(markup: str) -> "Tag":
    from bs4 import BeautifulSoup

    return BeautifulSoup(f"<html>{markup}</html>", "lxml")


def _lines(node: "Tag") -> str:
    """A line for each block, so that a heading never runs into the next sentence."""
    for block in node.select("p, div, li, br, tr, td, h2, h3, h4, h5, figcaption"):
        block.insert_after("\0")
    return "\n".join(filter(None, (" ".join(line.split()) for line in node.get_text().split("\0"))))


def _when(node: "Tag | None") -> str | None:
    found = _WHEN.search(" ".join(node.get_text(" ").split())) if node else None
    return " ".join(filter(None, found.groups())) if found else None


def from_plone(item: Any) -> dict[str, Any]:
    """`blocks` is not in reading order."""
    try:
        blocks = [item["blocks"].get(key, {}) for key in (item.get("blocks_layout") or {}).get("items", [])]
        blocks.append({"html": (item.get("text") or {}).get("data")})
        texts = [block.get("plaintext") or _lines(_soup(block.get("html") or "")) for block in blocks]
        return {
            "url": item["@id"],
            "title": item.get("title"),
            "content": "\n".join(filter(None, [item.get("description"), *texts])),
            "published_at": item.get("effective") or item.get("created"),
            "updated_datetime": item.get("modified"),
            "tags": item.get("subjects"),
        }
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"it is not a Plone news item ({error!r})") from error


def from_listing(page: bytes) -> list[dict[str, Any]]:
    """A listing has each article's summary, not its text."""
    soup, found = _soup(decode(page)), []
    for entry in next(filter(None, map(soup.select, _LISTINGS)), []):
        if link := next((a for a in entry.select("a[href]:not(.link-category)") if a.get_text().strip()), None):
            summary = entry.select_one(".description, .descricao")
            dated = entry.select_one(".documentByLine, .data") or entry
            found.append(
                {
                    "url": str(link["href"]),
                    "title": " ".join(link.get_text().split()),
                    "published_at": _when(dated),
                    "content": summary and _lines(summary),
                }
            )
    return found


def from_page(page: bytes, listed: Mapping[str, Any]) -> dict[str, Any]:
    """`listed` is what the listing or the feed said of the article."""
    soup = _soup(decode(page))
    title, address = soup.select_one("h1.documentFirstHeading"), soup.select_one("link[rel=canonical][href]")
    published = _when(soup.select_one(".documentPublished"))
    if not (content := soup.select_one("#content")) or not (listed or published):
        raise BadFile("the page holds no article and lists none: its folder may have moved")
    article = {
        "url": listed.get("url") or (address and address["href"]),
        "title": _lines(title) if title else listed.get("title"),
        "published_at": published or listed.get("published_at"),
        "updated_datetime": _when(soup.select_one(".documentModified")),
    }
    for part in content.select(_FRAME):
        part.extract()
    return article | {"content": _lines(content)}


def from_feed(feed: bytes) -> list[dict[str, Any]]:
    """Folders and images are items too, and are left out."""
    from xml.sax import SAXException

    import feedparser  # type: ignore[import-untyped]

    parsed = feedparser.parse(io.BytesIO(feed))
    if not parsed.get("version") or isinstance(parsed.get("bozo_exception"), SAXException):
        raise BadFile("it is not a whole RSS or Atom feed")
    return [
        {
            "url": entry.get("link"),
            "title": entry.get("title"),
            "published_at": (at := entry.get("published_parsed") or entry.get("updated_parsed"))
            and datetime(*at[:6]).replace(tzinfo=UTC).isoformat(),
            "content": _lines(_soup(entry.content[0].value if entry.get("content") else entry.get("summary", ""))),
        }
        for entry in parsed.entries
        if entry.get("dc_type", _NEWS_TYPES[0]) in _NEWS_TYPES
    ]
