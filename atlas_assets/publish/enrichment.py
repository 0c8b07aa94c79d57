"""Works through a release's articles or names, newest first, in parallel, until they or the budget end."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from atlas_assets.brazil.dates import today
from atlas_assets.collect import runlog
from atlas_assets.collect.collection import Endpoint, Step, collecting
from atlas_assets.collect.request import Request
from atlas_assets.entities import decisions, ids
from atlas_assets.entities.decisions import Decision, Doubt
from atlas_assets.entities.enrichment import extraction, linking, llm, wikidata
from atlas_assets.entities.enrichment.governor import LIVE, DayOver
from atlas_assets.entities.mentions import distinct_articles_sql
from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import lease
from atlas_assets.publish.merges import groups_of
from atlas_assets.publish.reader import Reader
from atlas_assets.sources import all_sources

LIVE_DAYS = 2
_BATCH = 500
Task = Callable[[], bool]  # says whether it asked anybody anything
# Names in two or more articles that have no Wikidata item yet, each with the text around its newest mention.
_SUBJECTS = """
    WITH named AS (
        SELECT coalesce(r.entity_id, id) AS subject, min(tipo) AS tipo, min(nome) AS nome, max(data) AS newest,
            arg_max((evidence_uid, inicios[1]), (data, evidence_uid)) AS place
        FROM atlas_mention_spans LEFT JOIN atlas_entity_redirects r USING (id)
        GROUP BY subject HAVING count(DISTINCT evidence_uid) > 1)
    SELECT subject, coalesce(e.tipo, s.tipo), coalesce(e.nome, s.nome),
        texto[greatest(1, place[2] - 200):place[2] + 300]
    FROM named s JOIN atlas_noticias n ON n.evidence_uid = place[1] LEFT JOIN atlas_entities e ON entity_id = subject
    WHERE wikidata_id IS NULL AND (entity_id IS NOT NULL OR starts_with(subject, 'per:'))
    ORDER BY newest DESC, subject"""


@dataclass
class Outcome:
    done: int = 0
    ended: str = "nothing is left"
    error: AtlasError | None = None

    @property
    def summary(self) -> str:
        return f"{self.done:,} done; {'stopped by an error' if self.error else self.ended}"


def _work(tasks: Iterator[Task], limit: int | None, workers: int) -> Outcome:
    """Calls in flight are always seen to their end, so that what was paid for is kept."""
    outcome, stopped = Outcome(), False
    running: set[Future[bool]] = set()
    with ThreadPoolExecutor(workers) as pool:
        while True:
            room = workers if limit is None else min(workers, limit - outcome.done)
            while not stopped and len(running) < room and (task := next(tasks, None)):
                running.add(pool.submit(task))
            if not running:
                outcome.ended = outcome.ended if room else "the limit was reached"
                return outcome
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for future in finished:
                try:
                    outcome.done += future.result()
                except DayOver as over:
                    stopped, outcome.ended = True, f"{over}: run it again tomorrow"
                except AtlasError as error:
                    stopped, outcome.error = True, error


def _articles(reader: Reader, model: llm.Model, live: bool) -> Iterator[Task]:
    def task(content_hash: str, text: str) -> bool:
        extraction.extract(model, content_hash, text)
        return True

    answered = {row.url.rpartition("/")[2] for row in llm.stored(reader.lake, extraction.TASK)}
    recent = f"WHERE data >= DATE '{today() - timedelta(LIVE_DAYS)}'" if live else ""
    order = "ORDER BY data DESC NULLS LAST, content_hash"
    listed = reader.rows(f"SELECT content_hash FROM ({distinct_articles_sql('atlas_noticias')}) {recent} {order}")
    waiting = [row["content_hash"] for row in listed if row["content_hash"] not in answered]
    for start in range(0, len(waiting), _BATCH):
        sql = f"SELECT content_hash, texto FROM atlas_noticias WHERE content_hash IN (SELECT unnest(?)) {order}"
        yield from (partial(task, *row.values()) for row in reader.rows(sql, [waiting[start : start + _BATCH]]))


def _names(reader: Reader, source: wikidata.Wikidata, model: llm.Model | None) -> Iterator[Task]:
    lake, deciding = reader.lake, threading.Lock()
    groups, settled = groups_of(reader), decisions.settled(lake)

    def task(subject: linking.Subject) -> bool:
        is_new = not source.has_searched(subject.nome)
        candidates = source.candidates(*subject[:3])
        candidates = [c for c in candidates if frozenset((subject.entity_id, c.qid)) not in settled]
        result = linking.decide(subject, candidates, model)
        with deciding:
            if isinstance(result, Decision) and (obstacle := groups.obstacle(result.origem, result.destino)):
                result = [Doubt(result.origem, result.destino, subject.nome, "", obstacle)]
            if isinstance(result, Decision):
                groups.join(result.origem, result.destino)
                decisions.record(lake, [result], "backfill")
                return True
            decisions.enqueue(lake, result)
        return is_new

    with reader.query(_SUBJECTS) as cursor:
        subjects = [linking.Subject(*row) for row in cursor.fetchall()]
    return (partial(task, s) for s in subjects if not any(map(ids.is_qid, groups.members(s.entity_id))))


@contextmanager
def _keeping(lake: Lake, source: str, endpoint: Endpoint, job: str) -> Iterator[Step]:
    """A run in the collection log, under which replies are kept as snapshots."""
    with collecting(lake, source, endpoint, Request(options={"job": job})) as collection:
        yield Step(collection, ())


def backfill(lake: Lake, job: str, limit: int | None = None, workers: int = 4) -> Outcome:
    """`job` is `extract`, `link`, or `live`: the last days' articles, whatever is left of the budget."""
    lake.settings.check_sources(all_sources())
    reader = Reader(lake)
    with lease(lake.catalog, f"enrichment_{job}"), ExitStack() as stack:
        model = None
        if job != linking.TASK or lake.settings.text("llm_model"):
            step = stack.enter_context(_keeping(lake, llm.SOURCE, Endpoint("https://api.anthropic.com"), job))
            model = llm.Model(step, job)
        if model and job != linking.TASK:
            tasks = _articles(reader, model, job == LIVE)
        else:
            step = stack.enter_context(_keeping(lake, wikidata.SOURCE, wikidata.ENDPOINT, job))
            tasks = _names(reader, wikidata.Wikidata(step), model)
        outcome = _work(tasks, limit, workers)
        with lake.catalog.transaction() as connection:
            status: runlog.StepStatus = "error" if outcome.error else "ok"
            message = str(outcome.error or outcome.ended)
            runlog.add_step(connection, step.collection.run_id, job, status, outcome.done, message=message)
    return outcome
