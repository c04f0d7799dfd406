"""What every chat platform's fake can do, so that one test runs against all of them."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from tests.platforms.loopback import LoopbackServer, changed, until


@dataclass(frozen=True)
class Person:
    number: int
    name: str
    is_bot: bool = False


AMY = Person(1, "Amy")
BEN = Person(2, "Ben")
ROBOT = Person(3, "Robot", is_bot=True)


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    media_type: str = "application/octet-stream"
    voice: bool = False
    """Recorded with the platform's own microphone button."""
    declared_size: int | None = None


@dataclass(frozen=True)
class Said:
    """A person's message. `chat` and `thread` are where the answer should land, in the platform's ids."""

    chat: str
    thread: str
    id: str


@dataclass
class Post:
    """One of the bot's messages. `text` is what a reader sees, and `raw` the arguments of the last send or edit."""

    chat: str
    thread: str
    id: str
    text: str
    raw: dict
    versions: list[tuple[float, str]] = field(default_factory=list)
    """Every text that it has shown, with the monotonic time."""
    deleted: bool = False
    button_data: dict[str, str] = field(default_factory=dict)
    """What a press of each label hands back."""

    @property
    def buttons(self):
        return list(self.button_data)


@dataclass(frozen=True)
class Fault:
    """What happens to one send: `limit` (429), `refuse` (for good), `error` (500, not posted), `lose` (posted, but
    the connection breaks before the answer), `hang` (not posted, never answered)."""

    kind: str
    retry_after: int = 1


class Platform(LoopbackServer):
    name = ""
    features = frozenset()
    """Of: groups, threads, replies, edits, deletions, bots, files, backfill, socket, reconcile, buttons, reactions."""

    def __init__(self):
        self.posts = []
        self.faults = deque()
        """Taken one for each attempt to send a new message. None lets an attempt through."""
        self.attempts = []
        """The monotonic time of each attempt to send a new message."""
        self.unacknowledged = {}
        """Events that the platform has not been told were received."""
        self.typing = []
        """The chat of each typing sign, status or reaction that was shown."""
        self.enforces_rates = False
        """Whether sends and edits meet the platform's published rate limits."""
        self.rate_clock = time.monotonic
        self.limited = 0
        """How many calls those limits have refused."""
        self._recent_calls = defaultdict(deque)
        self.downloads = 0
        self.download_status = 200
        self.webhook_url = ""
        """Where a platform that posts webhooks posts them. Whoever starts the listener sets it."""

    def settings(self):
        """The keys of `[channels.<name>]` that lead here."""
        raise NotImplementedError

    def wrong_settings(self):
        """The same, with a well-formed credential that the platform rejects."""
        raise NotImplementedError

    def user_id(self, person):
        """The id that `allow` takes."""
        raise NotImplementedError

    async def say(self, person, text, *, room=None, thread=None, mention=False, reply_to=None, upload=None):
        """Writes in the person's DM, or in group number `room` (0 to 3), and returns a `Said`.

        `thread` is a `Said` whose thread or topic to write in, opened if need be. `reply_to` is a `Said` or a `Post`.
        A socket or polling platform returns at once; a webhook platform, when its post has been answered or has failed.
        """
        raise NotImplementedError

    async def press(self, person, post, label):
        """Presses one of `post.buttons`, and returns a `Said`. Like `say`, it does not wait for the bot."""
        raise NotImplementedError

    async def react(self, person, post, emoji="👎", *, added=True):
        """Adds or removes 👎, 👎🏽 or 👍 on a `Post`. It is delivered only if the bot has asked for reactions."""
        raise NotImplementedError

    async def edit(self, said, text):
        raise NotImplementedError

    async def delete(self, said):
        raise NotImplementedError

    async def delete_room(self, said):
        """Deletes the group that the message is in. Slack and Discord report that."""
        raise NotImplementedError

    async def redeliver(self, said):
        """Delivers the same message again, as the platform's retries do."""
        raise NotImplementedError

    async def send_malformed(self):
        """Delivers a message event that lacks what every message has."""
        raise NotImplementedError

    async def send_oddities(self, person):
        """Delivers what the adapter has no use for: a sticker, a poll, an event type from the future."""
        raise NotImplementedError

    async def drop_connections(self):
        raise NotImplementedError

    def next_fault(self):
        """For subclasses: counts an attempt to send, and says what goes wrong with it."""
        self.attempts.append(time.monotonic())
        changed()
        return self.faults.popleft() if self.faults else None

    def over_rate(self, *limits):
        """For subclasses: counts a call against each `(bucket, calls, seconds)`. Returns the seconds to wait, or 0."""
        if not self.enforces_rates:
            return 0
        moment = self.rate_clock()
        for bucket, calls, seconds in limits:
            recent = self._recent_calls[bucket]
            while recent and recent[0] <= moment - seconds:
                recent.popleft()
            if len(recent) >= calls:
                self.limited += 1
                return recent[0] + seconds - moment
        for bucket, _, _ in limits:
            self._recent_calls[bucket].append(moment)
        return 0

    def show(self, chat, thread, message_id, text, raw, buttons=()):
        """For subclasses: records a new message of the bot's, or an edit of one."""
        post = next((each for each in self.posts if (each.chat, each.id) == (chat, message_id)), None)
        if post is None:
            self.posts.append(post := Post(chat, thread, message_id, text, raw))
        post.text = text
        post.raw = raw
        post.button_data.update(buttons)
        post.versions.append((time.monotonic(), text))
        changed()
        return post

    def posts_in(self, said):
        return [
            post for post in self.posts if (post.chat, post.thread) == (said.chat, said.thread) and not post.deleted
        ]

    def texts(self, said):
        return [post.text for post in self.posts_in(said)]

    async def reply(self, said, containing="", seconds=30):
        """Waits for a post in the message's conversation that holds the text."""
        return await until(lambda: next((p for p in self.posts_in(said) if containing in p.text), None), seconds)
