"""Turns Telegram's updates into the gateway's messages, edits and reactions."""

import re
from collections.abc import Collection
from datetime import UTC, datetime

from cachetools import TTLCache
from pydantic import ValidationError

from adapters.buttons import command_of
from adapters.download import Kind, kind_of
from adapters.message import (
    QUESTION,
    THUMBS_DOWN,
    Address,
    Attachment,
    ChatMove,
    Event,
    Malformed,
    Message,
    Quote,
    Reaction,
    Sender,
)
from adapters.telegram.decode import covered, readable
from adapters.telegram.joining import Joiner
from adapters.telegram.payloads import Content, File, Origin, Party, Post, Press, Reacted, Stopped, Update

CHANNEL = "telegram"
UNREADABLE = Malformed(channel=CHANNEL, reason="an update lacks a field that every message has, or has a wrong type")
GENERAL_TOPIC = "general_topic"
COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?!\S)")


class Translator:
    def __init__(self, bot: Party, commands: Collection[str], joiner: Joiner | None = None) -> None:
        self._bot = bot
        self._commands = commands
        self._joiner = joiner or Joiner()
        # A mention by username comes without an id, and the Bot API cannot look one up.
        self._user_ids: TTLCache[tuple[int, str], str] = TTLCache(10_000, ttl=24 * 3600)
        self._handle = f"@{bot.username}".lower()
        self._mention = re.compile(rf"(?<![\w/]){re.escape(self._handle)}\b[,:]?\s*", re.IGNORECASE)

    def event(self, raw: object) -> Event | None:
        """None for an update that says nothing to the bot, such as someone joining a group."""
        try:
            return self._event(Update.model_validate(raw))
        except (ValidationError, RecursionError):  # If raised, the update would come again for ever and block the rest.
            return UNREADABLE

    def _event(self, update: Update) -> Event | None:
        if update.callback_query:
            return self._press(update.callback_query)
        if update.message_reaction:
            return _reaction(update.message_reaction)
        if update.stopped_message_generation:
            return self._stop(update.stopped_message_generation, update.update_id)
        post = update.message or update.edited_message
        # A channel's direct messages put many people's private talk in one chat, where placeholders are shared.
        if post is None or post.direct_messages_topic:
            return None
        if post.migrate_to_chat_id or post.migrate_from_chat_id:
            old_id = post.migrate_from_chat_id or post.chat.id
            return ChatMove(channel=CHANNEL, old_id=str(old_id), new_id=str(post.migrate_to_chat_id or post.chat.id))
        if (sender := _author(post)) is None:
            return UNREADABLE
        if sender.id == str(self._bot.id):
            return None
        if post.user and post.user.username and not post.sender_chat:
            self._user_ids[post.chat.id, post.user.username.lower()] = sender.id
        message = self._message(post, sender, update.update_id)
        if not (readable(post) or message.attachments):
            return None
        return self._joiner.message(post, message) if update.message else self._joiner.edit(message)

    def _message(self, post: Post, sender: Sender, update_id: int) -> Message:
        quotes = self._replied_to(post)
        if post.origin:
            # Someone else's words: a mention or a command in them is not the sender's.
            text = ""
            mentioned = False
            if forwarded := readable(post):
                quotes += (Quote(kind="forward", sender=_first_author(post.origin), text=forwarded),)
        else:
            text, mentioned = self._addressed(post)
        return Message(
            # Scheduled and ephemeral messages all have the id 0.
            key=f"{self._bot.id}:{post.chat.id}:{post.message_id or f'update-{update_id}'}",
            id=str(post.message_id),
            address=_address(post, question=post.message_id),
            sender=sender,
            text=text,
            sent_at=post.date,
            mentioned=mentioned,
            mentions=() if post.origin else self._mentions(post),
            to_someone_else=not mentioned and _is_to_someone_else(post, sender),
            chat_name=post.chat.title,
            attachments=_attachments(post),
            quotes=quotes,
        )

    def _press(self, press: Press) -> Message | None:
        if not (press.message and (text := command_of(press.data))):
            return None
        return Message(
            key=f"{self._bot.id}:press:{press.id}",
            id=press.id,
            address=_address(press.message),
            sender=_sender(press.user),
            text=text,
            sent_at=datetime.now(UTC),
            mentioned=True,
        )

    def _stop(self, stopped: Stopped, update_id: int) -> Message:
        """Drafts exist only in private chats, whose id is the person's."""
        person = str(stopped.chat.id)
        return Message(
            key=f"{self._bot.id}:{person}:stop-{update_id}",
            id=str(update_id),
            address=Address(
                channel=CHANNEL, chat_id=person, thread_id=str(stopped.message_thread_id or ""), direct=True
            ),
            sender=Sender(id=person, name=stopped.chat.name),
            text="/stop",
            sent_at=datetime.now(UTC),
            mentioned=True,
        )

    def _mentions(self, post: Post) -> tuple[Sender, ...]:
        people = []
        for entity in post.entities:
            if entity.user and entity.user.id != self._bot.id:
                people.append(Sender(id=str(entity.user.id), name=covered(post, entity).removeprefix("@")))
            elif entity.type == "mention" and (handle := covered(post, entity)).lower() != self._handle:
                people.append(Sender(id=self._user_ids.get((post.chat.id, handle[1:].lower()), ""), name=handle[1:]))
        return tuple(people)

    def _replied_to(self, post: Post) -> tuple[Quote, ...]:
        parent = _parent(post)
        if not (source := parent or post.external_reply):
            return ()
        author = _first_author(source.origin) if source.origin else parent and _author(parent)
        files = _attachments(source)
        quote = Quote(
            kind="reply",
            sender=author or Sender(id="", external=True),
            text=readable(post.quote or source),
            key=f"{self._bot.id}:{parent.chat.id}:{parent.message_id}" if parent else "",
            attachments=files,
        )
        return (quote,) if quote.text or files else ()

    def _addressed(self, post: Post) -> tuple[str, bool]:
        """The text without the bot's name in front, and whether it is meant for the bot."""
        text = readable(post)
        parent = _parent(post)
        mentioned = bool(parent and parent.user and parent.user.id == self._bot.id)
        mentioned |= bool(post.rich_message and self._mention.search(text))
        for entity in post.entities:
            if entity.user and entity.user.id == self._bot.id:
                mentioned = True
                text = (
                    text
                    if entity.offset
                    else text.removeprefix("@" + covered(post, entity).removeprefix("@")).lstrip(",: ")
                )
            elif entity.type in ("mention", "bot_command"):
                mentioned |= covered(post, entity).lower().endswith(self._handle)
        if mentioned and (leading := self._mention.match(text)):
            text = text[leading.end() :]
        if not (command := COMMAND.match(text)):
            return text, mentioned
        name = command[1]
        target = command[2]
        rest = text[command.end() :]
        if target and f"@{target}".lower() != self._handle:
            return text, False
        # Telegram's apps send /start when someone first opens the bot, with a payload if they came by a link.
        if name == "start" and (target or post.chat.type == "private"):
            return "/help", True
        return f"/{name}{rest}", mentioned or bool(target) or name.lower() in self._commands


