"""Measures how much of a message's CPU time gateway/store/prepared.py saves.

    python -m benchmarks.prepared [--messages 400]

Three real daemons on SQLite take the same messages in a shuffled order, so that the machine's load falls on all alike.
Two run every statement through SQLAlchemy: their mean is the baseline, and their difference shows the noise. The
status is 1 if the module saves no more than a tenth, which would be a reason to delete it.
"""

import argparse
import random
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from benchmarks.processes import cpu_seconds
from tests.gateway.world import World
from tests.platforms.platform import Person

LEAST_SAVING = 0.1
WARM_UP = 30
TURNS_IN_A_CHAT = 10
THROUGH_SQLALCHEMY = """
from gateway.store import prepared

def run(db, statement, values):
    result = db.execute(statement, values)
    return prepared.Ran(result.all() if result.returns_rows else [], result.rowcount)

prepared.run = run
"""


async def main(folder, messages):
    (patch := folder / "patch").mkdir()
    (patch / "sitecustomize.py").write_text(THROUGH_SQLALCHEMY)
    without = {"PYTHONPATH": f"{patch}:{Path(__file__).parents[1]}"}
    chance = random.Random(1)
    async with AsyncExitStack() as stack:
        platforms = []
        pids = {}
        for name, environment in {"without": without, "without, again": without, "prepared": None}.items():
            (home := folder / name).mkdir()
            world = await stack.enter_async_context(World(home))
            platforms.append(await world.add("telegram"))
            pids[name] = (await stack.enter_async_context(world.process(environment=environment))).pid

        async def play(numbers):
            for number in numbers:
                for telegram in chance.sample(platforms, len(platforms)):
                    said = await telegram.say(Person(1 + number // TURNS_IN_A_CHAT, "Amy"), f"Is report {number} done?")
                    await telegram.reply(said, f"report {number} done")
            return {name: cpu_seconds(pid) for name, pid in pids.items()}

        before = await play(range(WARM_UP))
        after = await play(range(WARM_UP, WARM_UP + messages))

    each = {name: (after[name] - before[name]) / messages for name in pids}
    baseline = (each["without"] + each["without, again"]) / 2
    for name, seconds in each.items():
        print(f"{name:<15} {seconds * 1000:6.2f} ms a message {seconds / baseline - 1:+7.1%}")
    return int(1 - each["prepared"] / baseline <= LEAST_SAVING)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=400)
    arguments = parser.parse_args()
    if arguments.messages < 100:
        parser.error("give at least 100 messages, since CPU time is counted in steps of 10 ms")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(anyio.run(main, Path(scratch), arguments.messages))
