"""Empties the outbox, each chat in order, until the platform has taken every part."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import anyio

from adapters.adapter import Adapter, Delivered, Outcome, Outgoing, Refused, Unknown
from adapters.markup.document import Document, plain
from adapters.message import Address
from adapters.upload import UPLOAD_SECONDS
from gateway.common.logs import describe
from gateway.domain.notices.team import PLAN
from gateway.domain.plan import steps_in
from gateway.outbound.attempts import SEND_SECONDS, guarded, wait_after
from gateway.outbound.draft_removal import DraftRemoval
from gateway.outbound.giving_up import give_up
from gateway.outbound.pacing import Pacing, chat_of
from gateway.outbound.render import Rendering, parts_of, rendering_of
from gateway.outbound.replacing import close_request, finish_draft
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.runtime.workers.cluster import Cluster
from gateway.runtime.workers.local import Workers
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.outbox import Chat, Reply

SENDS_AT_ONCE = 64
WIND_DOWN_SECONDS = 3
RECHECK_SECONDS = 10
"""A waiting reply is read again this often, since it may have been erased, or the outage may seem over."""
CLOSING_RETRIES = 2
LONGEST_CLOSING_WAIT = 5
SHORT_TEXT = 300
"""Fewer characters than this are parsed sooner than a thread is woken."""
Result = TypeVar("Result")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Attempt:
    """An attempt at a reply's next part, already recorded as begun."""

    reply: Reply
    is_repeat: bool
    """An earlier attempt at this part had an unknown outcome."""
    is_early: bool = False
    """It is ahead of the schedule of repeats, and so does not use up one of them."""


@dataclass(frozen=True)
class _Next:
    """A chat's first waiting reply."""

    reply: Reply
    rendering: Rendering
    attempt: _Attempt | None


