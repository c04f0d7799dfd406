"""Measures what telemetry adds to a message's CPU time: in the default set-up, and with every sink on.

    python -m benchmarks.telemetry [--messages 600] [--seed 1]

Four real daemons run side by side against the tests' fakes, and take the same messages in a shuffled order, so
that the machine's load falls on all alike. Every fifth message calls a tool. Two daemons have telemetry cut out; their
mean is the baseline, and their difference shows the noise. They still fill the rows' time columns. The CPU time is that
of all a daemon's threads, from Linux's /proc. The status is 1 if the goal is missed.
"""

import argparse
import random
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from benchmarks.long_conversation import cpu_seconds
from tests.gateway.runtime.telemetry.watching import PRICE, scrape, value
from tests.gateway.world import World, table
from tests.platforms.loopback import until
from tests.platforms.model import Call, echo
from tests.platforms.otlp import Receiver
from tests.platforms.platform import Person

GOAL = 0.05
WARM_UP = 30
TURNS_IN_A_CHAT = 5
CUT_OUT = """
import anyio
from gateway.store.traces import Traces
from gateway.runtime.telemetry.service import Telemetry

for name in "accepted judged_again read closed model_call approval tool_call handoff delivery".split():
    assert hasattr(Traces, name)
    setattr(Traces, name, lambda *_: None)
Telemetry.run = lambda _: anyio.sleep_forever()
"""


def answer(request):
    return Call("recall", query="report") if "look it up" in request.prompt and not request.results else echo(request)


async def exchange(telegram, number):
    person = Person(1 + number // TURNS_IN_A_CHAT, "Amy")
    sent = len(telegram.posts)
    more = ", and look it up" if number % 5 == 0 else ""
    await telegram.say(person, f"Send report {number} to amy@example.com{more}")
    await until(lambda: len(telegram.posts) > sent)


async def main(folder, options):
    (cut := folder / "cut").mkdir()
    (cut / "sitecustomize.py").write_text(CUT_OUT)
    without = {"PYTHONPATH": f"{cut}:{Path(__file__).parents[1]}"}
    async with AsyncExitStack() as stack:
        receiver = await stack.enter_async_context(Receiver())
        daemons = {}
        sinks = table("telemetry", {"log": True, "file": "events.jsonl", "otlp_url": receiver.url})
        setups = {"without": ("", without), "without, again": ("", without), "default": ("", None)}
        for name, (extra, environment) in (setups | {"every sink": (sinks, None)}).items():
            (home := folder / name).mkdir()
            world = await stack.enter_async_context(World(home))
            world.model.default = answer
            telegram = await world.add("telegram")
            process = await stack.enter_async_context(world.process(PRICE + extra, environment=environment))
            daemons[name] = world, telegram, process.pid

        async def play(numbers):
            for number in numbers:
                for _, telegram, _ in chance.sample(list(daemons.values()), len(daemons)):
                    await exchange(telegram, number)
            await until(lambda: len(receiver.named("delivery")) == numbers[-1] + 1)  # so nothing is left unpaid
            return {name: cpu_seconds(pid) for name, (_, _, pid) in daemons.items()}

        chance = random.Random(options.seed)
        before = await play(range(WARM_UP))
        began = time.monotonic()
        after = await play(range(WARM_UP, WARM_UP + options.messages))
        pace = options.messages / (time.monotonic() - began)
        counted = [value(await scrape(world), "messages_total") for world, _, _ in daemons.values()]
        assert counted == [0, 0, WARM_UP + options.messages, WARM_UP + options.messages], counted

    each = {name: (after[name] - before[name]) / options.messages for name in daemons}
    baseline = (each["without"] + each["without, again"]) / 2
    print(f"{options.messages} messages each, {pace:.1f} a second; {len(receiver.spans):,} spans were received")
    for name, seconds in each.items():
        verdict = "" if name.startswith("without") else "ok" if seconds / baseline - 1 < GOAL else "MISS"
        print(f"{name:<15} {seconds * 1000:6.2f} ms a message {seconds / baseline - 1:+7.1%}  {verdict}")
    return int(max(each["default"], each["every sink"]) / baseline - 1 >= GOAL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.messages < 100:
        parser.error("give at least 100 messages, since /proc counts in steps of 10 ms")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(anyio.run(main, Path(scratch), arguments))
