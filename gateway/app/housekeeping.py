"""What the passing of time calls for."""

import anyio

from gateway.admin.erasure import apply_retention
from gateway.agent.team.delegating import settle
from gateway.agent.team.schedules import fire_due
from gateway.agent.tools import approvals
from gateway.common.repeating import every
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction

TALLY_SECONDS, RETENTION_SECONDS = 10, 3600


async def keep_house(store: Store, live: LiveConfig) -> None:
    def tick(tx: Transaction) -> None:
        """What falls due becomes rows, which the lanes find."""
        approvals.expire(tx)
        fire_due(tx, live.config)
        settle(tx, live.config)

    async def tidy() -> None:
        await anyio.to_thread.run_sync(apply_retention, store, live.config.retention)

    async def tally() -> None:
        while await store.run(lambda tx: tx.tallies.roll_up()):
            pass

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(every, 1, lambda: store.run(tick), "Running schedules and expiries")
        tasks.start_soon(every, TALLY_SECONDS, tally, "Counting messages for the charts")
        tasks.start_soon(every, RETENTION_SECONDS, tidy, "Deleting what has grown old")
