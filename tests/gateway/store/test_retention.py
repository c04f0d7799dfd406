from datetime import UTC, datetime, timedelta

import pytest

from gateway.admin.erasure import apply_retention
from gateway.admin.settings import RetentionSettings
from tests.gateway.store.rows import contents, filled
from tests.gateway.world import on_both_databases

START = datetime(2026, 1, 2, 4, tzinfo=UTC)  # just after the time in the filled rows
DAYS_100 = 2400


@pytest.mark.parametrize(
    ("readings", "believed"),
    [
        pytest.param([1, 2, 3], [1, 2, 3], id="hour by hour"),
        pytest.param([DAYS_100, DAYS_100 + 1, 2], [0, 0, 0], id="far ahead, then corrected"),
        pytest.param([3, 1, 2], [0, 1, 2], id="two hours fast, then corrected"),
        pytest.param([12, 23, 24], [0, 0, 24], id="a stop overnight"),
        pytest.param([DAYS_100, DAYS_100 + 23, DAYS_100 + 25], [0, 0, DAYS_100 + 25], id="a long stop"),
        pytest.param([168, 336, 504], [0, 192, 360], id="one short run a week"),
        pytest.param([-DAYS_100, 1, 26], [-DAYS_100, -DAYS_100, 26], id="far behind, then corrected"),
    ],
)
def test_a_jump_of_the_clock_is_believed_only_once_it_has_lasted(store, readings, believed):
    with store.transaction() as tx:
        times = [tx.retention.believed_time(START + timedelta(hours=each)) for each in (0, *readings)]
    assert [(each - START) / timedelta(hours=1) for each in times[1:]] == believed


@on_both_databases
async def test_the_first_start_after_an_upgrade_deletes_nothing_if_its_clock_is_far_ahead(world, monkeypatch):
    filled(world.data, world.database, "0008")
    settings = RetentionSettings(history_days=30, value_days=30)

    def run_at(days):
        monkeypatch.setattr("gateway.admin.erasure.now", lambda: START + timedelta(days=days))
        with world.open_store() as store:
            apply_retention(store, settings)
        rows = contents(world.data, world.database)
        return [len(rows[name]) for name in ("verdicts", "history", "actions", "tallies")]

    assert run_at(100) == run_at(0) == run_at(100) == [1, 1, 1, 1]
    assert run_at(101) == [0, 0, 0, 0]
