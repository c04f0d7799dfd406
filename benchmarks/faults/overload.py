"""Too much at once, without faults: a backlog ten times the usual, and one chat that floods."""

import itertools
import math
import signal
import statistics
import time

import anyio

from benchmarks.faults.daemons import eventually

USUAL_BACKLOG = 400
"""What the fault run's traffic leaves waiting after 20 seconds of downtime."""
MAX_MEMORY = 1.2
FLOOD = 2000
MODEL_SECONDS = 0.5
MAX_DELAY_SECONDS = 2
"""How much longer than usual any other chat may wait."""


async def backlog(testbed, say):
    """It builds up while the daemon is down, and the model is silent until all of it is in the inbox.

    Half of it is from new chats, a message each, since waiting conversations could cost more than waiting messages.
    """
    daemon = testbed.add_daemon("daemon")
    traffic = testbed.traffic
    peaks = []
    await testbed.until_ready()
    known = await traffic.conversations(200)
    await traffic.at_pace([(each, "hello") for each in known], 50)
    await traffic.until_answered(120)
    for size in (USUAL_BACKLOG, 10 * USUAL_BACKLOG):
        await daemon.end(signal.SIGTERM)
        for conversation in itertools.islice(itertools.cycle(known), size // 2):
            await traffic.say(conversation)
            await traffic.say(traffic.direct(testbed.platforms[-1]))
        testbed.model.open.clear()
        began = time.monotonic()
        await daemon.start()
        stored = await eventually(lambda size=size: testbed.rows("SELECT count(*) FROM inbox") == [(size,)], 280)
        taken_in = time.monotonic()
        testbed.model.open.set()
        if not (stored and await traffic.until_answered(600)):
            return {"backlog_drains": [f"{len(traffic.unanswered())} of {size} have no answer, or were stored late"]}
        peaks.append(daemon.megabytes(peak=True))
        say(
            f"{size} waiting: taken in after {taken_in - began:.0f} s, answered in {time.monotonic() - taken_in:.0f} s "
            f"more, at most {peaks[-1]:.0f} MB"
        )
    say(f"Ten times the backlog took {(ratio := peaks[1] / peaks[0]):.2f} times the memory")
    return {"memory_is_bounded": [f"{ratio:.2f} is more than {MAX_MEMORY}"]} if ratio > MAX_MEMORY else {}


async def flood(testbed, say, size=FLOOD, per_second=math.inf):
    """On each platform in turn, with the rate gate off. The quiet chats are on the same platform."""
    testbed.add_daemon("daemon")
    testbed.model.seconds = MODEL_SECONDS
    traffic = testbed.traffic
    failed = []
    await testbed.until_ready()

    async def quiet_waits(platform, keep_on):
        said = []
        while keep_on(said):
            said.append(await traffic.say(traffic.direct(platform)))
            await anyio.sleep(0.5)
            traffic.unanswered()
        await traffic.until_answered(120)
        return [each.answered_at - each.sent_at if each.answers else float("inf") for each in said]

    async def shout(loud, over):
        await traffic.at_pace([(loud, "hello")] * size, per_second)
        last = next(each for each in reversed(traffic.messages) if each.conversation is loud)
        await eventually(lambda: last.answers, 300)
        over.set()

    for platform in testbed.platforms:
        usual = statistics.median(await quiet_waits(platform, lambda said: len(said) < 20))
        loud = traffic.direct(platform)
        began = time.monotonic()
        over = anyio.Event()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(shout, loud, over)
            waits = await quiet_waits(platform, lambda said, over=over: not over.is_set())
        if traffic.unanswered():
            return {"flood_is_answered": [f"{platform.name}: {len(traffic.unanswered())} have no answer"]}
        lasted = max(each.answered_at for each in traffic.messages if each.conversation is loud) - began
        median = statistics.median(waits)
        line = (
            f"{platform.name}: the flood took {lasted:.0f} s; {len(waits)} other chats waited {median:.2f} s "
            f"(usually {usual:.2f} s), and at worst {max(waits):.1f} s"
        )
        say(line)
        failed += [line] if max(waits) - usual > MAX_DELAY_SECONDS else []
    return {"nobody_starves": failed} if failed else {}
