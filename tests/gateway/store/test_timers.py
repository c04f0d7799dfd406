from datetime import timedelta

from gateway.common.clock import now
from gateway.store.schema.access import pairings
from gateway.store.schema.console import tallies
from gateway.store.schema.turns import calls
from tests.gateway.store.rows import contents, filled
from tests.gateway.world import on_both_databases


@on_both_databases
async def test_timers_that_began_while_the_clock_was_fast_run_from_now(world):
    filled(world.data, world.database)
    ahead = now() + timedelta(days=100)
    with world.open_store() as store, store.transaction() as tx:
        db = tx.timers.db
        db.execute(calls.update().values(state="asking", asked_at=ahead, expires_at=ahead + timedelta(hours=1)))
        db.execute(pairings.update().values(requested_at=ahead))
        db.execute(tallies.update().values(counted_until=ahead))
        db.execute(tallies.insert(), {"hour": ahead, "counted_until": ahead, "verdicts": {}, "waits": {}})
        tx.timers.pull_back()

    rows = contents(world.data, world.database)
    [call], [pairing], [tally] = (rows[name] for name in ("calls", "pairings", "tallies"))
    assert call["expires_at"] - call["asked_at"] == timedelta(hours=1)
    for moment in (call["asked_at"], pairing["requested_at"], tally["counted_until"]):
        assert abs(now().replace(tzinfo=None) - moment) < timedelta(minutes=1)
