"""Tells `ATLAS_WEBHOOK_URL` of each failure or stale source, once while it lasts."""

from collections.abc import Sequence
from typing import NamedTuple

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.operations import alerts
from atlas_assets.publish.status.freshness import Freshness, problem

_EVENTS = {"fonte_parada": "source_stopped", "nao_verificada": "not_checked"}


class Alert(NamedTuple):
    event: str
    subject: str
    message: str


def standing(lake: Lake, watched: Sequence[Freshness]) -> list[Alert]:
    return [
        *(Alert(_EVENTS[row.estado], row.fonte, problem(row) or "") for row in watched if row.estado in _EVENTS),
        *(Alert("source_failing", row.fonte, row.erro) for row in watched if row.erro),
        *(
            Alert("held_back", f"{p.dataset} {p.partition}", "; ".join(map(": ".join, p.failures.items())))
            for p in publications.latest(lake.catalog)
            if not p.passed
        ),
    ]


def deliver(lake: Lake, current: Sequence[Alert]) -> str:
    """Returns what happened, without the address, which is often a secret. What fails is sent again next time."""
    import httpx

    by_key = {f"{alert.event} {alert.subject}": alert for alert in current}
    lake.catalog.write(alerts.delete().where(alerts.c.chave.not_in(by_key)))
    new = sorted(by_key.keys() - {key for (key,) in lake.catalog.read(alerts.select())})
    for key in new:
        event, subject, message = by_key[key]
        message = mask_text(message)[:2000]
        # Chat services show `text`, and would take a source's `<!channel>` for a command.
        text = f"Atlas: {event} {subject}: {message}".replace("<", "‹")
        body = {"event": event, "subject": subject, "message": message, "text": text}
        try:
            reply = httpx.post(lake.settings.text("webhook_url"), json=body, timeout=10)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return f"The webhook failed: {type(error).__name__}."
        if not reply.is_success:
            return f"The webhook failed: HTTP {reply.status_code}."
        lake.catalog.write(alerts.insert().values(chave=key))
    return f"Sent {len(new)} alert(s)."
