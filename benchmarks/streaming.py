"""Times a streamed answer's first words, and holds a 60-second answer's edits against each platform's rate.

    python -m benchmarks.streaming

It runs the real daemon against the tests' fakes, for about five minutes. The status is 1 if a goal is missed.
"""

import asyncio
import itertools
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from tests.gateway.world import World
from tests.platforms.loopback import until
from tests.platforms.platform import AMY

FIRST_WORDS_GOAL = 1.5
QUICK = 0
SLOW = 3
TRIES = 3
WORD_SECONDS = 0.2
LONG_SECONDS = 60
# (writes, seconds). Slack's are Tier 3 for edits and Tier 4 for streams, and Telegram's are from its FAQ. Discord
# publishes none; this one is observed. In a Telegram DM the draft is a preview, which is not edited.
RATES = {
    ("slack", "DM"): [(50, 60)],
    ("slack", "group"): [(100, 60)],
    ("discord", "DM"): [(5, 5)],
    ("discord", "group"): [(5, 5)],
    ("telegram", "group"): [(1, 1), (20, 60)],
}
ASKED = itertools.count()


class Wait(asyncio.Event):
    """As a chunk of the fake model's answer: it goes on once `until_done` returns."""

    def __init__(self, until_done):
        super().__init__()
        self.wait = until_done


async def stream(answers, platform, place, *, thinking, seconds):
    """Returns when the model's first token went out, and when the platform took the message and each edit of it.

    The last word follows an edit at once, which is the worst case for the gap before the final edit.
    """
    name = f"question{next(ASKED)}x"
    words = int(seconds / WORD_SECONDS)
    first_token = None

    async def think():
        nonlocal first_token
        await anyio.sleep(thinking)
        first_token = time.monotonic()

    def caught_up():
        return any(post.text.split() == [name, *["word"] * words] for post in platform.posts)

    answers[name] = [
        Wait(think),
        name,
        *[Wait(partial(anyio.sleep, WORD_SECONDS)), " word"] * words,
        Wait(partial(until, caught_up)),
        " end",
    ]
    in_group = {"room": 0, "mention": True} if place == "group" else {}
    post = await platform.reply(await platform.say(AMY, name, **in_group), name)
    await until(lambda: post.text.endswith("end"), seconds + 30)
    return first_token, [at for at, _ in post.versions]


async def first_words(answers, platform, place, thinking):
    delays = []
    for _ in range(TRIES):
        first_token, writes = await stream(answers, platform, place, thinking=thinking, seconds=1)
        delays.append(writes[0] - first_token)
        await anyio.sleep(3.5 if place == "group" else 1.5)  # or the next draft would wait its turn behind this one
    return max(delays)


async def measure(answers, platform, place):
    """Prints one chat's figures, and says whether they meet the goals."""
    quick, slow = [await first_words(answers, platform, place, thinking) for thinking in (QUICK, SLOW)]
    _, writes = await stream(answers, platform, place, thinking=QUICK, seconds=LONG_SECONDS)
    *gaps, last_gap = (later - earlier for earlier, later in itertools.pairwise(writes))
    checks = {
        f"first words after {quick:.2f} s (quick first token), {slow:.2f} s (slow); goal {FIRST_WORDS_GOAL} s": (
            max(quick, slow) <= FIRST_WORDS_GOAL
        )
    }
    for allowed, window in RATES[platform.name, place]:
        most = max(sum(start <= at < start + window for at in writes) for start in writes)
        checks[f"at most {most} writes in {window} s; the rate is {allowed}"] = most <= allowed
    print(
        f"{platform.name} {place}: {len(writes) - 1} edits; shortest gap {min(gaps):.2f} s, "
        f"and {last_gap:.2f} s before the final edit"
    )
    for figure, met in checks.items():
        print(f"  {'ok  ' if met else 'MISS'} {figure}")
    return all(checks.values())


async def main(folder):
    answers = {}
    met = []
    async with World(folder) as world:
        world.model.default = lambda request: next(answers[name] for name in answers if name in request.prompt)
        platforms = [await world.add(name) for name in ("slack", "discord", "telegram")]
        async with world.process():
            for place in ("DM", "group"):  # in turn, since Slack's rate is for the whole workspace
                editing = [platform for platform in platforms if (platform.name, place) in RATES]
                met += await asyncio.gather(*(measure(answers, platform, place) for platform in editing))
    return 0 if all(met) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(anyio.run(main, Path(scratch)))