class ReplySender:
    """One worker for each chat with something to send."""

    def __init__(self, store: Store, live: LiveConfig, channels: Mapping[str, Channel], cluster: Cluster) -> None:
        self.pacing = Pacing()
        self._store = store
        self._live = live
        self._channels = channels
        self._cluster = cluster
        self._drafts = DraftRemoval(store, channels)
        self._workers: dict[str, Workers[Chat]] = {}
        self._sending = anyio.CapacityLimiter(SENDS_AT_ONCE)
        cluster.on("reply", self._wake)

    async def run(self, channel: str) -> None:
        """Runs in one daemon at a time, which therefore knows the pace of all that is sent on that channel."""
        self._workers[channel] = Workers(
            self._deliver_next, lambda: self._store.run(lambda tx: tx.outbox.chats_waiting([channel]))
        )
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._drafts.run, channel)
            await self._workers[channel].run()

    def wake(self, address: Address) -> None:
        self._cluster.broadcast("reply", *chat_of(address))

    async def wind_down(self) -> None:
        """Lets sends that are under way finish, since one that is cut off may have to be repeated."""
        self._sending.total_tokens = 0
        with anyio.move_on_after(WIND_DOWN_SECONDS):
            while self._sending.borrowed_tokens:  # noqa: ASYNC110 - a limiter has no event for this
                await anyio.sleep(0.02)

    def _wake(self, channel: str, chat_id: str) -> None:
        self.pacing.note_activity((channel, chat_id))
        if workers := self._workers.get(channel):
            workers.wake((channel, chat_id))

    async def _deliver_next(self, chat: Chat) -> bool:
        """Returns whether the chat may have more to send."""
        channel = self._channels[chat[0]]
        await channel.started.wait()
        if (found := await self._read_next(chat)) is None:
            return False
        reply = found.reply
        is_early = False
        if found.attempt is None:
            if reply.unsure and not channel.connected:  # or the outage would use up the repeats
                await channel.until_connected()
                self.pacing.note_platform_works(channel.name)
                return True
            due_in = self.pacing.retry_due_in(reply)
            quiet_for = self.pacing.quiet_for(chat)
            is_early = bool(due_in) and not quiet_for and self.pacing.claim_early_repeat(reply)
            if (due_in or quiet_for) and not is_early:
                await anyio.sleep(min(max(due_in, quiet_for), RECHECK_SECONDS))
                return True
        try:
            parts = await _parts(channel.adapter, found)
        except Exception as error:
            reason = f"it could not be rendered ({describe(error)})"
            await self._store.run(lambda tx: give_up(tx, self._live.config, reply, reason))
            return True
        if reply.is_being_closed:
            return await self._close_request(channel.adapter, reply, parts)
        if reply.draft_id and not parts and not reply.attachment_count:  # no words followed it
            async with self._sending:
                await self._drafts.remove(reply, reply.draft_id)
            await self._record(lambda tx: tx.outbox.remove(reply))
            return True
        return await self._send_parts(channel.adapter, found, parts, is_early=is_early)

    async def _read_next(self, chat: Chat) -> _Next | None:
        may_go = not self.pacing.quiet_for(chat) and self._sending.available_tokens > 0
        try:
            return await self._store.run(partial(_next, chat, may_go), durable=may_go)
        except StoreError:
            raise
        except Exception as error:  # the fault lies in the row, and so it would block the chat for ever
            rendering = Rendering(partial(_raise, error))
        reply = await self._store.run(lambda tx: tx.outbox.first(chat))
        return _Next(reply, rendering, None) if reply else None

    async def _send_parts(self, adapter: Adapter, found: _Next, parts: list[Document], *, is_early: bool) -> bool:
        """A reply's files count as parts, after those of its text."""
        reply = found.reply
        attempt = found.attempt
        count = len(parts) + reply.attachment_count
        while reply.parts_sent < count:
            async with self._sending:
                attempt = attempt or await self._record(partial(_begin, reply, is_early))
                if reply.parts_sent < len(parts):
                    outcome = await self._send(adapter, attempt, _outgoing(attempt, found.rendering, parts))
                else:
                    outcome = await self._upload(adapter, attempt, reply.parts_sent - len(parts))
                if not isinstance(outcome, Delivered):
                    await self._failed(attempt, outcome)
                    return True
                self.pacing.note_platform_works(reply.address.channel)
                posted_ids = [outcome.message_id, *outcome.following_ids]
                if reply.parts_sent + len(posted_ids) >= count:
                    finish = partial(_finish, attempt.reply, posted_ids, found.rendering.approval is not None)
                    return await self._record(finish, durable=False)
                reply = await self._record(partial(_mark_parts_sent, attempt.reply, posted_ids))
            attempt = None
            is_early = False
        return await self._record(partial(_finish, reply, [], False), durable=False)

    async def _send(self, adapter: Adapter, attempt: _Attempt, outgoing: Outgoing) -> Outcome:
        reply = attempt.reply
        if reply.parts_sent == 0 and reply.draft_id is not None:
            if outcome := await self._finish_draft(adapter, reply, outgoing):
                return outcome
            await self._record(lambda tx: tx.outbox.set_draft_id(reply, None))
        return await guarded(adapter.post(outgoing))

    async def _finish_draft(self, adapter: Adapter, reply: Reply, outgoing: Outgoing) -> Outcome | None:
        draft_id = reply.draft_id
        if not draft_id:  # it may have been posted, so it is looked for by its key
            found = await guarded(adapter.post(replace(outgoing, key=reply.part_key("draft"), repeat=True)))
            if not isinstance(found, Delivered) or found.is_new:
                return found
            draft_id = found.message_id
            await self._record(lambda tx: tx.outbox.set_draft_id(reply, draft_id))
        if (outcome := await finish_draft(adapter, draft_id, outgoing)) is None:
            await self._drafts.remove(reply, draft_id)
        return outcome

    async def _upload(self, adapter: Adapter, attempt: _Attempt, position: int) -> Outcome:
        reply = attempt.reply
        if adapter.capabilities.upload_limit is None:
            return Refused("this platform carries no files")
        files = await self._store.run(lambda tx: tx.outbox.attachments(reply), durable=False)
        if position >= len(files):
            return Refused("the file has been erased")
        key = reply.part_key(reply.parts_sent)
        upload = adapter.upload(reply.address, files[position], key=key, repeat=attempt.is_repeat)
        return await guarded(upload, UPLOAD_SECONDS + SEND_SECONDS)

    async def _close_request(self, adapter: Adapter, reply: Reply, parts: list[Document]) -> bool:
        """Shows that a request has been decided, which is not worth holding up a chat for long."""
        outgoing = Outgoing(address=reply.address, part=parts[-1], key=reply.part_key(len(parts) - 1))
        async with self._sending:
            failure = await close_request(adapter, reply.last_posted_id, outgoing)
        if isinstance(failure, Refused | Unknown) and reply.refusals < CLOSING_RETRIES:
            asked = (failure.retry_after or 0) if isinstance(failure, Refused) else 0
            if (wait := max(asked, 1)) <= LONGEST_CLOSING_WAIT:
                reply = replace(reply, refusals=reply.refusals + 1, unsure=False)
                self.pacing.retry_in(reply, wait, may_be_early=False)
                await self._record(partial(_defer, reply, failure.reason, wait))
                return True
        await self._record(lambda tx: tx.outbox.mark_closed(reply))
        return True

    async def _failed(self, attempt: _Attempt, failure: Refused | Unknown) -> None:
        reply = attempt.reply
        is_unknown = isinstance(failure, Unknown)
        wait: float | None
        if not is_unknown:
            wait = wait_after(failure, reply.refusals)
            reply = replace(reply, refusals=reply.refusals + 1, unsure=attempt.is_repeat)
        elif attempt.is_early:
            wait = self.pacing.retry_due_in(reply)
        else:
            wait = wait_after(failure, reply.unknowns)
            reply = replace(reply, unknowns=reply.unknowns + 1)
        if wait is None:
            await self._record(lambda tx: give_up(tx, self._live.config, attempt.reply, failure.reason))
            return
        channel = reply.address.channel
        log.warning("%s: sending reply %d failed: %s; next try in %g s", channel, reply.id, failure.reason, wait)
        self.pacing.retry_in(reply, wait, may_be_early=is_unknown)
        if not is_unknown:
            self.pacing.keep_quiet(reply.chat, wait)
        await self._record(partial(_defer, reply, failure.reason, wait))

    async def _record(self, work: Callable[[Transaction], Result], *, durable: bool = True) -> Result:
        """Even while the daemon stops, or a send that was made would be made again."""
        with anyio.CancelScope(shield=True):
            result = await self._store.run(work, durable=durable)
        return result  # noqa: RET504 - mypy takes the scope for one that may swallow an exception


