"""The one way in for text. `gates/sources.py` says which gates each source meets.

The screener runs those gates away from the event loop, hides what the chat has hidden before, and stores new values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import anyio
from anyio.lowlevel import RunVar

from adapters.locks import Locks
from adapters.message import Address, Message, Sender
from gates.pipeline import Screening
from gates.redaction.finding import Finding
from gates.redaction.known import Known, LookUpError
from gates.redaction.marked import Marked
from gates.rules.judging import Judged, NoRuling, Ruling, Unjudged, apply_ruling, question_about
from gates.sources import GATE_SETS, Source
from gates.verdict import Facts
from gateway.common.clock import now
from gateway.common.errors import AbandonedError
from gateway.inbound.screening_job import WITHHELD, ScreenedText, ScreeningJob, fill_for
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.vault import LastNumbers, known_values

QUICK_CHARACTERS = 1000
"""Up to this length, quick gates run within a transaction, for which everything else waits."""
MAX_THREADS = 64
SEARCHES_IN_A_THREAD = 3
"""In a chat that keeps gaining values, the next search is made within the transaction, which nothing can overtake."""

Result = TypeVar("Result")
Saved = TypeVar("Saved")
_THREADS: RunVar[anyio.CapacityLimiter] = RunVar("screening_threads")
_SENDER_LOCKS: RunVar[Locks] = RunVar("screening_locks")


@dataclass(frozen=True)
class Screener:
    """It has no state of its own, so any part may make one."""

    store: Store
    live: LiveConfig

    async def screen(
        self, source: Source, text: str, cause: InboxItem, *, sent: str = "", limit: int | None = None, agent: str = ""
    ) -> ScreenedText:
        """Screens a text for the chat of `cause`, the message whose turn brought it about.

        The placeholders in `sent`, such as a tool's arguments, may come back; any other is defused. `agent` names the
        author of a remote answer. Raises `AbandonedError` if `cause` has been stopped or erased.
        """
        [screened] = await self.screen_all(source, [text], cause, sent=sent, limit=limit, agent=agent)
        return screened

    async def screen_all(
        self,
        source: Source,
        texts: Sequence[str],
        cause: InboxItem,
        *,
        sent: str = "",
        limit: int | None = None,
        agent: str = "",
        tool: str = "",
        found: tuple[Finding, ...] = (),
        releasable: bool = False,
    ) -> list[ScreenedText]:
        """Like `screen`, for texts that belong together: what is found in one is hidden in all.

        `tool` names the tool whose result they are, for rules. `found` are values from around the texts, hidden too.
        """
        if not any(texts):
            return [ScreenedText(text="") for _ in texts]
        address = cause.original.address
        job = ScreeningJob(
            pipeline=self.live.pipeline.for_chat(address),
            config=self.live.config,
            source=source,
            texts=texts,
            cause=cause,
            sent=sent,
            limit=limit,
            agent=agent,
            tool=tool,
            found=found,
            releasable=releasable,
        )
        # The values need no flush of their own: the transaction that stores the text flushes them too.
        if job.pipeline.is_quick_for(source) and sum(map(len, texts)) <= QUICK_CHARACTERS:
            return await self.store.run(lambda tx: job.save(tx, job.run_gates(tx.vault.known(address))), durable=False)
        whole = replace(cause.original, text="".join(texts), quotes=())
        if GATE_SETS[source].own_placeholders:  # its author has read no value
            results = await self.judged(await self.in_thread(whole, job.run_gates), cause)
            return await self.store.run(lambda tx: job.save(tx, results), durable=False)
        before = await self.store.run(lambda tx: tx.vault.last_numbers(address), durable=False)
        results = await self.judged(await self.in_thread(whole, job.run_gates), cause)
        return await self.save_current(whole, before, partial(job.with_known, results), job.save, durable=False)

    async def save_current(
        self,
        message: Message,
        before: LastNumbers,
        with_known: Callable[[Known], Result],
        save: Callable[[Transaction, Result], Saved],
        *,
        durable: bool = True,
    ) -> Saved:
        """Saves what was screened outside a transaction, when the chat's values had got as far as `before`.

        Another thread of the chat may have given a value away since. `with_known` then searches the texts for it.
        """
        address = message.address
        screened = with_known(Known())

        def save_if_current(tx: Transaction) -> tuple[Saved] | LastNumbers:
            present = tx.vault.last_numbers(address)
            return (save(tx, screened),) if present == before else present

        for _ in range(SEARCHES_IN_A_THREAD):
            outcome = await self.store.run(save_if_current, durable=durable)
            if isinstance(outcome, tuple):
                return outcome[0]
            before = outcome
            screened = await self.in_thread(message, with_known)

        def save_at_last(tx: Transaction) -> Saved:
            is_current = tx.vault.last_numbers(address) == before
            return save(tx, screened if is_current else with_known(tx.vault.known(address)))

        return await self.store.run(save_at_last, durable=durable)

    async def screen_reply(self, reply: Message, cause: InboxItem) -> tuple[Screening, str]:
        """Applies the rules on replies to a text that has its placeholders. Returns the text as they leave it, too."""

        def number(tx: Transaction) -> str:
            if not tx.inbox.has_all([cause.id]):
                raise AbandonedError
            fill = partial(fill_for, result.text or Marked(""), reply.sender.id)
            return tx.vault.numbered(cause.original.address, fill, keep=True)

        pipeline = self.live.pipeline
        reply = replace(reply, sent_at=now(), voice=False, attachments=(), quotes=())
        screened = await self._in_thread(None, lambda _: pipeline.screen(reply, Facts(), "reply"))
        [result] = await self.judged([screened], cause)
        if result.text is None or result.text.text == reply.text:
            return result, reply.text
        return result, await self.store.run(number, durable=False)  # a rewrite may have put in a private value

    async def judged(self, results: Sequence[Screening], cause: InboxItem) -> list[Screening]:
        """Has the judge decide the rules with `about` for those that are `Unjudged`."""
        judgements = iter(await self.judge([each.text for each in results if isinstance(each.text, Unjudged)], cause))
        return [each.then(next(judgements)) if isinstance(each.text, Unjudged) else each for each in results]

    async def judge(self, texts: Sequence[Unjudged], cause: InboxItem) -> list[Judged]:
        """One request for all. While it waits it holds no thread and no lock, so it delays no other conversation."""
        if not texts:
            return []
        rulings: list[Ruling] = [NoRuling("was not asked")] * len(texts)
        if self.live.judge:
            questions = await anyio.to_thread.run_sync(lambda: [question_about(each) for each in texts])
            rulings = await self.live.judge.rule(questions, cause)
        return await anyio.to_thread.run_sync(lambda: list(map(apply_ruling, texts, rulings)))

    async def mask(self, source: Source, text: str, address: Address | None = None) -> str:
        """For a text that is not kept, or that belongs to no chat. Values become `[hidden]`, and nothing is stored.

        With `address`, what that chat has hidden before is hidden too.
        """
        pipeline = self.live.pipeline
        place = address or Address(channel="", chat_id="")
        message = Message(key="", id="", address=place, sender=Sender(id=""), text=text, sent_at=now())
        result = await self._in_thread(address, lambda known: pipeline.screen(message, Facts(known=known), source))
        return WITHHELD if result.stop or result.text is None else result.text.masked("[hidden]")

    async def in_thread(self, message: Message, work: Callable[[Known], Result]) -> Result:
        """Runs the gates on a message in a worker thread, with the values that its chat has hidden.

        One sender's long texts take turns. Side by side, their threads would starve everybody else of the interpreter.
        """
        if not is_long(message):
            return await self._in_thread(message.address, work)
        async with _sender_locks()[f"{message.address.channel}:{message.sender.id}"]:
            return await self._in_thread(message.address, work)

    async def _in_thread(self, address: Address | None, work: Callable[[Known], Result]) -> Result:
        def find_rows(fingerprints: list[bytes]) -> Sequence[Any]:
            query = partial(self.store.run, lambda tx: tx.vault.with_fingerprints(fingerprints), durable=False)
            rows: Sequence[Any] = anyio.from_thread.run(query)
            return rows

        known = Known()
        if address:
            shapes = await self.store.run(lambda tx: tx.vault.shapes(address), durable=False)
            known = known_values(self.store.keys, address, shapes, find_rows)
        try:
            return await anyio.to_thread.run_sync(work, known, limiter=_threads())
        except LookUpError as error:
            raise error.cause from None
        finally:
            # A gate fails closed when it is cancelled, which says nothing about the text.
            await anyio.lowlevel.checkpoint_if_cancelled()


def is_long(message: Message) -> bool:
    return len(message.text) + sum(len(each.text) for each in message.quotes) > QUICK_CHARACTERS


def _sender_locks() -> Locks:
    if (locks := _SENDER_LOCKS.get(None)) is None:
        locks = Locks()
        _SENDER_LOCKS.set(locks)
    return locks


def _threads() -> anyio.CapacityLimiter:
    """Apart from the default pool, since a thread is held for as long as a slow gate takes."""
    if (limiter := _THREADS.get(None)) is None:
        limiter = anyio.CapacityLimiter(MAX_THREADS)
        _THREADS.set(limiter)
    return limiter
