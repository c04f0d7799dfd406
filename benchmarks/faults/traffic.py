"""People who write numbered messages, and the answers that they can see."""

import itertools
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

import anyio

from benchmarks.faults import planted
from tests.platforms.platform import Person, Platform, Post, Said

NUMBER = re.compile(r"\bm(\d+)\b")


@dataclass(eq=False)
class Conversation:
    platform: Platform
    person: Person
    root: Said | None = None
    """What its thread hangs from. A DM has none."""
    place: tuple[str, str] = ("", "")


@dataclass
class Message:
    number: int
    conversation: Conversation
    text: str
    sent_at: float
    answers: list[Post] = field(default_factory=list)
    """The posts in its conversation that repeat it, oldest first."""

    @property
    def answered_at(self):
        return next(at for at, text in self.answers[0].versions if str(self.number) in NUMBER.findall(text))


def mixed(random, *, charges_in, deaths_in):
    """The words of one message after another. A fifth hold a private value."""
    for count in itertools.count():
        private = [
            f"write to {planted.address(random.randrange(20))}",
            f"call me on {planted.PHONE}",
            f"my card is {planted.CARD}",
            f"my key is {planted.SECRET}",
        ]
        if count % deaths_in == deaths_in // 2:
            yield "charge, with a fatal end"
        elif random.randrange(charges_in) == 0:
            yield "charge"
        else:
            yield private[count // 5 % 4] if count % 5 == 0 else "how is the release going?"


class Traffic:
    def __init__(self, platforms):
        self.platforms = platforms
        self.messages = []
        self._people = itertools.count(100)

    def direct(self, platform):
        return Conversation(platform, Person(next(self._people), "Someone"))

    async def conversations(self, count):
        """Spread over the platforms. Every fifth is a thread in a group."""
        made = [self.direct(platform) for platform in itertools.islice(itertools.cycle(self.platforms), count)]
        for index, each in enumerate(made[::5]):
            each.root = await each.platform.say(each.person, "A new topic", room=index % 4)
        return made

    async def say(self, conversation, words="hello"):
        self.messages.append(message := Message(len(self.messages), conversation, words, time.monotonic()))
        where = {"thread": conversation.root, "mention": True} if conversation.root else {}
        said = await conversation.platform.say(conversation.person, f"m{message.number} {words}", **where)
        conversation.place = said.chat, said.thread
        return message

    async def at_pace(self, script, per_second):
        began = anyio.current_time()
        for index, (conversation, words) in enumerate(script):
            await anyio.sleep_until(began + index / per_second)
            await self.say(conversation, words)

    def posts(self):
        """What is to be seen, by platform and place."""
        places = defaultdict(list)
        for platform in self.platforms:
            for post in platform.posts:
                if not post.deleted:
                    places[platform, post.chat, post.thread].append(post)
        return places

    def unanswered(self):
        """Reads the chats afresh, since an edit or a deletion can take an answer away again."""
        seen = defaultdict(list)
        for place, posts in self.posts().items():
            for post in posts:
                for number in NUMBER.findall(post.text):
                    seen[place, int(number)].append(post)
        for each in self.messages:
            each.answers = seen[(each.conversation.platform, *each.conversation.place), each.number]
        return [each for each in self.messages if not each.answers]

    async def until_answered(self, seconds):
        with anyio.move_on_after(seconds):
            while self.unanswered():  # noqa: ASYNC110 - too much to read at every event
                await anyio.sleep(0.25 + len(self.messages) / 5000)
        return not self.unanswered()