def _reaction(reacted: Reacted) -> Reaction | None:
    before, after = (
        any(each.emoji == THUMBS_DOWN for each in chosen) for chosen in (reacted.old_reaction, reacted.new_reaction)
    )
    if before == after:
        return None
    where = {"chat_id": str(reacted.chat.id), "message_id": str(reacted.message_id)}
    return Reaction(channel=CHANNEL, **where, sender=_sender(reacted.party), added=after)


def _is_to_someone_else(post: Post, sender: Sender) -> bool:
    parent = _parent(post)
    replied_to = _author(parent) if parent else None
    opens_with_a_name = any(each.type in ("mention", "text_mention") and not each.offset for each in post.entities)
    return opens_with_a_name or (replied_to is not None and replied_to.id != sender.id)


def _address(post: Post, question: int = 0) -> Address:
    """In a group, the answer is to be a reply to the message with the id `question`."""
    route = {QUESTION: str(question)} if question and post.chat.type != "private" else {}
    if post.chat.is_forum and not post.is_topic_message:
        route[GENERAL_TOPIC] = "1"
    return Address(
        channel=CHANNEL,
        chat_id=str(post.chat.id),
        # Outside topics a reply has a thread id too, which cannot be sent to.
        thread_id=str(post.message_thread_id or "") if post.is_topic_message else "",
        direct=post.chat.type == "private",
        route=route,
    )


def _sender(party: Party) -> Sender:
    # Only chats have a type. Whoever writes as a group or a channel is anonymous.
    return Sender(
        id=str(party.id), name=party.name, is_bot=party.is_bot, external=bool(party.type), language=party.language_code
    )


def _author(post: Post) -> Sender | None:
    # Beside `sender_chat`, `from` is a placeholder that all anonymous senders share.
    party = post.sender_chat or post.user
    return _sender(party) if party else None


def _first_author(origin: Origin) -> Sender:
    return _sender(origin.party) if origin.party else Sender(id="", name=origin.sender_user_name, external=True)


def _parent(post: Post) -> Post | None:
    # Every message in a topic that replies to nothing else "replies" to the topic's creation.
    parent = post.reply_to_message
    return parent if parent and parent.forum_topic_created is None else None


def _attachments(content: Content) -> tuple[Attachment, ...]:
    if sound := content.voice or content.audio or content.video_note:
        return (_attachment("audio", sound),)
    if content.photo:
        return (_attachment("image", content.photo[-1]),)  # the sizes rise
    # A GIF comes as a document too.
    if content.animation or not (file := content.document or content.video):
        return ()
    return (_attachment(kind_of(file.mime_type), file),)


def _attachment(kind: Kind, file: File) -> Attachment:
    return Attachment(kind=kind, name=file.file_name, size=file.file_size, reference={"file_id": file.file_id})
