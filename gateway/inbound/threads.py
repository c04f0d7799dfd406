"""Fetches what the people in a thread have seen and the bot has not: all before it joined, and what it has missed."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import anyio

from adapters.excerpt import first_and_last
from adapters.history import History, Posted, history_of
from adapters.message import Message, Quote
from gateway.common.logs import explained
from gateway.domain.notices import reading
from gateway.inbound.record import joins_a_thread
from gateway.inbound.screening import MAX_QUOTES, ScreenedMessage
from gateway.runtime.channel_supervisor import Channel
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem

Need = Literal["earlier", "missed"]
"""What came before the bot joined the thread, or what it has passed over since."""
THREAD_SECONDS = 15
MOST_CHECKED = 500
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Thread:
    """What is to be quoted before a message."""

    quotes: Sequence[Quote] = ()
    left_out: int = 0
    unreadable: bool = False
    passed_over: Sequence[str] = ()
    """The keys of missed messages that are left out. The sender is told once, so they are not fetched again."""


def may_have_missed(tx: Transaction, conversation_id: int, message: Message) -> bool:
    """Whether to look for messages that the bot has missed, in a thread that it is already part of.

    A mention is reason enough, since platforms lose events and an outage may outlast the backfill.
    """
    address = message.address
    if address.direct or address.thread_id in ("", message.id):
        return False
    return message.mentioned or tx.copies.has_gap(conversation_id)


def thread_need(tx: Transaction, item: InboxItem) -> Need | None:
    if item.delegation or item.is_edit:
        return None
    if joins_a_thread(tx, item.conversation_id, item.original, item.id):
        return "earlier"
    return "missed" if may_have_missed(tx, item.conversation_id, item.original) else None


async def read_thread(store: Store, channel: Channel, item: InboxItem, need: Need | None, limit: int) -> Thread:
    """A thread that cannot be read does not keep its question from being answered."""
    message = item.original
    history = history_of(channel.adapter)
    if need == "missed":
        # First, so that what is passed over from now on opens a new gap.
        await store.run(lambda tx: tx.copies.close_gap(item.conversation_id), durable=False)
    if not (limit and (need == "earlier" or (need and history))):
        return Thread()
    try:
        with anyio.fail_after(THREAD_SECONDS):
            if history and need == "missed":
                return await _missed(store, history, item, limit)
            earlier = await channel.adapter.earlier(message, limit)
    except Exception as error:
        log.warning("%s: a thread could not be read: %s", channel.name, explained(error))
        await store.run(lambda tx: tx.copies.note_gap(message.address), durable=False)
        return Thread(unreadable=True)
    return Thread(_without_own_quotes(earlier, message), left_out=sum(each.left_out for each in earlier))


def with_thread_omissions(screened: ScreenedMessage, thread: Thread, quote_count: int) -> ScreenedMessage:
    if thread.unreadable:
        for_model = "Not included: the earlier messages of this thread, because they could not be read."
        return screened.with_omission(for_model, reading.THREAD_UNREADABLE())
    if left_out := thread.left_out + max(quote_count - MAX_QUOTES, 0):
        for_model = f"Not included: at least {left_out} earlier messages of this thread, which is longer than you read."
        for_sender = reading.THREAD_SHORTENED(read=min(quote_count, MAX_QUOTES), left_out=left_out)
        return screened.with_omission(for_model, for_sender)
    return screened


def note_thread(tx: Transaction, item: InboxItem, thread: Thread) -> None:
    keys = [*(each.key for each in thread.quotes), *thread.passed_over]
    tx.copies.note_quotes(item.conversation_id, item.id, item.original.address.channel, keys)


async def _missed(store: Store, history: History, item: InboxItem, limit: int) -> Thread:
    message = item.original
    address = message.address
    joined_at = await store.run(lambda tx: tx.conversations.joined_at(address), durable=False)
    transcript = await history.read(address, joined_at, message.sent_at, MOST_CHECKED)
    posts = {
        each.message.key: each
        for each in transcript.posts
        if not each.is_own and (joined_at is None or each.message.sent_at > joined_at)
    }
    unseen = await store.run(lambda tx: tx.copies.unseen(item.conversation_id, address.channel, posts), durable=False)
    missed = _without_own_quotes([_quote(post) for key, post in posts.items() if key in unseen], message)
    kept = first_and_last(missed, limit)
    passed_over = [each.key for each in missed if each not in kept]
    return Thread(kept, left_out=len(passed_over), passed_over=passed_over)


def _quote(post: Posted) -> Quote:
    message = post.message
    lines = [message.text, *(f"[forwarded]\n{each.text}" for each in message.quotes)]
    lines += [f"[file: {each.name}]" for each in message.attachments if each.name not in message.text]
    return Quote(kind="earlier", sender=message.sender, text="\n".join(filter(None, lines)), key=message.key)


def _without_own_quotes(earlier: Sequence[Quote], message: Message) -> list[Quote]:
    """A message may quote one of them itself, by replying to it."""
    return [each for each in earlier if not any(_is_same(each, own) for own in message.quotes)]


def _is_same(one: Quote, other: Quote) -> bool:
    return one.key == other.key if one.key and other.key else one.text == other.text
