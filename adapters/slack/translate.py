"""Slack's posts and commands in the gateway's vocabulary."""

import re
from datetime import UTC, datetime

from adapters.download import kind_of
from adapters.message import Address, Attachment, Message, Quote, Reaction, Sender
from adapters.slack.decode import Part, decode, markup_of, mentioned_ids, parts_of, readable
from adapters.slack.directory import MAX_LOOKUPS, Directory
from adapters.slack.payloads import SPOKEN, Command, File, Post, Press, Reacted

CHANNEL = "slack"


def key_of(chat: str, ts: str) -> str:
    """Not the event's id: one post comes as `message` and as `app_mention`, and again from the history."""
    return f"{chat}:{ts}"


def thread_of(chat: str, post: Post, directory: Directory) -> str:
    """A post at the top level begins a thread, except in the DM of an app without the agent view."""
    thread = post.thread_ts or post.ts
    return "" if chat.startswith("D") and thread == post.ts and not directory.is_agent else thread


def ids_in(post: Post) -> list[str]:
    """What the directory should know before the post is translated, the most important first."""
    withheld = [file.id for file in post.all_files if file.file_access == "check_file_info"]
    markup = markup_of([*post.parts, *(part for card in post.shares for part in card.parts)])
    return [post.user, *withheld, *(card.author_id for card in post.shares), *mentioned_ids(markup)]


def is_own(post: Post, directory: Directory) -> bool:
    return post.user == directory.user_id or post.bot_id == directory.bot_id


def is_offered(post: Post, directory: Directory) -> bool:
    return post.subtype in SPOKEN and bool(post.user or post.bot_id) and not is_own(post, directory)


def to_message(chat: str, post: Post, directory: Directory, shared: bool | None = None) -> Message:
    """`shared` says whether the chat is shared with another organisation, where that is known."""
    mention = rf"<@{re.escape(directory.user_id)}(\|[^<>]*)?>"
    text = re.sub(rf"\A\s*{mention}[:,]?", "", post.text)
    parts = _shown_parts(post, directory) if is_own(post, directory) else [text, *post.parts[1:]]
    mentioned = bool(re.search(mention, markup_of(post.parts)))
    others = [
        each for each in dict.fromkeys(mentioned_ids(post.text)) if each[:1] in "UW" and each != directory.user_id
    ]
    # A command's answer may be for its sender alone.
    is_command = text.lstrip().startswith(("!", "/"))
    route = {"user": post.user, "thread": post.thread_ts or ""} if is_command else {}
    thread = thread_of(chat, post, directory)
    return Message(
        key=key_of(chat, post.ts),
        id=post.ts,
        address=Address(channel=CHANNEL, chat_id=chat, thread_id=thread, direct=chat.startswith("D"), route=route),
        sender=_author(post, directory, shared),
        text=readable(parts, directory.name),
        sent_at=datetime.fromtimestamp(float(post.ts), UTC),
        mentioned=mentioned or post.parent_user_id == directory.user_id,
        mentions=tuple(directory.sender(each, name=each) for each in others[:MAX_LOOKUPS]),
        to_someone_else=not mentioned and post.text.lstrip().startswith("<@"),
        chat_name=directory.chat_name(chat),
        attachments=tuple(_attachment(file, directory) for file in post.all_files),
        quotes=tuple(
            Quote(
                kind="forward",
                sender=directory.sender(card.author_id, name=card.author_name),
                text=readable(card.parts, directory.name),
                key=key_of(card.channel_id, str(card.ts)) if card.channel_id and card.ts else "",
            )
            for card in post.shares
        ),
    )


def to_forward(message: Message) -> Quote:
    return Quote(kind="forward", sender=message.sender, text=message.text, key=message.key)


def to_quote(chat: str, post: Post, directory: Directory) -> Quote:
    lines = [readable(_shown_parts(post, directory), directory.name)]
    lines += [f"[forwarded]\n{readable(card.parts, directory.name)}" for card in post.shares]
    files = [f"[file: {file.name}]" for file in post.all_files]
    text = "\n".join(filter(None, [*lines, *files]))
    return Quote(
        kind="earlier",
        sender=_author(post, directory, None),
        text=text,
        key=key_of(chat, post.ts),
        attachments=tuple(_attachment(file, directory) for file in post.all_files),
        sent_at=datetime.fromtimestamp(float(post.ts), UTC),
    )


def _shown_parts(post: Post, directory: Directory) -> list[Part]:
    """Beside blocks, the text of the bot's own post is a shortened copy."""
    return (list(parts_of(post.blocks)) if is_own(post, directory) else []) or post.parts


def command_to_message(command: Command, directory: Directory) -> Message:
    chat = command.channel_id
    route = {"response_url": command.response_url, "user": command.user_id}
    return Message(
        key=key_of(chat, command.trigger_id),
        id=command.trigger_id,
        address=Address(channel=CHANNEL, chat_id=chat, direct=chat.startswith("D"), route=route),
        # Slack offers an app's commands only in the organisation that installed it.
        sender=directory.sender(command.user_id, inside=True),
        text="/" + (decode(command.text, directory.name).strip().removeprefix("/") or "help"),
        sent_at=datetime.now(UTC),
        mentioned=True,
    )


def press_to_message(press: Press, text: str, directory: Directory) -> Message:
    chat = press.channel.id
    post = press.message
    # A post at the top level gains a `thread_ts`, its own, with its first reply.
    thread = post.thread_ts if post.thread_ts and post.thread_ts != post.ts else ""
    route = {"user": press.user.id, "thread": thread}
    return Message(
        key=key_of(chat, press.trigger_id),
        id=press.trigger_id,
        address=Address(channel=CHANNEL, chat_id=chat, thread_id=thread, direct=chat.startswith("D"), route=route),
        sender=directory.sender(press.user.id, team=press.user.team_id),
        text=text,
        sent_at=datetime.now(UTC),
        mentioned=True,
    )


def to_reaction(reacted: Reacted, directory: Directory, shared: bool | None) -> Reaction:
    return Reaction(
        channel=CHANNEL,
        chat_id=reacted.item.channel,
        message_id=reacted.item.ts,
        sender=directory.sender(reacted.user, inside=shared is False),
        added=reacted.type == "reaction_added",
    )


def feedback_to_reaction(press: Press, is_bad: bool, directory: Directory) -> Reaction:
    """A thumbs-up takes the same person's thumbs-down back."""
    sender = directory.sender(press.user.id, team=press.user.team_id)
    return Reaction(channel=CHANNEL, chat_id=press.channel.id, message_id=press.message.ts, sender=sender, added=is_bad)


def _author(post: Post, directory: Directory, shared: bool | None) -> Sender:
    # In a shared chat, only `user_team` is sure to be the author's own.
    team = post.user_team or ("" if shared else post.team)
    author = post.user or post.bot_id
    return directory.sender(author, name=post.username, is_bot=bool(post.bot_id), team=team, inside=shared is False)


def _attachment(file: File, directory: Directory) -> Attachment:
    if details := directory.get(file.id):
        file = File.model_validate(details)
    # A recorded voice clip may be labelled as video.
    kind = "audio" if file.subtype in ("slack_audio", "slack_video") else kind_of(file.mimetype)
    reference = {"id": file.id, "url": file.url_private_download or file.url_private}
    return Attachment(kind=kind, name=file.name, size=file.size, reference=reference)
