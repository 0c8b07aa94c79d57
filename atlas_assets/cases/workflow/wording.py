"""What the report and the review page both say, in Portuguese."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from atlas_assets.brazil.dates import BRASILIA
from atlas_assets.cases.workflow.states import State

DISCLAIMER = (
    "As fases e os próximos passos resultam de regras automáticas, e não são parecer jurídico. "
    "Os espelhos são uma seleção dos julgados do STJ: a falta de resultado não significa falta de precedente."
)
STATUSES = {"current": "fase atual", "observed": "observada", "not_observed": "não observada"}
STATES = dict(
    zip(
        State,
        (
            "Na fila de extração", "Em extração", "Na fila de análise", "Em análise", "Aguarda a revisão das fases",
            "Aguarda a revisão final", "Aprovada", "Falhou", "Requer ação",
        ),
        strict=True,
    )
)  # fmt: skip


def pages(item: Mapping[str, Any]) -> str:
    start, end = item["page_start"], item["page_end"]
    return f"p. {start}" if start == end else f"p. {start}-{end}"


def day(iso: str | None) -> str:
    return "/".join(iso[:10].split("-")[::-1]) if iso else "sem data"


def evidence(item: Mapping[str, Any]) -> str:
    what = f"Mov. {item['movement_number']} ({day(item['movement_time'])}), {pages(item)}"
    return ". ".join(filter(None, [what, item["movement_name"], item["note"]]))


def precedent(item: Mapping[str, Any]) -> str:
    standing = item["status"] or "acórdão"
    if not item["valid"]:
        standing = f"NÃO VIGENTE: {item.get('validity_now', item['validity'])}"
    how = "citado" if "cited" in item["matched_by"] else f"pontuação {item['score']:.0f}, relativa ao texto"
    return f"{item['title']} ({standing}; {how} na p. {item['page']})"


def steps_title(phase: Mapping[str, Any]) -> str:
    return "Próximos passos" if phase["status"] == "current" else "Passos próprios desta fase"


def no_precedent(result: Mapping[str, Any]) -> str:
    return (
        "Nenhum precedente vigente atingiu a pontuação mínima." if result["precedents_release"] else "Não pesquisados."
    )


def moment(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone(BRASILIA):%d/%m/%Y %H:%M}"


def verdict(review: Mapping[str, Any]) -> str:
    who = review["reviewer"] or "revisor não identificado"
    said = f"{'Aprovada' if review['approved'] else 'Rejeitada'} por {who} em {moment(review['at'])}."
    return f"{said} {review['notes'] or ''}".strip()


def standing(result: Mapping[str, Any]) -> str:
    if result["outside"]:
        return f"Fora das sete fases. {result['outside']}"
    current = [phase["label"] for phase in result["phases"] if phase["status"] == "current"]
    return f"Fase atual: {' e '.join(current)}." if current else "Processo arquivado ou baixado."
