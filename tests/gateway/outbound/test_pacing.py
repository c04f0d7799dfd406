from types import SimpleNamespace

from adapters.message import Address
from gateway.outbound import pacing

ADDRESS = Address(channel="telegram", chat_id="1")
REPLY = SimpleNamespace(id=1, address=ADDRESS, chat=pacing.chat_of(ADDRESS))


async def test_a_busy_chat_brings_only_a_few_repeats_forward(monkeypatch):
    clock = SimpleNamespace(now=1.0)
    monkeypatch.setattr(pacing, "anyio", SimpleNamespace(current_time=lambda: clock.now))
    pace = pacing.Pacing()
    claimed = []
    for _ in range(10):
        pace.retry_in(REPLY, 7200, may_be_early=True)
        clock.now += 1
        pace.note_activity(REPLY.chat)
        assert not pace.claim_early_repeat(REPLY)
        clock.now += pacing.EARLY_REPEAT_AFTER
        claimed.append(pace.claim_early_repeat(REPLY))
    assert claimed == [True] * 3 + [False] * 7

    pace.note_platform_works("telegram")
    assert pace.claim_early_repeat(REPLY)
