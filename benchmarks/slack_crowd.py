"""Ten people on Slack each get a 20-second answer at once, with Slack's rate tiers enforced.

    python -m benchmarks.slack_crowd

It runs the real daemon against the tests' fakes, for about a minute and a half. The status is 1 if a goal is missed.
"""

import asyncio
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from benchmarks.streaming import Wait
from tests.gateway.world import World
from tests.platforms.loopback import until
from tests.platforms.platform import Person

PEOPLE = 10
ANSWER_SECONDS = 20
WORD_SECONDS = 0.2
GOAL_SECONDS = 2
CASES = {
    "agent view, one channel (streams)": {"agent_view": True, "room": 0},
    "no agent view, DMs (edits)": {"agent_view": False, "room": None},
}


async def ask(slack, answers, number, room):
    """Returns the seconds from the model's end to the whole answer, and how often the answer grew before."""
    words = int(ANSWER_SECONDS / WORD_SECONDS)
    name = f"question{number}x"
    ended_at = None

    async def note_end():
        nonlocal ended_at
        ended_at = time.monotonic()

    answers[name] = [*[Wait(partial(anyio.sleep, WORD_SECONDS)), "word "] * words, Wait(note_end), "end"]
    said = await slack.say(Person(10 + number, f"Person {number}"), name, room=room, mention=True)
    post = await slack.reply(said, "end", seconds=120)
    assert slack.texts(said) == ["word " * words + "end"]
    return post.versions[-1][0] - ended_at, len(post.versions) - 1


async def measure(folder, label, *, agent_view, room):
    answers = {}
    async with World(folder) as world:
        world.model.default = lambda request: next(answers[name] for name in answers if name in request.prompt)
        slack = await world.add("slack")
        slack.tiers.enforce_all()
        if agent_view:
            slack.add_agent_view()

        def left_behind():
            statuses = sum(status != "active" for status in slack.statuses.values())
            return len(slack.reactions) + len(slack.messages.streams) + statuses

        async with world.process():
            results = await asyncio.gather(*(ask(slack, answers, number, room) for number in range(PEOPLE)))
            with anyio.move_on_after(GOAL_SECONDS):
                await until(lambda: not left_behind())
    delays, drafts = zip(*results, strict=True)
    met = max(delays) <= GOAL_SECONDS and not left_behind()
    print(
        f"{'ok  ' if met else 'MISS'} {label}: whole {min(delays):.2f} to {max(delays):.2f} s after the model's end "
        f"(goal {GOAL_SECONDS} s), after {min(drafts)} to {max(drafts)} drafts; "
        f"{len(slack.tiers.refused)} calls over a tier; {left_behind()} reactions, statuses or streams left behind"
    )
    return met


async def main():
    met = []
    for label, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            met.append(await measure(Path(scratch), label, **case))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(anyio.run(main))
