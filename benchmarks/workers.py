"""Measures what a second worker adds, and how soon a dead worker's conversations move. See docs/benchmarks.md.

    python -m benchmarks.workers

It runs an ingress and two workers on PostgreSQL, for about four minutes. The status is 1 if a goal is missed.
"""

import sys
import tempfile
import time
from pathlib import Path

import anyio

from benchmarks.faults.daemons import eventually
from benchmarks.faults.flaky import FlakyTelegram
from benchmarks.faults.testbed import open_testbed

TURNS_EACH = 8
MODEL_SECONDS = 2
ROUNDS = 10
KILLS = 5
SPEED_UP_GOAL = 1.8
MOVE_GOAL = 15


async def new_chats(testbed, count):
    return [await testbed.traffic.say(testbed.traffic.direct(testbed.platforms[0])) for _ in range(count)]


async def all_answered(testbed, messages):
    """When the last was."""
    if not await testbed.traffic.until_answered(300):
        raise TimeoutError(f"{len(testbed.traffic.unanswered())} messages have no answer")
    return max(each.answered_at for each in messages)


async def throughput(testbed):
    """Turns a second, from the first message sent to the last answer shown."""
    testbed.model.seconds = MODEL_SECONDS
    await all_answered(testbed, await new_chats(testbed, 2 * TURNS_EACH))  # a worker's first turn loads code
    messages = await new_chats(testbed, 2 * TURNS_EACH * ROUNDS)
    return len(messages) / (await all_answered(testbed, messages) - messages[0].sent_at)


async def move(testbed, doomed, heir):
    """Seconds from the kill until every conversation that it was in the middle of has its answer."""
    await heir.end()
    await testbed.until_ready(doomed)
    testbed.model.seconds = 0
    testbed.model.open.clear()
    messages = await new_chats(testbed, TURNS_EACH)
    if not await eventually(lambda: testbed.model.busy == TURNS_EACH, 60):
        raise TimeoutError("the worker did not take its turns")
    await testbed.until_ready(heir)
    killed_at = time.monotonic()
    await doomed.end()
    testbed.model.open.set()
    return await all_answered(testbed, messages) - killed_at


async def main(folder):
    async with open_testbed(folder, "postgres", platforms=[FlakyTelegram]) as testbed:
        ingress = testbed.add_daemon("ingress", role="ingress")
        workers = [testbed.add_daemon(f"worker-{n}", role="worker", turns={"concurrent": TURNS_EACH}) for n in (1, 2)]
        await testbed.until_ready(ingress, workers[0])
        one = await throughput(testbed)
        await testbed.until_ready()
        two = await throughput(testbed)
        print(f"One worker: {one:.2f} turns a second. Two: {two:.2f}, or {two / one:.2f} times (goal {SPEED_UP_GOAL})")
        moves = [await move(testbed, workers[n % 2], workers[1 - n % 2]) for n in range(KILLS)]
        print(f"Answered {', '.join(f'{each:.1f}' for each in moves)} s after a kill (goal {MOVE_GOAL})")
    return two / one >= SPEED_UP_GOAL and max(moves) <= MOVE_GOAL


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="workers-") as name:
        Path(name).chmod(0o755)  # under root, PostgreSQL runs as its own user
        sys.exit(not anyio.run(main, Path(name)))
