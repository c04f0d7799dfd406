"""Measures what a second worker adds, and how soon a dead worker's conversations move. See docs/faults.md.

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
from benchmarks.faults.stage import staged

TURNS_EACH, MODEL_SECONDS, ROUNDS, KILLS = 8, 2, 10, 5
SPEED_UP_GOAL, MOVE_GOAL = 1.8, 15


async def new_chats(stage, count):
    return [await stage.traffic.say(stage.traffic.direct(stage.platforms[0])) for _ in range(count)]


async def all_answered(stage, messages):
    """When the last was."""
    if not await stage.traffic.until_answered(300):
        raise TimeoutError(f"{len(stage.traffic.unanswered())} messages have no answer")
    return max(each.answered_at for each in messages)


async def throughput(stage):
    """Turns a second, from the first message sent to the last answer shown."""
    stage.model.seconds = MODEL_SECONDS
    await all_answered(stage, await new_chats(stage, 2 * TURNS_EACH))  # a worker's first turn loads code
    messages = await new_chats(stage, 2 * TURNS_EACH * ROUNDS)
    return len(messages) / (await all_answered(stage, messages) - messages[0].sent_at)


async def move(stage, doomed, heir):
    """Seconds from the kill until every conversation that it was in the middle of has its answer."""
    await heir.end()
    await stage.until_ready(doomed)
    stage.model.seconds = 0
    stage.model.open.clear()
    messages = await new_chats(stage, TURNS_EACH)
    if not await eventually(lambda: stage.model.busy == TURNS_EACH, 60):
        raise TimeoutError("the worker did not take its turns")
    await stage.until_ready(heir)
    killed_at = time.monotonic()
    await doomed.end()
    stage.model.open.set()
    return await all_answered(stage, messages) - killed_at


async def main(folder):
    async with staged(folder, "postgres", platforms=[FlakyTelegram]) as stage:
        ingress = stage.add_daemon("ingress", role="ingress")
        workers = [stage.add_daemon(f"worker-{n}", role="worker", turns={"concurrent": TURNS_EACH}) for n in (1, 2)]
        await stage.until_ready(ingress, workers[0])
        one = await throughput(stage)
        await stage.until_ready()
        two = await throughput(stage)
        print(f"One worker: {one:.2f} turns a second. Two: {two:.2f}, or {two / one:.2f} times (goal {SPEED_UP_GOAL})")
        moves = [await move(stage, workers[n % 2], workers[1 - n % 2]) for n in range(KILLS)]
        print(f"Answered {', '.join(f'{each:.1f}' for each in moves)} s after a kill (goal {MOVE_GOAL})")
    return two / one >= SPEED_UP_GOAL and max(moves) <= MOVE_GOAL


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="workers-") as name:
        Path(name).chmod(0o755)  # under root, PostgreSQL runs as its own user
        sys.exit(not anyio.run(main, Path(name)))
