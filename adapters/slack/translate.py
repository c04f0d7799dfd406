"""Slack's posts and commands in the gateway's vocabulary."""

import re
from datetime import UTC, datetime

from adapters.download import kind_of
from adapters.message import Address, Attachment, Message, Quote, Reaction, Sender
from adapters.slack.decode import decode, markup_of, mentioned_ids, readable
from adapters.slack.directory import Directory
from adapters.slack.payloads import SPOKEN, Command, File, Post, Press, Reacted

CHANNEL = "slack"


def key_of(chat: str, ts: str) -> str:
    """Not the event's id: one post comes as `message` and as `app_mention`, and again from the history."""
    return f"{chat}:{ts}"


def address_of(chat: str, post: Post) -> Address:
    direct = chat.startswith("D")
    # The first message of a DM's thread was written at the top level, and stays in that conversation.
    thread = post.thread_ts or post.ts
    return Address(
        channel=CHANNEL, chat_id=chat, thread_id="" if direct and thread == post.ts else thread, direct=direct
    )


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
    return Message(
        key=key_of(chat, post.ts),
        id=post.ts,
        address=address_of(chat, post),
        sender=_author(post, directory, shared),
        text=readable([text, *post.parts[1:]], directory.name),
        sent_at=datetime.fromtimestamp(float(post.ts), UTC),
        mentioned=bool(re.search(mention, markup_of(post.parts))) or post.parent_user_id == directory.user_id,
        attachments=tuple(_attachment(file, directory) for file in post.all_files),
        quotes=tuple(
            Quote(
                kind="forward",
                sender=directory.sender(card.author_id, name=card.author_name),
                text=readable(card.parts, directory.name),
            )
            for card in post.shares
        ),
    )


def to_quote(post: Post, directory: Directory) -> Quote:
    lines = [readable(post.parts, directory.name)]
    lines += [f"[forwarded]\n{readable(card.parts, directory.name)}" for card in post.shares]
    files = [f"[file: {file.name}]" for file in post.all_files]
    text = "\n".join(filter(None, [*lines, *files]))
    return Quote(kind="earlier", sender=_author(post, directory, None), text=text)


def command_to_message(command: Command, directory: Directory) -> Message:
    chat = command.channel_id
    route = {"response_url": command.response_url}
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
    return Message(
        key=key_of(chat, press.trigger_id),
        id=press.trigger_id,
        address=Address(channel=CHANNEL, chat_id=chat, thread_id=thread, direct=chat.startswith("D")),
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