async def _parts(adapter: Adapter, found: _Next) -> list[Document]:
    def cut() -> list[Document]:
        return parts_of(adapter, found.rendering.document(), own_links=found.rendering.own_links)

    is_quick = len(found.reply.text) < SHORT_TEXT and not found.reply.call_id
    return cut() if is_quick else await anyio.to_thread.run_sync(cut)


def _outgoing(attempt: _Attempt, rendering: Rendering, parts: list[Document]) -> Outgoing:
    reply = attempt.reply
    part, *following = parts[reply.parts_sent :]
    is_plan = reply.notice_key == PLAN.key and len(parts) == 1
    return Outgoing(
        address=reply.address,
        part=part,
        key=reply.part_key(reply.parts_sent),
        repeat=attempt.is_repeat,
        kind="answer" if reply.kind == "answer" else "notice",
        first=reply.parts_sent == 0,
        # The last part of a request must be posted by itself, to get its buttons.
        following=following[:-1] if rendering.approval else following,
        private=rendering.private,
        approval=None if following else rendering.approval,
        plan=steps_in(plain(part)) if is_plan else (),
    )


def _raise(error: Exception) -> Document:
    raise error


def _next(chat: Chat, may_go: bool, tx: Transaction) -> _Next | None:
    """Where nothing has to be waited for, the attempt is recorded as begun here, which spares a transaction."""
    if (reply := tx.outbox.first(chat)) is None:
        return None
    at_once = may_go and not (reply.unsure or reply.has_failed_before or reply.is_being_closed)
    return _Next(reply, rendering_of(tx, reply), _begin(reply, False, tx) if at_once else None)


def _begin(reply: Reply, is_early: bool, tx: Transaction) -> _Attempt:
    return _Attempt(tx.outbox.begin_attempt(reply), is_repeat=reply.unsure, is_early=is_early)


def _mark_parts_sent(reply: Reply, posted_ids: Sequence[str], tx: Transaction) -> Reply:
    for posted_id in posted_ids:
        reply = tx.outbox.mark_part_sent(reply, posted_id)
    return reply


def _finish(reply: Reply, posted_ids: Sequence[str], asks: bool, tx: Transaction) -> bool:
    """`asks` says that it was sent as an open request for approval. Returns whether the chat has more to send."""
    reply = _mark_parts_sent(reply, posted_ids[:-1], tx)
    tx.traces.delivery(vars(tx.outbox.mark_sent(reply, posted_ids[-1] if posted_ids else None)), reply.address.channel)
    if asks and (call := tx.calls.get(reply.call_id or 0)) and call.state != "asking":  # decided on its way
        tx.outbox.close_requests(call.id)
    return tx.outbox.first(reply.chat) is not None


def _defer(reply: Reply, reason: str, wait: float, tx: Transaction) -> None:
    deferred = tx.outbox.defer(
        reply, reason, wait, unsure=reply.unsure, refusals=reply.refusals, unknowns=reply.unknowns
    )
    tx.traces.delivery(vars(deferred), reply.address.channel)
