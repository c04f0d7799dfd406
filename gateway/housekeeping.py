"""What the passing of time calls for."""

import anyio

from gateway.erasing import apply_retention
from gateway.policy import Policy
from gateway.repeating import every
from gateway.store.database import Store, Transaction
from gateway.team.passing import settle
from gateway.team.schedules import fire_due
from gateway.tools import approvals

TALLY_SECONDS, RETENTION_SECONDS = 10, 3600


async def keep_house(store: Store, policy: Policy) -> None:
    def tick(tx: Transaction) -> None:
        """What falls due becomes rows, which the lanes find."""
        approvals.expire(tx)
        fire_due(tx, policy.config)
        settle(tx, policy.config)

    async def tidy() -> None:
        await anyio.to_thread.run_sync(apply_retention, store, policy.config.retention)

    async def tally() -> None:
        while await store.run(lambda tx: tx.tallies.roll_up()):
            pass

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(every, 1, lambda: store.run(tick), "Running schedules and expiries")
        tasks.start_soon(every, TALLY_SECONDS, tally, "Counting messages for the charts")
        tasks.start_soon(every, RETENTION_SECONDS, tidy, "Deleting what has grown old")
