"""Holds one conversation of 2,000 turns, and checks that neither its requests nor its cost grow with its age.

    python -m benchmarks.long_conversation [--turns 2000] [--history-characters 40000]

It runs the real daemon against the tests' fakes. Every fifth turn calls tools. The last quarter of the turns is
held against the first quarter after the warm-up, each cut to whole compaction cycles. The cost is the CPU time of the
daemon's process. That rises and falls with the machine's load, so a second daemon plays the
early quarter again, turn about with the last, and the goal is for that ratio. The status is 1 if a goal is missed.
"""

import argparse
import random
import sys
import tempfile
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from benchmarks.processes import cpu_seconds
from tests.gateway.world import World
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY

SIZE_GOAL = 1.05
COST_GOAL = 1.2
WARM_UP = 0.05
WORDS = ("release", "notes", "build", "review", "friday", "customer", "invoice", "draft", "server", "plan", "the", "a")


@dataclass
class Turn:
    largest_request: int = 0
    compacted: bool = False
    cpu_seconds: float = 0


def prose(seed, words):
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def answer(turns, request):
    turn = turns[-1]
    number = len(turns)
    turn.largest_request = max(turn.largest_request, len(request.everything))
    if request.messages[0]["content"].startswith("Summarise"):
        turn.compacted = True
        return prose(number, 5000)  # more than was asked for: the daemon must bound it
    if number % 5 or request.results:
        return f"Answer {number}: {prose(-number, 60)}"
    if number % 10:
        return [Call("remember", text=f"Fact {number}: {prose(number, 10)}"), Call("recall", query=prose(number, 2))]
    return [Call("plan", steps=["Draft", "Review", "Publish"], done=number // 10 % 3)]


def measure(label, turns, start, end):
    """Prints and returns the largest request and the CPU time of a turn, over the whole cycles between the two."""
    cuts = [at for at in range(start, end) if turns[at].compacted]
    if len(cuts) > 1:
        start = cuts[0]
        end = cuts[-1]
    size = max(turn.largest_request for turn in turns[start:end])
    cost = sum(turn.cpu_seconds for turn in turns[start:end]) / (end - start)
    print(
        f"{label}: turns {start + 1} to {end}, {max(len(cuts) - 1, 0)} whole cycles: "
        f"largest request {size:,} characters, {cost * 1000:.1f} ms of CPU a turn"
    )
    return size, cost


@asynccontextmanager
async def conversation(limit):
    """Gives the turns so far, and a function that takes one more."""
    turns = []

    async def take_turn():
        turns.append(turn := Turn())
        before = cpu_seconds(daemon.pid)
        number = len(turns)
        await telegram.say(AMY, f"{prose(number, 30)}, for jo{number % 50}@example.com")
        await until(lambda: any(post.text.startswith(f"Answer {number}:") for post in telegram.posts[-3:]))
        turn.cpu_seconds = cpu_seconds(daemon.pid) - before
        world.model.requests.clear()

    with tempfile.TemporaryDirectory() as scratch:
        async with World(Path(scratch)) as world:
            world.model.default = lambda request: answer(turns, request)
            telegram = await world.add("telegram")
            async with world.process(f"turns.history_characters = {limit}\ngates.rate.per_minute = 0") as daemon:
                yield turns, take_turn


async def main(count, limit):
    first = int(count * WARM_UP)
    quarter = count // 4
    async with conversation(limit) as (turns, take_turn), conversation(limit) as (young, take_young_turn):
        for left in range(count, 0, -1):
            await take_turn()
            if left <= first + quarter:
                await take_young_turn()
    largest = max(turn.largest_request for turn in turns)
    print(f"{count:,} turns at history_characters = {limit:,}: {sum(turn.compacted for turn in turns)} compactions")
    early_size, unpaired_cost = measure("Early", turns, first, first + quarter)
    _, early_cost = measure("Early, beside the late", young, first, first + quarter)
    late_size, late_cost = measure("Late", turns, count - quarter, count)
    print(f"CPU a turn, late against early minutes before, under another load: {late_cost / unpaired_cost:.2f}")
    size = late_size / early_size
    cost = late_cost / early_cost
    checks = {
        f"largest request of all {largest:,} characters; goal {early_size * SIZE_GOAL:,.0f}": (
            largest <= early_size * SIZE_GOAL
        ),
        f"largest request, late against early, {size:.2f}; goal {SIZE_GOAL}": size <= SIZE_GOAL,
        f"CPU a turn, late against early beside it, {cost:.2f}; goal {COST_GOAL}": cost <= COST_GOAL,
    }
    for figure, met in checks.items():
        print(f"  {'ok  ' if met else 'MISS'} {figure}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--history-characters", type=int, default=40_000)
    arguments = parser.parse_args()
    if arguments.turns < 100:
        parser.error("give at least 100 turns")
    sys.exit(anyio.run(main, arguments.turns, arguments.history_characters))
