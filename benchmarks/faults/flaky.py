"""The tests' fakes, made to fail now and then and to note what they saw."""

import asyncio
import itertools
import re
from contextvars import ContextVar

import anyio

from benchmarks.faults.planted import found_in
from tests.platforms.discord import Discord
from tests.platforms.model import BrokenStream, Call, Failure, Model
from tests.platforms.platform import Fault
from tests.platforms.slack import Slack
from tests.platforms.telegram import Telegram

SEND_FAULTS = {"429": Fault("limit"), "500": Fault("error"), "lost answer": Fault("lose")}
MODEL_FAULTS = ("429", "500", "hang", "broken stream", "slow stream")
OPENING = "Let me see."
_fault = ContextVar("fault", default=None)


def fault_sequence(random, kinds, size):
    """Each `size` draws hold every kind once, and otherwise None, so that even a short run meets them all."""
    while True:
        yield from random.sample([*kinds, *[None] * (size - len(kinds))], size)


class Flaky:
    def __init__(self, happened):
        super().__init__()
        self.fault_sequence = itertools.repeat(None)
        self._happened = happened
        self.unconfirmed = set()
        """The ids of posts whose sender never got the answer."""

    def next_fault(self):
        _fault.set(kind := next(self.fault_sequence))
        if kind:
            self._happened[f"{self.name}: {kind}"] += 1
        return SEND_FAULTS.get(kind)

    def show(self, *details):
        post = super().show(*details)
        if len(post.versions) == 1 and _fault.get():
            self.unconfirmed.add(post.id)
        return post


class FlakySlack(Flaky, Slack):
    @property
    def connections(self):
        return self.opened


class FlakyDiscord(Flaky, Discord):
    @property
    def connections(self):
        return len(self.gateway.identifies) + self.gateway.resumes


class FlakyTelegram(Flaky, Telegram):
    _dropping = False

    async def drop_connections(self):
        """A daemon that is behind has no poll open, so this breaks the answer to its next."""
        self._dropping = True

    async def _get_updates(self, arguments, transport):
        updates = await super()._get_updates(arguments, transport)
        if self._dropping:
            self._dropping = False
            transport.abort()
        return updates

    @property
    def connections(self):
        return len(self.calls["getMe"])


class Pause(asyncio.Event):
    """As a chunk: long enough for a draft to be posted."""

    async def wait(self):
        await anyio.sleep(2)


class FlakyModel(Model):
    """Repeats each message of the turn, after charging for those that ask for it."""

    def __init__(self, happened):
        super().__init__()
        self.default = self._answer
        self.fault_sequence = itertools.repeat(None)
        self._happened = happened
        self.leaks = set()
        self.asked_count = 0
        self.seconds = 0
        self.open = asyncio.Event()
        """While it is clear, every request waits."""
        self.open.set()

    async def _answer(self, request):
        self.leaks |= {f"{each} in a model request" for each in found_in(request.everything.encode())}
        self.requests.clear()
        self.asked_count += 1
        await self.open.wait()
        await anyio.sleep(self.seconds)
        prompt = next(each["content"] for each in reversed(request.messages) if each["role"] == "user")
        prompt = prompt if isinstance(prompt, str) else "\n".join(each["text"] for each in prompt)
        lines = re.findall(r"\bm(\d+) (.*)\n</channel>", prompt)
        calls = [
            Call("mcp__ledger__charge", number=int(number), fatal="fatal" in words)
            for number, words in lines
            if words.startswith("charge") and not request.results
        ]
        answer = calls or ["\n\n".join(f"m{number} {words}" for number, words in lines) or "Nothing to repeat."]
        if kind := next(self.fault_sequence):
            self._happened[f"model: {kind}"] += 1
        match kind:
            case "429" | "500":
                return Failure(int(kind), retry_after=1)
            case "hang":
                return [asyncio.Event()]
            case "broken stream":
                return [OPENING, BrokenStream]
            case "slow stream":
                return [f"{OPENING}\n\n", Pause(), *answer]
        return answer
