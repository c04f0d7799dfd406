"""Routes Slack's events, commands and button presses through Bolt, and offers each to the gateway."""

import logging
import re
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult

from adapters.buttons import command_of
from adapters.message import ChatDeletion, Deletion, Edit, Malformed
from adapters.slack.api import Api, Json
from adapters.slack.backfill import NOWHERE, Backfill, Place
from adapters.slack.blocks import BAD, FEEDBACK_ACTION
from adapters.slack.decode import mentioned_ids
from adapters.slack.directory import Directory
from adapters.slack.payloads import SPOKEN, Command, MessageEvent, Picked, Post, Press, Reacted, Submission
from adapters.slack.shortcut import CALLBACK_ID, Shortcut
from adapters.slack.translate import (
    CHANNEL,
    command_to_message,
    feedback_to_reaction,
    is_offered,
    key_of,
    press_to_message,
    thread_of,
    to_message,
    to_reaction,
)
from adapters.slack.welcome import Welcome, greeting
from adapters.slack.working import WorkingSigns

SCANNED_EARLY = 4000
_THUMBS_DOWN = re.compile(r"(-1|thumbsdown)(::skin-tone-\d)?")


class Events:
    """Owns the Bolt app and its listeners."""

    def __init__(
        self, api: Api, directory: Directory, signs: WorkingSigns, welcome: Welcome, shortcut: Shortcut
    ) -> None:
        self._signs = signs
        self._welcome = welcome
        self._shortcut = shortcut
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
            # `is_offered` drops the bot's own posts, since backfill needs the same filter.
            ignoring_self_events_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        self._app.event("message")(self._on_message)
        self._app.event("app_mention")(self._on_message)
        self._app.event("channel_deleted")(self._on_chat_deletion)
        self._app.event("group_deleted")(self._on_chat_deletion)
        self._app.event("agent_session_stopped")(self._on_stop_button)
        self._app.event("reaction_added")(self._on_reaction)
        self._app.event("reaction_removed")(self._on_reaction)
        self._app.event("app_home_opened")(self._on_visit)
        self._app.message_shortcut(CALLBACK_ID)(self._on_shortcut)
        self._app.view(CALLBACK_ID)(self._on_submission)
        self._app.block_action(FEEDBACK_ACTION)(self._on_feedback)
        self._app.command(re.compile(""))(self._on_command)  # under any name that the admin has given it
        self._app.block_action(re.compile(""))(self._on_press)
        self._app.event(re.compile(""))(_ignore)

    async def dispatch(self, payload: Json, backfill: Backfill) -> None:
        """Returns when the payload may be acknowledged, even one that we have no use for or cannot read."""
        try:
            request = AsyncBoltRequest(body=payload, mode="socket_mode", context={"backfill": backfill})
            readable = (await self._app.async_dispatch(request)).status != 500
        except Exception:  # Bolt reads some fields before its own error handling starts
            readable = False
        if not readable:
            await backfill.offer(NOWHERE, (), lambda: Malformed(channel=CHANNEL, reason="an event is unreadable"))
        backfill.feed.raise_failure()

    async def _on_message(self, body: Json, backfill: Backfill) -> None:
        event = MessageEvent.model_validate(body["event"])
        chat = event.channel
        shared = body.get("is_ext_shared_channel")
        if event.subtype in SPOKEN:
            await self._on_post(chat, Post.model_validate(body["event"]), shared, backfill)
        elif event.subtype == "message_deleted":
            await self._on_deletion(chat, event.deleted_ts, backfill)
        elif event.subtype == "message_changed" and (new := event.message):
            if new.subtype == "tombstone":  # what is left of a deleted message that has replies
                await self._on_deletion(chat, new.ts, backfill)
            elif is_offered(new, self._directory):
                old = Post.model_validate({"ts": new.ts} | event.previous_message) if event.previous_message else None
                await self._on_change(chat, old, new, shared, backfill)

    async def _on_post(self, chat: str, post: Post, shared: bool | None, backfill: Backfill) -> None:
        if not (post.user or post.bot_id):
            raise ValueError("no author")
        if is_offered(post, self._directory):
            place = Place(chat, thread_of(chat, post, self._directory))
            build = partial(to_message, chat, post, self._directory, shared)
            # Nothing can come before the message that starts a thread.
            await backfill.offer(
                place, [chat, *_first_ids(post)], build, post=post, skip_history=place.thread == post.ts
            )

    async def _on_change(self, chat: str, old: Post | None, new: Post, shared: bool | None, backfill: Backfill) -> None:
        def build() -> Edit | None:
            return Edit(to_message(chat, new, self._directory, shared)) if _was_edited(old, new) else None

        await backfill.offer(Place(chat, thread_of(chat, new, self._directory)), _first_ids(new), build, post=new)

    async def _on_deletion(self, chat: str, ts: str, backfill: Backfill) -> None:
        deletion = Deletion(channel=CHANNEL, key=key_of(chat, ts))
        await backfill.offer(Place(chat), (), lambda: deletion, skip_history=True)

    async def _on_chat_deletion(self, event: Json, backfill: Backfill) -> None:
        deletion = ChatDeletion(channel=CHANNEL, chat_id=MessageEvent.model_validate(event).channel)
        await backfill.offer(Place(deletion.chat_id), (), lambda: deletion, skip_history=True)

    async def _on_reaction(self, body: Json, event: Json, backfill: Backfill) -> None:
        is_ours = event.get("item_user") == self._directory.user_id
        if is_ours and _THUMBS_DOWN.fullmatch(event["reaction"]) and event["item"]["type"] == "message":
            reacted = Reacted.model_validate(event)
            build = partial(to_reaction, reacted, self._directory, body.get("is_ext_shared_channel"))
            await backfill.offer(Place(reacted.item.channel), [reacted.user], build, skip_history=True)

    async def _on_stop_button(self, body: Json, event: Json, backfill: Backfill) -> None:
        chat = MessageEvent.model_validate(event).channel
        post = Post(ts=event["event_ts"], thread_ts=event["thread_ts"], user=event["user"], text="/stop")
        build = partial(to_message, chat, post, self._directory, body.get("is_ext_shared_channel"))
        await backfill.offer(Place(chat, event["thread_ts"]), [post.user], build)
        # Slack leaves this to the app. A turn clears its own status, but there may be none, as after a crash.
        await self._signs.clear_status(chat, event["thread_ts"])

    async def _on_visit(self, event: Json, backfill: Backfill) -> None:
        chat = event.get("channel", "")
        user = event["user"]
        if event.get("tab") == "messages" and self._directory.is_agent and await self._welcome.prepare(chat):
            await backfill.offer(Place(chat), [user], lambda: greeting(chat, self._directory.sender(user)))

    async def _on_shortcut(self, body: Json, ack: AsyncAck) -> None:
        await self._shortcut.open_form(Picked.model_validate(body))
        await ack()

    async def _on_submission(self, body: Json, ack: AsyncAck, backfill: Backfill) -> None:
        if message := await self._shortcut.ask(Submission.model_validate(body)):
            await backfill.offer(NOWHERE, (), lambda: message)
        await ack()

    async def _on_feedback(self, body: Json, action: Json, ack: AsyncAck, backfill: Backfill) -> None:
        press = Press.model_validate(body)
        build = partial(feedback_to_reaction, press, action.get("value") == BAD, self._directory)
        await backfill.offer(NOWHERE, [press.user.id], build)
        await ack()

    async def _on_command(self, body: Json, ack: AsyncAck, backfill: Backfill) -> None:
        command = Command.model_validate(body)
        ids = [command.user_id, *mentioned_ids(command.text)]
        await backfill.offer(Place(command.channel_id), ids, partial(command_to_message, command, self._directory))
        await ack()

    async def _on_press(self, body: Json, action: Json, ack: AsyncAck, backfill: Backfill) -> None:
        if text := command_of(action["action_id"]):
            press = Press.model_validate(body)
            # Slack waits 3 s and does not retry, and reading a chat's history can take longer.
            await backfill.offer(NOWHERE, [press.user.id], partial(press_to_message, press, text, self._directory))
        await ack()


async def _authorize() -> AuthorizeResult:
    """The run has signed in already, and no listener uses Bolt's client."""
    return AuthorizeResult(enterprise_id=None, team_id=None)


async def _ignore() -> None:
    return


def _first_ids(post: Post) -> list[str]:
    """The ids in a post that can be found without decoding its layout."""
    return [post.user, *mentioned_ids(post.text[:SCANNED_EARLY])]


def _was_edited(old: Post | None, new: Post) -> bool:
    """Slack also reports a change when it adds a link preview or a transcript, or counts a reply."""
    if old is None:
        return bool(new.edited)
    old_files, new_files = ([file.id for file in post.files if file.mode != "tombstone"] for post in (old, new))
    # Slack adds the preview of a linked message by itself, but only the author removes one.
    share_removed = len(new.shares) < len(old.shares)
    return old.parts != new.parts or old_files != new_files or share_removed
