"""The periodic jobs that one daemon of a cluster runs: schedules, expiries, the charts' counts and retention."""

import anyio

from gateway.admin.erasure import apply_retention
from gateway.agent.team.delegating import settle
from gateway.agent.team.schedules import fire_due
from gateway.common.repeating import every
from gateway.inbound import approvals
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction

TICK_SECONDS = 1
TALLY_SECONDS = 10
RETENTION_SECONDS = 3600


async def keep_house(store: Store, live: LiveConfig) -> None:
    expiry = approvals.Expiry()

    def tick(tx: Transaction) -> None:
        """Only writes rows. The conversation workers find them and do the work."""
        expiry.run(tx)
        fire_due(tx, live.config)
        settle(tx, live.config)

    async def scrub() -> None:
        if store.needs_scrub:
            await anyio.to_thread.run_sync(store.scrub)

    async def delete_old_rows() -> None:
        await anyio.to_thread.run_sync(apply_retention, store, live.config.retention)

    async def tally() -> None:
        await store.run(lambda tx: tx.timers.pull_back())
        while await store.run(lambda tx: tx.tallies.roll_up()):
            pass

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(every, TICK_SECONDS, lambda: store.run(tick), "Running schedules and expiries")
        tasks.start_soon(every, TICK_SECONDS, scrub, "Clearing erased messages from the journal")
        tasks.start_soon(every, TALLY_SECONDS, tally, "Counting messages for the charts")
        tasks.start_soon(every, RETENTION_SECONDS, delete_old_rows, "Deleting what has grown old")
