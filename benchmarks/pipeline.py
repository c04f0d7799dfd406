"""Runs a three-agent pipeline with a model that forgets or garbles its handoffs, and kills the daemon meanwhile.

    python -m benchmarks.pipeline [--runs 100] [--kills 12] [--seed 1] [--damage lose|rewind]

Each run has a Telegram chat of its own, and is judged by that chat and by `gatehouse tasks --json` alone. The status
is 1 unless every run completes or escalates, with no step committed twice. The seed fixes what the model does in each
step and when the kills are sent; what they hit also depends on the machine. `--damage` tests the judge: between two
kills it loses the inbox's rows, or puts an older database back.
"""

import argparse
import itertools
import json
import random
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from tests.gateway.world import World
from tests.platforms.model import Call
from tests.platforms.platform import Person

CONFIG = """
[agents.writer]
next = "reviewer"
[agents.reviewer]
next = "publisher"
tools = false
[agents.publisher]
"""
NEXT = {"writer": "reviewer", "reviewer": "publisher"}
UPSTREAM = {"reviewer": "writer", "publisher": "reviewer"}
FORGETS = 0.2
GARBLES = 0.2
SENDS_BACK = 0.2
QUIET_SECONDS = 10
VERBS = {"handoff": "handed the work to", "feedback": "sent the work back to"}
HANDOFF_NOTICE = re.compile(rf"\w+ ({'|'.join(VERBS.values())}|needs a person)")


class Script:
    """A request that is made again gets the same decision under a new number, so that the chat can tell them apart."""

    def __init__(self, seed):
        self.seed = seed
        self.asked = Counter()
        self.did = {}
        self.numbers = itertools.count()

    async def __call__(self, request):
        agent = re.search(r"You are the agent (\w+)", request.messages[0]["content"])[1]
        start = max(at for at, each in enumerate(request.messages[1:], 1) if "</channel>" in (each["content"] or ""))
        run, step = map(int, re.search(r"run (\d+) step (\d+)", request.messages[start]["content"]).groups())
        attempt = sum(each["role"] == "assistant" for each in request.messages[start:])
        self.asked[key := (run, step, attempt)] += 1
        chance = random.Random(f"{self.seed} {key}")
        work = "Again." if attempt else f"Work of step {step}, from request {next(self.numbers)}."
        self.did[key], answer = self._decide(chance, agent, work, f"run {run} step {step + 1}", attempt)
        await anyio.sleep(chance.uniform(0, 0.3))
        return answer

    def _decide(self, chance, agent, work, summary, attempt):
        sends_back = agent in UPSTREAM and chance.random() < SENDS_BACK
        if agent not in NEXT and (attempt or not sends_back):
            return "published", f"{work} Published."
        fields = (
            {"to": UPSTREAM[agent], "intent": "feedback"} if sends_back else {"to": NEXT[agent], "intent": "handoff"}
        )
        fields |= {"artifact_type": "notes", "summary": summary}
        slip = chance.random() if agent in NEXT else 1
        if slip < FORGETS:
            return "forgot", work
        if garbled := slip < FORGETS + GARBLES:
            fields |= chance.choice([{"to": "nobody"}, {"to": agent}, {"intent": "done"}, {"summary": ""}])
        if agent == "reviewer":
            ending = "\n---HANDOFF---\n" + "\n".join(f"{name.upper()}: {value}" for name, value in fields.items())
        else:
            ending = Call("handoff", raw='{"to": "rev' if garbled and chance.random() < 0.3 else None, **fields)
        return "garbled" if garbled else fields["intent"], [work, ending]


def expected_notice(task):
    """How the chat should have been told of it."""
    deed = f"{VERBS[task['kind']]} {task['to_agent']}" if task["kind"] in VERBS else "needs a person"
    return f"{task['from_agent']} {deed}: {task['summary']}"


def endings(texts):
    return [text for text in dict.fromkeys(texts) if text.endswith("Published.") or "needs a person" in text]


def faults_in_chat(texts):
    """Telegram cannot be asked whether a send arrived, so the very same text may show twice. Another text may not."""
    texts = list(dict.fromkeys(texts))
    steps = Counter(int(step) for text in texts for step in re.findall(r"Work of step (\d+)", text))
    if not (ends := endings(texts)) or texts[-1] != ends[-1]:
        yield "stalled in silence"
    if len(ends) > 1 or any(count > 1 for count in steps.values()):
        yield "committed a step twice"
    if sorted(steps) != list(range(1, len(steps) + 1)):
        yield "skipped a step"


