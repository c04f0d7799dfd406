"""Procrastinate's tables, as far as they must change or be read within our own transactions.

The triggers that defer a job for each row of the inbox, and the functions `defer_lane` and `keep_job`, are made by a
migration. In the database a worker's key is called its `lane`.
"""

from collections.abc import Collection
from contextvars import ContextVar

from procrastinate.connector import BaseAsyncConnector
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, text

from gateway.common.errors import GatehouseError

claim: ContextVar[int | None] = ContextVar("claim", default=None)
"""The job on whose behalf a transaction runs."""

REPLACED = "P0002"
"""PostgreSQL's error code when `keep_job` finds that the job has been taken away."""


def install_job_queue(db: Connection) -> None:
    """Makes Procrastinate's tables, unless another application in the same database has."""
    if db.scalar(text("SELECT to_regclass('procrastinate_jobs')")) is None:
        db.exec_driver_sql(SchemaManager.get_schema(), execution_options={"no_parameters": True})
    elif db.scalar(text("SELECT to_regtype('procrastinate_job_to_defer_v1')")) is None:
        raise GatehouseError(
            "This database holds the tables of an older Procrastinate. Apply its migrations, or give Gatehouse a "
            "database of its own. Nothing was changed."
        )


def claim_check() -> str:
    """A statement that fails if another daemon has taken the job, and else holds it until the transaction has ended."""
    return f"SELECT keep_job({job_id:d})" if (job_id := claim.get()) else ""


class Jobs:
    """Maintenance of the job queue. It runs outside our transactions, on Procrastinate's own connections."""

    def __init__(self, connector: BaseAsyncConnector) -> None:
        self._connector = connector

    async def defer_missing(self, queue: str, keys: Collection[str]) -> None:
        await self._connector.execute_query_async(
            """SELECT defer_lane(%(queue)s, lane) FROM unnest(%(lanes)s::text[]) AS lane
            WHERE %(queue)s || ':' || lane NOT IN (
                SELECT lock FROM procrastinate_jobs WHERE status IN ('todo', 'doing') AND queue_name = %(queue)s)""",
            queue=queue,
            lanes=list(keys),
        )

    async def drop_stalled(self, queue: str, seconds: float) -> None:
        """Deleted rather than retried: under the same id, a worker that came back could finish its successor's job."""
        await self._connector.execute_query_async(
            """DELETE FROM procrastinate_jobs WHERE id IN (
                SELECT id FROM procrastinate_jobs AS job WHERE status = 'doing' AND queue_name = %(queue)s
                AND NOT EXISTS (
                    SELECT FROM procrastinate_workers
                    WHERE id = job.worker_id AND last_heartbeat > now() - make_interval(secs => %(seconds)s))
                FOR UPDATE SKIP LOCKED)""",
            queue=queue,
            seconds=seconds,
        )

    async def drop_surplus(self, queue: str) -> None:
        """Each message defers a job, but a turn takes many messages. Every fetch would walk past the jobs left over."""
        await self._connector.execute_query_async(
            """DELETE FROM procrastinate_jobs WHERE id IN (
                SELECT id FROM procrastinate_jobs WHERE status = 'todo' AND id IN (
                    SELECT unnest((array_agg(id ORDER BY id))[2:]) FROM procrastinate_jobs
                    WHERE status = 'todo' AND queue_name = %(queue)s GROUP BY lock)
                FOR UPDATE SKIP LOCKED)""",
            queue=queue,
        )

    async def drop(self, job_ids: Collection[int]) -> None:
        """Procrastinate tries only once to delete a job that has ended. Left there, it would lock its key for good."""
        query = "DELETE FROM procrastinate_jobs WHERE id = ANY(%(ids)s::bigint[])"
        await self._connector.execute_query_async(query, ids=list(job_ids))

    async def gone(self, job_ids: Collection[int]) -> list[int]:
        query = "SELECT unnest(%(ids)s::bigint[]) AS id EXCEPT SELECT id FROM procrastinate_jobs"
        return [row["id"] for row in await self._connector.execute_query_all_async(query, ids=list(job_ids))]

    async def notify(self, channel: str, payload: str) -> None:
        await self._connector.execute_query_async("SELECT pg_notify(%(to)s, %(text)s)", to=channel, text=payload)
