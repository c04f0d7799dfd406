"""People who write numbered messages, and the answers that they can see."""

import itertools
import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

import anyio

from benchmarks.faults.script import Line
from gateway.domain.notices.turns import TAKEN_ALONG
from tests.platforms.platform import Person, Platform, Post, Said

NUMBER = re.compile(r"\bm(\d+)\b")


@dataclass(eq=False)
class Conversation:
    platform: Platform
    person: Person
    root: Said | None = None
    """What its thread hangs from. A DM has none."""
    room: int | None = None
    place: tuple[str, str] = ("", "")

    @property
    def key(self):
        return self.platform, *self.place


@dataclass
class Message:
    number: int
    conversation: Conversation
    line: Line
    sent_at: float
    said: Said | None = None
    deleted_at: float | None = None
    answers: list[Post] = field(default_factory=list)
    """The posts in its conversation that repeat it, oldest first."""
    files: list[Post] = field(default_factory=list)
    """Those that send its file back."""

    @property
    def answered_at(self):
        return next(at for at, text in self.answers[0].versions if str(self.number) in NUMBER.findall(text))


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
            each.room = index % 4
            each.root = await each.platform.say(each.person, "A new topic", room=each.room)
        return made

    async def say(self, conversation, line="hello"):
        """`line` is a `Line`, or only its words."""
        line = Line(line) if isinstance(line, str) else line
        self.messages.append(message := Message(len(self.messages), conversation, line, time.monotonic()))
        text = f"m{message.number} {line.words}"
        if line.deleted_after is not None:
            text += f"\nwithdrawn{message.number}x"
        where = {"thread": conversation.root, "mention": True} if conversation.root else {}
        message.said = await conversation.platform.say(conversation.person, text, upload=line.upload, **where)
        conversation.place = message.said.chat, message.said.thread
        return message

    async def at_pace(self, script, per_second):
        began = anyio.current_time()
        async with anyio.create_task_group() as deletions:
            for index, (conversation, line) in enumerate(script):
                await anyio.sleep_until(began + index / per_second)
                message = await self.say(conversation, line)
                if message.line.deleted_after is not None:
                    deletions.start_soon(self._delete_later, message)

    async def _delete_later(self, message):
        await anyio.sleep(message.line.deleted_after)
        message.deleted_at = time.monotonic()
        await message.conversation.platform.delete(message.said)

    def posts(self):
        """What is to be seen, by platform and place."""
        places = defaultdict(list)
        for platform in self.platforms:
            for post in platform.posts:
                if not post.deleted:
                    places[platform, post.chat, post.thread].append(post)
        return places

    def transcript(self):
        """Every chat as it is now, with monotonic times, for finding out why a check failed."""
        lines = [
            (each.conversation.key, each.sent_at, f"m{each.number} {each.line.words}, deleted at {each.deleted_at}")
            for each in self.messages
        ]
        for place, posts in self.posts().items():
            for post in posts:
                shown = post.raw["file"].name if "file" in post.raw else post.text
                lines.append((place, post.versions[0][0], f"    until {post.versions[-1][0]:.2f}: {shown!r}"))
        rows = sorted((platform.name, *place, at, text) for (platform, *place), at, text in lines)
        return "".join(f"{name} {chat} {thread} {at:.2f} {text}\n" for name, chat, thread, at, text in rows)

    def unanswered(self):
        """Reads the chats afresh, since an edit or a deletion can take an answer away again."""
        answers = defaultdict(list)
        files = defaultdict(list)
        places = self.posts()
        for place, posts in places.items():
            for post in posts:
                file = post.raw.get("file")
                for number in NUMBER.findall(file.name if file else post.text):
                    (files if file else answers)[place, int(number)].append(post)
        for each in self.messages:
            each.answers = answers.get((each.conversation.key, each.number), [])
            each.files = files.get((each.conversation.key, each.number), [])
        waiting = (each for each in self.messages if not (each.answers or each.deleted_at))
        return [each for each in waiting if not self._was_taken_along(each, places[each.conversation.key])]

    def _was_taken_along(self, message, posts):
        """Whether the chat was told that it was dropped with another message of its turn, which was deleted."""
        told_at = [post.versions[-1][0] for post in posts if post.text.startswith(TAKEN_ALONG.template)]
        near = self.messages if told_at else ()
        deleted_at = [each.deleted_at for each in near if each.deleted_at and each.conversation is message.conversation]
        # A notice that follows the answer to a later message is about another turn.
        later = (each for each in near[message.number :] if each.conversation is message.conversation and each.answers)
        until = next((each.answered_at for each in later), math.inf)
        return any(max(message.sent_at, deleted) < told < until for deleted in deleted_at for told in told_at)

    async def until_answered(self, seconds):
        with anyio.move_on_after(seconds):
            while self.unanswered():  # noqa: ASYNC110 - too much to read at every event
                await anyio.sleep(0.25 + len(self.messages) / 5000)
        return not self.unanswered()