def judge(chats, tasks):
    faults = [f"run {run} {fault}" for run, texts in chats.items() for fault in faults_in_chat(texts)]
    chains = defaultdict(list)
    for task in tasks:
        chains[task["chain_id"]].append(expected_notice(task))
        if task["kind"] in VERBS and task["state"] not in ("answered", "failed"):
            faults.append(f"chain {task['chain_id']} has a step that is left as {task['state'] or 'nothing'}")
    # A step that is listed twice fails here, since each text of a chat counts once.
    told = Counter(tuple(filter(HANDOFF_NOTICE.match, dict.fromkeys(texts))) for texts in chats.values())
    listed = Counter(map(tuple, chains.values()))
    faults += [f"`tasks` lists a chain that no chat shows: {each}" for each in (listed - told).elements()]
    return faults + [f"a chat shows a chain that `tasks` lacks: {each}" for each in (told - listed).elements()]


def damage(world, how, kill):
    """It strikes after the third kill."""
    older = world.folder / "older"
    if how == "lose" and kill == 2:
        with closing(sqlite3.connect(next(world.data.glob("*.db")))) as database, database:
            database.execute("DELETE FROM inbox")
    elif how == "rewind" and kill == 1:
        shutil.copytree(world.data, older)
    elif how == "rewind" and kill == 2:
        shutil.rmtree(world.data)
        older.rename(world.data)


async def busy(world, telegram, enough):
    """Returns once `enough()`, or when neither the model nor a chat has heard anything for a while."""
    seen = None
    since = 0
    while not enough():
        if seen != (seen := (len(world.model.requests), len(telegram.posts))):
            since = time.monotonic()
        if time.monotonic() - since > QUIET_SECONDS:
            return
        await anyio.sleep(0.01)


async def main(folder, options):
    chance = random.Random(options.seed)
    script = Script(options.seed)
    said = {}
    hit = Counter()
    mid_request = 0
    async with World(folder) as world:
        world.model.default = script
        telegram = await world.add("telegram")
        world.model_keys["stream"] = False  # a draft that a kill cuts off would look like a step of its own

        async def begin(runs):
            for run in runs:
                said[run] = await telegram.say(Person(run, "Amy"), f"run {run} step 1")

        for kill in range(options.kills):
            async with world.process(CONFIG):  # SIGKILL at its end
                await begin(wave := range(1 + kill, 1 + options.runs, options.kills))
                due = len(world.model.requests) + chance.randint(len(wave), 6 * len(wave))
                await busy(world, telegram, lambda due=due: len(world.model.requests) >= due)
                await anyio.sleep(chance.uniform(0, 0.3))
                hit.update(run for run in said if not endings(telegram.texts(said[run])))
                mid_request += bool(world.model.busy)
            damage(world, options.damage, kill)
        async with world.process(CONFIG):
            await begin([run for run in range(1, 1 + options.runs) if run not in said])
            await busy(world, telegram, lambda: False)  # past the last ending, for whatever would run again
            listed = await world.command("tasks", "--json", "--limit", 100_000)
        chats = {run: telegram.texts(said[run]) for run in sorted(said)}

    tasks = [json.loads(line) for line in listed.splitlines()]
    ends = Counter("completed" if "Published." in each else each for texts in chats.values() for each in endings(texts))
    print(f"{options.runs} runs, seed {options.seed}: {dict(ends.most_common())}")
    if failures := Counter(text for texts in chats.values() for text in set(texts) if text.startswith("I ")):
        print(f"Why turns failed: {dict(failures)}")
    print(f"The model's answers: {dict(Counter(script.did.values()).most_common())}")
    print(f"`tasks` lists: {dict(Counter(task['kind'] for task in tasks).most_common())}")
    print(f"{options.kills} kills, {mid_request} during a model request; they hit {len(hit)} runs {hit.total()} times")
    print(f"Model requests: {script.asked.total()}, of which kills repeated {script.asked.total() - len(script.asked)}")
    print(f"Sends repeated word for word: {sum(len(texts) - len(set(texts)) for texts in chats.values())}")
    faults = judge(chats, tasks)
    print("\n".join(f"MISS {fault}" for fault in faults) or "ok: no run stalled, and no step was committed twice")
    return 1 if faults else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--kills", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--damage", choices=("lose", "rewind"))
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.kills < (3 if arguments.damage else 0):
        parser.error("give at least one run, and with --damage at least three kills")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(anyio.run(main, Path(scratch), arguments))
