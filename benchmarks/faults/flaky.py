"""The tests' fake platforms, made to fail now and then and to note what they saw."""

import itertools
from contextvars import ContextVar

from tests.platforms.discord import Discord
from tests.platforms.platform import Fault
from tests.platforms.slack import Slack
from tests.platforms.telegram import Telegram

SEND_FAULTS = {"429": Fault("limit"), "500": Fault("error"), "lost answer": Fault("lose")}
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
