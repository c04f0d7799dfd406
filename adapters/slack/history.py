"""Reads a Slack chat's history on request, and works out who may read it."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import anyio
from cachetools import TTLCache
from pydantic import ValidationError

from adapters.adapter import ConnectionLostError
from adapters.calls import CallError, with_retries
from adapters.history import MOST_THREADS, READ_SECONDS, History, Location, Posted, Transcript, latest_of
from adapters.message import Address, Sender
from adapters.slack.api import PAGE_SIZE, Api, Json
from adapters.slack.directory import MAX_LOOKUPS, Directory
from adapters.slack.payloads import SPOKEN, Post
from adapters.slack.translate import CHANNEL, ids_in, is_own, to_message

ROOTS_BEFORE = timedelta(days=7)
"""Slack lists a thread only at its first message, so this much before a span is searched for threads that go on."""
MOST_PAGES = 5
MOST_LIST_PAGES = 25
LIST_PAGE_SIZE = 999
LONGEST_WAIT = 5
MOST_USER_LOOKUPS = 20
"""Past this many people, one listing of the workspace takes fewer calls."""
_LINK = re.compile(r"https://[\w.-]*slack(?:-gov)?\.com/archives/([CDG][A-Z0-9]+)(?:/p(\d{10})(\d{6}))?")
_THREAD = re.compile(r"thread_ts=(\d+\.\d+)")
_ID = re.compile(r"(?:<?#)?([CDG][A-Z0-9]+)(?:\|[^>]*)?>?")
_SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")
_NOT_FULL_MEMBER = ("is_restricted", "is_ultra_restricted", "is_stranger")


class SlackHistory(History):
    """Who is in a chat is asked anew each time, so that someone who has just left it learns nothing more."""

    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._call = with_retries(2, LONGEST_WAIT)(api.call)
        self._identity: Json = {}
        self._listed_users: TTLCache[str, dict[str, Json]] = TTLCache(1, ttl=60)

    async def locate(self, reference: str, here: Address) -> Location | None:
        if link := _LINK.search(reference):
            message_id = f"{link[2]}.{link[3]}" if link[2] else ""
            thread = _THREAD.search(reference)
            return Location(place=_place(link[1], thread[1] if thread else message_id), message_id=message_id)
        name = reference.removeprefix("#").casefold()
        if found := _ID.fullmatch(reference):
            return Location(place=_place(found[1]))
        for chat in await self._list("users.conversations", "channels", types="public_channel,private_channel"):
            if name == str(chat.get("name", "")).casefold():
                return Location(place=_place(chat["id"]))
        return None

    async def is_member(self, place: Address, user_id: str) -> bool:
        return user_id in await self._members(place)

    async def may_post(self, place: Address, user_id: str) -> bool:
        info = await self._info(place)
        if info.get("is_archived") or info.get("is_read_only") or info.get("is_thread_only"):
            return False
        restricted_to = (info.get("properties") or {}).get("posting_restricted_to") or {}
        if restricted_to and user_id not in (restricted_to.get("user") or ()):
            return False
        return await self.is_member(place, user_id)

    async def is_visible_to_all(self, place: Address, audience: Address) -> bool:
        if place.chat_id == audience.chat_id:
            return True
        source = await self._info(place)
        here = await self._info(audience)
        if any(here.get(flag) for flag in _SHARED):
            return False  # it may be public in a workspace that we cannot see into
        if _is_public(here) and not _is_public(source):
            return False
        if not (present := await self._members(audience)):
            return False
        others = await self._users(present - await self._members(place))
        people = [user for user in others.values() if not (user.get("is_bot") or user.get("deleted"))]
        team = (await self._me()).get("team_id")
        # Only a full member of the workspace can open a public channel without being in it.
        return all(_is_public(source) and _is_full_member(user, team) for user in people)

    async def readers(self, place: Address) -> Sequence[Sender] | None:
        info = await self._info(place)
        if _is_public(info) or any(info.get(flag) for flag in _SHARED):
            return None
        team = (await self._me()).get("team_id")
        users = await self._users(await self._members(place))
        return [
            replace(self._directory.sender(key), external=user.get("team_id") != team)
            for key, user in users.items()
            if not (user.get("is_bot") or user.get("deleted"))
        ] or None

    async def read(self, place: Address, since: datetime | None, until: datetime | None, limit: int) -> Transcript:
        start = since.timestamp() if since else 0.0
        deadline = anyio.current_time() + READ_SECONDS
        if place.thread_id:
            posts, is_whole = await self._thread(place.chat_id, place.thread_id, start, until)
            transcript = Transcript(posts=await self._posted(place, posts), unread_threads=int(not is_whole))
            return latest_of(transcript, limit)
        top, has_older = await self._top_level(place.chat_id, since, until, limit)
        active = [post for post in top if post.latest_reply and float(post.latest_reply) >= start]
        active.sort(key=lambda post: -float(post.latest_reply or 0))
        posts = [post for post in top if float(post.ts) >= start]
        unread = len(active)
        with anyio.CancelScope(deadline=deadline), suppress(CallError):
            for root in active[:MOST_THREADS]:
                thread, is_whole = await self._thread(place.chat_id, root.ts, start, until)
                posts += thread
                unread -= is_whole
        oldest = datetime.fromtimestamp(float(top[-1].ts), UTC) if has_older and top else None
        transcript = Transcript(posts=await self._posted(place, posts), complete_after=oldest, unread_threads=unread)
        return latest_of(transcript, limit)

    async def message(self, location: Location) -> Posted | None:
        place = location.place
        ts = location.message_id
        try:
            page = await self._call(
                "conversations.replies",
                channel=place.chat_id,
                ts=place.thread_id or ts,
                oldest=ts,
                latest=ts,
                inclusive=True,
            )
        except CallError as error:
            if error.code == "thread_not_found":
                return None
            raise
        posts = [post for post in _posts_in(page) if post.ts == ts]
        return next(iter(await self._posted(place, posts)), None)

    async def _top_level(
        self, chat: str, since: datetime | None, until: datetime | None, limit: int
    ) -> tuple[list[Post], bool]:
        """The newest first, and whether the span holds more."""
        start = since.timestamp() if since else 0.0
        bounds = {"oldest": _ts(since and since - ROOTS_BEFORE), "latest": _ts(until)}
        posts: list[Post] = []
        has_more = False
        try:
            async with aclosing(
                self._pages("conversations.history", MOST_PAGES, PAGE_SIZE, channel=chat, **bounds)
            ) as pages:
                async for page in pages:
                    posts += _posts_in(page)
                    has_more = bool(_cursor(page))
                    if sum(float(post.ts) >= start for post in posts) >= limit:
                        break
        except CallError:
            if not posts:
                raise
        return posts, has_more and not (posts and float(posts[-1].ts) < start)

    async def _thread(self, chat: str, root: str, start: float, until: datetime | None) -> tuple[list[Post], bool]:
        """Its first message and its replies in the span, and whether those are all."""
        bounds = {"oldest": f"{start:.6f}" if start else None, "latest": _ts(until)}
        pages = [
            page
            async for page in self._pages(
                "conversations.replies", MOST_PAGES, PAGE_SIZE, channel=chat, ts=root, **bounds
            )
        ]
        return [post for page in pages for post in _posts_in(page)], not _cursor(pages[-1])

    async def _posted(self, place: Address, posts: list[Post]) -> list[Posted]:
        spoken = {post.ts: post for post in posts if post.subtype in SPOKEN}.values()
        ordered = sorted(spoken, key=lambda post: (float(post.thread_ts or post.ts), float(post.ts)))
        ids = list(dict.fromkeys(each for post in ordered for each in ids_in(post)))
        for first in range(0, min(len(ids), 4 * MAX_LOOKUPS), MAX_LOOKUPS):
            await self._directory.learn(ids[first : first + MAX_LOOKUPS])
        workspace = str((await self._me()).get("url") or "https://slack.com").rstrip("/")
        found = []
        for post in ordered:
            is_reply = post.thread_ts not in (None, post.ts)
            link = f"{workspace}/archives/{place.chat_id}/p{post.ts.replace('.', '')}"
            found.append(
                Posted(
                    message=to_message(place.chat_id, post, self._directory),
                    link=f"{link}?thread_ts={post.thread_ts}" if is_reply else link,
                    is_reply=is_reply,
                    is_own=is_own(post, self._directory),
                )
            )
        return found

    async def _me(self) -> Json:
        self._identity = self._identity or await self._call("auth.test")
        return self._identity

    async def _info(self, place: Address) -> Json:
        return dict((await self._call("conversations.info", channel=place.chat_id)).get("channel") or {})

    async def _members(self, place: Address) -> set[str]:
        return set(await self._list("conversations.members", "members", channel=place.chat_id))

    async def _users(self, ids: set[str]) -> dict[str, Json]:
        """Someone whom Slack does not describe, such as an outsider, gets an empty entry."""
        ids = ids - {self._directory.user_id}
        if len(ids) <= MOST_USER_LOOKUPS:
            return {each: (await self._call("users.info", user=each)).get("user") or {} for each in ids}
        if (listed := self._listed_users.get("all")) is None:
            kept = ("team_id", "is_bot", "deleted", *_NOT_FULL_MEMBER)
            users = await self._list("users.list", "members")
            listed = self._listed_users["all"] = {user["id"]: {key: user.get(key) for key in kept} for user in users}
        return {each: listed.get(each, {}) for each in ids}

    async def _list(self, method: str, key: str, **arguments: object) -> list[Any]:
        """All of a list, or an error: part of a chat's members says nothing of who reads it."""
        pages = [page async for page in self._pages(method, MOST_LIST_PAGES, LIST_PAGE_SIZE, **arguments)]
        if _cursor(pages[-1]):
            raise ConnectionLostError(f"Slack's {method} lists more than can be checked")
        return [each for page in pages for each in page.get(key) or []]

    async def _pages(self, method: str, most: int, size: int, /, **arguments: Any) -> AsyncGenerator[Json, None]:
        cursor = None
        for _ in range(most):
            yield (page := await self._call(method, limit=size, cursor=cursor, **arguments))
            if not (cursor := _cursor(page)):
                return


def _place(chat: str, thread: str = "") -> Address:
    return Address(channel=CHANNEL, chat_id=chat, thread_id=thread, direct=chat.startswith("D"))


def _ts(moment: datetime | None) -> str | None:
    return f"{max(moment.timestamp(), 0):.6f}" if moment else None


def _cursor(page: Json) -> str:
    return str((page.get("response_metadata") or {}).get("next_cursor") or "")


def _posts_in(page: Json) -> list[Post]:
    try:
        return [Post.model_validate(each) for each in page.get("messages") or []]
    except ValidationError:
        raise ConnectionLostError("Slack's history could not be understood") from None


def _is_public(info: Json) -> bool:
    if info.get("is_im") or info.get("is_mpim"):
        return False
    if "is_private" not in info:
        raise ConnectionLostError("Slack did not say whether the chat is private")
    return not info["is_private"]


def _is_full_member(user: Json, team: object) -> bool:
    return bool(team) and user.get("team_id") == team and not any(user.get(flag) for flag in _NOT_FULL_MEMBER)
