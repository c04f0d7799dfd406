"""Bolt's listeners: what each of Slack's events means."""

import logging
import re
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult

from adapters.buttons import command_of
from adapters.message import Deletion, Edit, Malformed
from adapters.slack.api import Api, Json
from adapters.slack.backfill import NOWHERE, Feed
from adapters.slack.decode import mentioned_ids
from adapters.slack.directory import Directory
from adapters.slack.payloads import SPOKEN, Command, MessageEvent, Post, Press, Reacted
from adapters.slack.translate import (
    CHANNEL,
    address_of,
    command_to_message,
    ids_in,
    is_offered,
    key_of,
    press_to_message,
    to_message,
    to_reaction,
)

_THUMBS_DOWN = re.compile(r"(-1|thumbsdown)(::skin-tone-\d)?")


class Events:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._directory = directory
        self._app = AsyncApp(
            name="gatehouse",
            client=api.client,
            logger=logging.Logger("bolt", logging.CRITICAL),  # it would log whole payloads and exceptions
            # Bolt's own asks Slack on the first event, and drops that event if the call fails.
            authorize=_authorize,
            process_before_response=True,
            # The adapter checks a webhook's signature itself, because Bolt would parse the body first.
            request_verification_enabled=False,
            # The history needs the same filter, so `is_offered` has it.
            ignoring_self_events_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        self._app.event("message")(self._on_message)
        self._app.event("app_mention")(self._on_message)
        self._app.event("agent_session_stopped")(self._on_stop_button)
        self._app.event("reaction_added")(self._on_reaction)
        self._app.event("reaction_removed")(self._on_reaction)
        self._app.command(re.compile(""))(self._on_command)  # under any name that the admin has given it
        self._app.block_action(re.compile(""))(self._on_press)
        self._app.event(re.compile(""))(_ignore)

    async def dispatch(self, payload: Json, feed: Feed) -> None:
        """Returns when the payload may be acknowledged, even one that we have no use for or cannot read."""
        try:
            request = AsyncBoltRequest(body=payload, mode="socket_mode", context={"feed": feed})
            readable = (await self._app.async_dispatch(request)).status != 500
        except Exception:  # Bolt reads some fields before its own error handling starts
            readable = False
        if not readable:
            await feed.offer(NOWHERE, (), lambda: Malformed(channel=CHANNEL, reason="an event is unreadable"))
        feed.check()

    async def _on_message(self, body: Json, feed: Feed) -> None:
        event, directory = MessageEvent.model_validate(body["event"]), self._directory
        chat, shared = event.channel, body.get("is_ext_shared_channel")
        if event.subtype in SPOKEN:
            post = Post.model_validate(body["event"])
            if not (post.user or post.bot_id):
                raise ValueError("no author")
            if is_offered(post, directory):
                thread, build = address_of(chat, post).thread_id, partial(to_message, chat, post, directory, shared)
                await feed.offer((chat, thread), ids_in(post), build, first=thread == post.ts)
        elif event.subtype == "message_deleted":
            await self._on_deletion(chat, event.deleted_ts, feed)
        elif event.subtype == "message_changed" and (new := event.message):
            if new.subtype == "tombstone":  # what is left of a deleted message that has replies
                await self._on_deletion(chat, new.ts, feed)
            elif is_offered(new, directory) and _was_edited(new, event.previous_message):
                place = (chat, address_of(chat, new).thread_id)
                await feed.offer(place, ids_in(new), lambda: Edit(to_message(chat, new, directory, shared)))

    async def _on_deletion(self, chat: str, ts: str, feed: Feed) -> None:
        await feed.offer((chat, ""), (), lambda: Deletion(channel=CHANNEL, key=key_of(chat, ts)), first=True)

    async def _on_reaction(self, body: Json, event: Json, feed: Feed) -> None:
        is_ours = event.get("item_user") == self._directory.user_id
        if is_ours and _THUMBS_DOWN.fullmatch(event["reaction"]) and event["item"]["type"] == "message":
            reacted = Reacted.model_validate(event)
            build = partial(to_reaction, reacted, self._directory, body.get("is_ext_shared_channel"))
            await feed.offer((reacted.item.channel, ""), [reacted.user], build, first=True)

    async def _on_stop_button(self, body: Json, event: Json, feed: Feed) -> None:
        chat = MessageEvent.model_validate(event).channel
        post = Post(ts=event["event_ts"], thread_ts=event["thread_ts"], user=event["user"], text="/stop")
        build = partial(to_message, chat, post, self._directory, body.get("is_ext_shared_channel"))
        await feed.offer((chat, event["thread_ts"]), [post.user], build)

    async def _on_command(self, body: Json, ack: AsyncAck, feed: Feed) -> None:
        command = Command.model_validate(body)
        ids = [command.user_id, *mentioned_ids(command.text)]
        await feed.offer((command.channel_id, ""), ids, partial(command_to_message, command, self._directory))
        await ack()

    async def _on_press(self, body: Json, action: Json, ack: AsyncAck, feed: Feed) -> None:
        if text := command_of(action["action_id"]):
            press = Press.model_validate(body)
            # Slack waits 3 s and does not retry, and reading a chat's history can take longer.
            await feed.offer(NOWHERE, [press.user.id], partial(press_to_message, press, text, self._directory))
        await ack()


async def _authorize() -> AuthorizeResult:
    """The run has signed in already, and no listener uses Bolt's client."""
    return AuthorizeResult(enterprise_id=None, team_id=None)


async def _ignore() -> None:
    return


def _was_edited(new: Post, previous: Json) -> bool:
    """Slack also reports a change when it adds a link preview or a transcript, or counts a reply."""
    if not previous:
        return bool(new.edited)
    old = Post.model_validate({"ts": new.ts} | previous)
    files = [[file.id for file in post.files if file.mode != "tombstone"] for post in (old, new)]
    return old.content != new.content or files[0] != files[1]
