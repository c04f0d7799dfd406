"""Empties the outbox, each chat in order, until the platform has taken every part."""

import logging
from collections.abc import Awaitable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import anyio
from cachetools import LRUCache

from adapters.adapter import Adapter, ApprovalRequest, Delivered, Outcome, Refused, Unknown
from adapters.markup.document import Document
from adapters.markup.links import disarm_links, has_links
from adapters.markup.split import split
from adapters.message import Address
from gateway.common.logs import describe
from gateway.domain.notices.delivery import UNDELIVERED
from gateway.domain.outbound import OutboundMessage
from gateway.outbound.render import MakeDocument, shown
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.runtime.workers.cluster import Cluster
from gateway.runtime.workers.local import Workers
from gateway.store.database import Store, Transaction
from gateway.store.outbox import Chat, Reply
from gateway.store.repository import id_list

MAX_REPEATS = 5
MAX_REFUSALS = 300  # about a day, at the longest wait
LONGEST_WAIT = 300
SEND_SECONDS = 90
SHORT = 300  # characters that are parsed sooner than a thread is woken
log = logging.getLogger(__name__)


class ReplySender:
    def __init__(self, store: Store, live: LiveConfig, channels: Mapping[str, Channel], cluster: Cluster) -> None:
        self._store, self._live, self._channels, self._cluster = store, live, channels, cluster
        self._workers: dict[str, Workers[Chat]] = {}
        cluster.on("reply", self._wake)
        self._sending = anyio.CapacityLimiter(64)
        self._quiet_until: LRUCache[Chat, float] = LRUCache(10_000)
        self._next_draft_at: LRUCache[Chat, float] = LRUCache(10_000)

    async def run(self, channel: str) -> None:
        """In one daemon at a time, which therefore knows the pace of all that is sent there."""
        self._workers[channel] = Workers(
            self._deliver_next, lambda: self._store.run(lambda tx: tx.outbox.chats_waiting([channel]))
        )
        await self._workers[channel].run()

    def wake(self, address: Address) -> None:
        self._cluster.tell("reply", address.channel, address.chat_id)

    def quiet_for(self, address: Address) -> float:
        """Seconds until the platform wants to hear from us in this chat again."""
        return max(self._quiet_until.get((address.channel, address.chat_id), 0) - anyio.current_time(), 0)

    def keep_quiet(self, address: Address, seconds: float) -> None:
        self._quiet_until[address.channel, address.chat_id] = anyio.current_time() + max(
            seconds, self.quiet_for(address)
        )

    async def until_draft_may_go(self, address: Address, gap: float) -> None:
        """Platforms count edits by the chat, so the drafts in all its threads take turns."""
        chat, now = (address.channel, address.chat_id), anyio.current_time()
        slot = max(self._next_draft_at.get(chat, 0), now + self.quiet_for(address))
        self._next_draft_at[chat] = slot + gap
        await anyio.sleep_until(slot)
        await anyio.sleep(self.quiet_for(address))

    async def wind_down(self) -> None:
        """Lets sends that are under way finish, since one that is cut off may have to be repeated."""
        self._sending.total_tokens = 0
        with anyio.move_on_after(3):
            while self._sending.borrowed_tokens:  # noqa: ASYNC110 - a limiter has no event for this
                await anyio.sleep(0.02)

    def _wake(self, channel: str, chat_id: str) -> None:
        if workers := self._workers.get(channel):
            workers.wake((channel, chat_id))

    async def _deliver_next(self, chat: Chat) -> bool:
        channel = self._channels[chat[0]]
        await channel.started.wait()
        may_go = self._quiet_until.get(chat, 0) <= anyio.current_time() and self._sending.available_tokens > 0
        if (found := await self._store.run(lambda tx: _next(tx, chat, may_go), durable=may_go)) is None:
            return False
        reply, begun, document, request = found
        if not begun:
            self.keep_quiet(reply.address, (reply.not_before - datetime.now(UTC)).total_seconds())
            if wait := self.quiet_for(reply.address):
                await anyio.sleep(wait)
                return True  # it may have been erased meanwhile
            if reply.unsure:
                await channel.until_connected()  # or an outage would use up the repeats

        def cut() -> list[Document]:
            return parts_of(channel.adapter, document())

        parts = cut() if len(reply.text) < SHORT and not request else await anyio.to_thread.run_sync(cut)
        for part in parts[reply.parts_sent :]:
            async with self._sending:
                if not begun:  # recorded first, so that after a crash the outcome counts as unknown
                    await self._note(reply, unsure=True, repeats=reply.repeats + reply.unsure)
                begun = False
                outcome = await self._send(channel.adapter, reply, part, request if part is parts[-1] else None)
                if not isinstance(outcome, Delivered):
                    await self._failed(reply, outcome)
                    return True
                progress: dict[str, Any] = {
                    "parts_sent": reply.parts_sent + 1,
                    "posted_ids": reply.posted_ids + id_list([outcome.message_id]),
                    "unsure": False,
                    "refusals": 0,
                    "unknowns": 0,
                }
                reply = replace(reply, repeats=reply.repeats + reply.unsure, **progress)
                state = "waiting" if reply.parts_sent < len(parts) else "sent"
                more = await self._note(
                    reply, state=state, posted_id=outcome.message_id if len(parts) == 1 else None, **progress
                )
            if reply.parts_sent == len(parts):
                return more
        return await self._note(reply, state="sent", unsure=False)

    async def _send(self, adapter: Adapter, reply: Reply, part: Document, request: ApprovalRequest | None) -> Outcome:
        if reply.parts_sent == 0 and reply.draft_id is not None:
            if outcome := await self._finish_draft(adapter, reply, part):
                return outcome
            await self._note(reply, draft_id=None)
        key = reply.part_key(reply.parts_sent)
        if request:
            return await guarded(adapter.ask(reply.address, part, request, key=key, repeat=reply.unsure))
        return await guarded(adapter.send(reply.address, part, key=key, repeat=reply.unsure))

    async def _finish_draft(self, adapter: Adapter, reply: Reply, part: Document) -> Outcome | None:
        """Edits the draft into the first part. None: the draft is out of the way, and the part is still to be sent."""
        address, draft_id = reply.address, reply.draft_id
        if not draft_id:
            found = await guarded(adapter.send(address, part, key=reply.part_key("draft"), repeat=True))
            if not isinstance(found, Delivered):
                return found
            await self._note(reply, draft_id=(draft_id := found.message_id))
        would_preview = adapter.capabilities.previews == "off_except_in_edits" and has_links(part)
        if not would_preview and not is_final(outcome := await guarded(adapter.edit(address, draft_id, part))):
            return outcome
        outcome = await guarded(adapter.delete(address, draft_id))
        return None if isinstance(outcome, Delivered) or is_final(outcome) else outcome

    async def _failed(self, reply: Reply, outcome: Refused | Unknown) -> None:
        is_unknown = isinstance(outcome, Unknown)
        counts = {"unknowns": reply.unknowns + is_unknown, "refusals": reply.refusals + (not is_unknown)}
        if is_final(outcome) or counts["unknowns"] > MAX_REPEATS or counts["refusals"] > MAX_REFUSALS:
            await self._store.run(lambda tx: self._give_up(tx, reply, outcome.reason))
            return
        asked = outcome.retry_after if isinstance(outcome, Refused) else None
        wait = asked or min(4 ** min(reply.unknowns if is_unknown else reply.refusals, 5), LONGEST_WAIT)
        log.warning(
            "%s: sending reply %d failed: %s; next try in %g s", reply.address.channel, reply.id, outcome.reason, wait
        )
        self.keep_quiet(reply.address, wait)
        not_before = datetime.now(UTC) + timedelta(seconds=wait)
        await self._note(
            reply, unsure=reply.unsure or is_unknown, not_before=not_before, error=outcome.reason, **counts
        )

    def _give_up(self, tx: Transaction, reply: Reply, reason: str) -> None:
        _update(tx, reply, state="failed", error=reason)
        news = f"A reply on {reply.address.channel} could not be delivered: {reason}."
        if reply.kind != "answer":  # telling of a failed notice with another could go on for ever
            tx.on_commit(lambda: log.error(news))
            return
        tx.outbox.enqueue(OutboundMessage(reply.conversation_id, reply.address, UNDELIVERED(), about=reply.message_id))
        alert_admins(tx, self._live.config, f"{news} See: gatehouse explain {reply.message_id}")

    async def _note(self, reply: Reply, **values: Any) -> bool:
        """Says whether the chat has more to send."""
        is_sent = values.get("state") == "sent"

        def note(tx: Transaction) -> bool:
            _update(tx, reply, **values)
            return not is_sent or tx.outbox.first((reply.address.channel, reply.address.chat_id)) is not None

        with anyio.CancelScope(shield=True):
            more = await self._store.run(note, durable=not is_sent)
        return more  # noqa: RET504 - mypy takes the scope for one that may swallow


