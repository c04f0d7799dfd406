from itertools import accumulate, count, takewhile

import pytest

from adapters.adapter import Refused, Unknown
from gateway.outbound.attempts import HOUR, MINUTE, guarded, wait_after


def attempt_times(failure):
    waits = takewhile(lambda wait: wait is not None, (wait_after(failure, earlier) for earlier in count()))
    return [0, *accumulate(waits)]


@pytest.mark.parametrize("failure", [Unknown("502"), Refused("unreachable", 0), Refused("429", 1)])
def test_an_outage_is_outlasted_for_about_a_day(failure):
    times = attempt_times(failure)
    assert 23 * HOUR < times[-1] < 26 * HOUR
    assert any(12 * MINUTE < each <= 17 * MINUTE for each in times)


def test_repeats_that_may_show_twice_are_few():
    times = attempt_times(Unknown("the connection broke"))
    assert sum(each < 15 * MINUTE for each in times) <= 6
    assert len(times) <= 14


def test_the_wait_that_a_platform_asks_for_is_kept_but_bounded():
    assert wait_after(Refused("429", 30), 0) == 30
    assert wait_after(Refused("429", 10**9), 0) == HOUR
    assert wait_after(Refused("blocked"), 0) is None


@pytest.mark.parametrize(("error", "outlasts_an_hour"), [(ConnectionResetError, True), (KeyError, False)])
async def test_a_bug_in_an_adapter_holds_up_a_chat_for_minutes_only(error, outlasts_an_hour):
    async def send():
        raise error

    assert (attempt_times(await guarded(send()))[-1] > HOUR) == outlasts_an_hour
