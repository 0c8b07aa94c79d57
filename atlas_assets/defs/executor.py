"""Where steps run: in the run's own process, or on Celery workers when `ATLAS_BROKER_URL` is set."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from atlas_assets.errors import UsageError
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.liveness import alive
from atlas_assets.settings import Settings


def broker_url(settings: Settings) -> str:
    if (url := settings.text("broker_url")) and not settings.text("database_url"):
        raise UsageError("ATLAS_BROKER_URL needs ATLAS_DATABASE_URL: workers share one Postgres catalog")
    return url


def executor_for(settings: Settings) -> dg.ExecutorDefinition:
    """A step in a process of its own costs seconds, and one in the run's process a few hundredths."""
    if not (broker := broker_url(settings)):
        return dg.in_process_executor

    @dg.executor(name="celery")
    def celery(context: dg.InitExecutorContext) -> Any:
        from dagster._core.execution.retries import RetryMode
        from dagster_celery.executor import CeleryExecutor

        class Watched(CeleryExecutor):  # type: ignore[misc]
            def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[Any]:
                """The run is alive also while its steps wait for a worker."""
                with alive(Catalog(settings), plan_context.run_id):
                    yield from super().execute(plan_context, execution_plan)

        return Watched(RetryMode.DISABLED, broker, broker)

    return celery


def run_worker(broker: str, name: str, concurrency: int) -> None:
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    app = make_app({"broker": broker, "backend": broker})
    # A step reserved behind a long collection would wait for hours while other workers idle.
    app.conf.update(worker_disable_prefetch=True, broker_connection_retry_on_startup=True)
    create_task(app)
    app.worker_main(["worker", f"--hostname={name}", f"--concurrency={concurrency}", "--loglevel=INFO"])