def _update(tx: Transaction, reply: Reply, **values: Any) -> None:
    if "error" in values or values.get("state") == "sent":
        values["ended_at"] = None if "not_before" in values else datetime.now(UTC)
        tx.traces.delivery(vars(reply) | values, reply.address.channel)
    tx.outbox.update(reply.id, **values)


def _next(tx: Transaction, chat: Chat, may_go: bool) -> tuple[Reply, bool, MakeDocument, ApprovalRequest | None] | None:
    """Where nothing has to be waited for, the attempt is recorded as begun here, which spares a transaction."""
    if (reply := tx.outbox.first(chat)) is None:
        return None
    if begun := may_go and not reply.unsure and reply.not_before <= datetime.now(UTC):
        tx.outbox.update(reply.id, unsure=True)
    return reply, begun, *shown(tx, reply)


def parts_of(adapter: Adapter, document: Document, *, editing: bool = False) -> list[Document]:
    previews = adapter.capabilities.previews
    if previews == "uncontrolled" or (editing and previews != "off"):
        document = disarm_links(document)
    return split(document, adapter.capabilities.text_limit, adapter.render)


def is_final(outcome: Outcome) -> bool:
    return isinstance(outcome, Refused) and outcome.retry_after is None


async def guarded(call: Awaitable[Outcome]) -> Outcome:
    """An adapter that hangs or raises leaves the outcome unknown."""
    try:
        with anyio.fail_after(SEND_SECONDS):
            return await call
    except Exception as error:
        return Unknown(describe(error))
