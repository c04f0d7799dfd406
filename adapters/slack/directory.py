"""Who the bot is, and what Slack says of the people, channels and files that messages refer to."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import anyio
from cachetools import LRUCache

from adapters.calls import CallError
from adapters.locks import Locks
from adapters.message import Sender
from adapters.slack.api import BOT_TOKEN_FIX, Api, Json
from adapters.slack.manifests import AGENT_SCOPE

LOOKUP_SECONDS = 1.5  # half of the time that Slack allows for an acknowledgement
FRESH_SECONDS = 3600
RETRY_SECONDS = 30
GROUP_SECONDS = 60
MAX_ENTRIES = 5000
MAX_LOOKUPS = 50
USER = ("users.info", "user")
CHANNEL = ("conversations.info", "channel")
FILE = ("files.info", "file")
LOOKUPS = {"U": USER, "W": USER, "C": CHANNEL, "G": CHANNEL, "F": FILE}


class Directory:
    """Caches Slack's answers by id. The first letter of an id says whether it is a user, a channel or a file."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._entries: LRUCache[str, tuple[float, Json]] = LRUCache(MAX_ENTRIES)
        self._lookup_locks = Locks()
        self._groups: dict[str, set[str]] = {}
        self.user_id = self.bot_id = self._team = self._enterprise = ""

    @property
    def is_agent(self) -> bool:
        """Whether the app has the agent view. Switching that on is what gives an app this scope."""
        return AGENT_SCOPE in (self._api.scopes or ())

    async def sign_in(self) -> None:
        me = await self._api.call("auth.test")
        if not me.get("bot_id"):
            raise CallError("credentials", f"Slack's token is not a bot's token: {BOT_TOKEN_FIX}")
        self.user_id = me["user_id"]
        self.bot_id = me["bot_id"]
        self._team = me["team_id"]
        self._enterprise = me.get("enterprise_id") or ""
        # Before the first message, because an access list may deny a group.
        await self._load_groups()

    async def refresh_groups(self) -> None:
        """Runs until cancelled, or until the token is revoked: this is the call that notices."""
        while True:
            await anyio.sleep(GROUP_SECONDS)
            try:
                await self._load_groups()
            except CallError as error:
                if error.failure == "credentials":
                    raise

    async def _load_groups(self) -> None:
        try:
            listed = (await self._api.call("usergroups.list", include_users=True)).get("usergroups") or []
        except CallError as error:
            if not error.final:
                raise
            listed = []  # the scope is optional, and the free plan has no user groups
        self._groups = defaultdict(set)
        for group in listed:
            for user in group.get("users") or []:
                self._groups[user].add(group["id"])

    async def learn(self, ids: Iterable[str]) -> None:
        """Looks up what is not known yet, side by side and within a deadline. It never fails."""
        wanted = [each for each in dict.fromkeys(ids) if each[:1] in LOOKUPS][:MAX_LOOKUPS]
        if stale := list(filter(self._is_stale, wanted)):
            with anyio.move_on_after(LOOKUP_SECONDS):
                async with anyio.create_task_group() as tasks:
                    for each in stale:
                        tasks.start_soon(self._look_up, each)

    def _is_stale(self, key: str) -> bool:
        return key not in self._entries or self._entries[key][0] < time.monotonic()

    async def _look_up(self, key: str) -> None:
        method, field = LOOKUPS[key[0]]
        async with self._lookup_locks[key]:
            if not self._is_stale(key):
                return
            entry = self.get(key)  # an old answer is better than none
            lifetime = RETRY_SECONDS
            try:
                with suppress(CallError):
                    answer = await self._api.call(
                        method, token=None, **{field: key}, include_locale=field == "user" or None
                    )
                    entry = answer.get(field) or {}
                    lifetime = FRESH_SECONDS
            finally:
                self._entries[key] = (time.monotonic() + lifetime, entry)

    def get(self, key: str) -> Json:
        return self._entries[key][1] if key in self._entries else {}

    def name(self, key: str) -> str:
        entry = self.get(key)
        if entry.get("is_private"):
            return ""  # anyone can type the id of a private channel that only the bot is in
        profile = entry.get("profile") or {}
        return str(profile.get("display_name") or profile.get("real_name") or entry.get("name") or "")

    def chat_name(self, chat: str) -> str:
        """For a message that was written there, so a private channel's name is given too."""
        entry = self.get(chat)
        return "" if entry.get("is_mpim") else str(entry.get("name") or "")

    def team_of(self, user: str) -> str:
        return str(self.get(user).get("team_id") or self._team)

    async def direct_chat(self, user: str) -> str:
        """The id of the bot's DM with this person. Raises `CallError`."""
        return str((await self._api.call("conversations.open", users=user))["channel"]["id"])

    def sender(
        self, user: str, *, name: str = "", is_bot: bool = False, team: str = "", inside: bool = False
    ) -> Sender:
        """`team` is the author's according to the message. `inside` says that no other organisation is in the chat."""
        return Sender(
            id=user,
            name=self.name(user) or name,
            is_bot=is_bot or user == "USLACKBOT" or bool(self.get(user).get("is_bot")),
            external=user != self.user_id and self._is_external(self.get(user), team, inside),
            groups=frozenset(self._groups.get(user, ())),
            timezone=str(self.get(user).get("tz") or ""),
            language=str(self.get(user).get("locale") or ""),
        )

    def _is_external(self, user: Json, team: str, inside: bool) -> bool:
        """Someone counts as external unless there is evidence that they belong to this organisation."""
        ours = {self._team, self._enterprise} - {""}
        if user.get("is_stranger"):
            return True
        if user.get("team_id"):
            # On Enterprise Grid, colleagues belong to other workspaces of the same organisation.
            return not ours & {user["team_id"], (user.get("enterprise_user") or {}).get("enterprise_id")}
        if inside and (self._enterprise or not team):
            return False
        return team not in ours
