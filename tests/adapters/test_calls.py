import aiohttp
import pytest

from adapters.adapter import Refused, SetupError, Unknown
from adapters.calls import CallError, bad_status, ending_the_run, no_answer, with_retries


@pytest.mark.parametrize(
    ("status", "asked", "wait"),
    [(429, "2.5", 2.5), (429, "Friday", 0), (429, "inf", 0), (401, "", 0), (403, "9", None)],
)
def test_a_refusal_says_when_to_try_again(status, asked, wait):
    outcome = bad_status("LINE", status, {"Retry-After": asked}).outcome

    assert (type(outcome), outcome.retry_after) == (Refused, wait)


def test_only_a_call_that_never_left_is_sure_to_have_had_no_effect():
    never_left = no_answer("LINE", aiohttp.ConnectionTimeoutError("a token")).outcome
    cut_off = no_answer("LINE", aiohttp.ServerDisconnectedError("a token")).outcome

    assert never_left == Refused("LINE cannot be reached (ConnectionTimeoutError)", 0)
    assert cut_off == Unknown("LINE did not answer (ServerDisconnectedError)")


@pytest.mark.parametrize(
    ("failure", "wait", "tries"),
    [("later", 0.001, 3), ("unknown", 0.001, 3), ("later", 31, 1), ("refused", 0, 1), ("credentials", 0, 1)],
)
async def test_only_what_may_soon_pass_is_tried_again(failure, wait, tries):
    calls = []

    @with_retries(3, longest_wait=30)
    async def call():
        calls.append(failure)
        raise CallError(failure, "no", retry_after=wait)

    with pytest.raises(CallError):
        await call()
    assert len(calls) == tries


@pytest.mark.parametrize(("failure", "kind"), [("credentials", SetupError), ("later", CallError)])
def test_a_run_ends_with_its_first_cause(failure, kind):
    with pytest.raises(kind, match="the cause"), ending_the_run():
        raise ExceptionGroup("", [ExceptionGroup("", [CallError(failure, "the cause")]), OSError()])
