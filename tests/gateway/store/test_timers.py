from datetime import timedelta

from gateway.common import clock
from gateway.common.clock import now
from gateway.inbound.approvals import Expiry
from gateway.store.schema.access import pairings
from gateway.store.schema.console import tallies
from gateway.store.schema.turns import calls
from tests.gateway.store.rows import VALUES, contents, filled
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


async def test_an_approval_expires_when_its_time_has_passed_and_not_when_the_clock_jumps(world, monkeypatch):
    filled(world.data)
    start = now()

    def state_at(clock_minutes, real_minutes):
        reading = clock.Reading(start + timedelta(minutes=clock_minutes), real_minutes * 60)
        monkeypatch.setattr(clock, "read", lambda: reading)
        with store.transaction() as tx:
            expiry.run(tx)
            return tx.calls.get(VALUES[int]).state

    monkeypatch.setattr(clock, "read", lambda: clock.Reading(start, 0))
    expiry = Expiry()
    with world.open_store() as store:
        with store.transaction() as tx:
            asking = {"state": "asking", "asked_at": start, "expires_at": start + timedelta(minutes=60)}
            tx.timers.db.execute(calls.update().values(disclosure=None, **asking))
        assert [state_at(*each) for each in ((10, 10), (510, 10), (559, 59), (561, 61))] == [*["asking"] * 3, "expired"]
