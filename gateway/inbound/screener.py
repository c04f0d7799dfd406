"""The one way in for text. `gates/sources.py` says which gates each source meets.

The screener runs those gates away from the event loop, hides what the chat has hidden before, and stores new values.
"""

import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import anyio
from anyio.lowlevel import RunVar

from adapters.locks import Locks
from adapters.message import Address, Message, Sender
from gates.decision import Decision
from gates.pipeline import Pipeline, Screening
from gates.redaction.entities import BUILT_IN
from gates.redaction.finding import Finding
from gates.redaction.known import Known
from gates.redaction.marked import Marked, Numbering
from gates.redaction.placeholders import PLACEHOLDER, placeholders_in
from gates.redaction.repeats import find_repeats
from gates.rules.judging import Judged, NoRuling, Ruling, Unjudged, apply_ruling, question_about
from gates.sources import GATE_SETS, Source
from gates.verdict import Drop, Facts, Hold
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.envelope import Enclosure, Envelope, escape
from gateway.domain.notices.replies import RESULT_HELD_ALERT
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.vault import LastNumbers, known_values
from gateway.store.verdicts import REPLY_ORIGIN, TOOL_RESULT_ORIGIN, MadeInTurn

QUICK_CHARACTERS = 1000
"""Up to this length, quick gates run within a transaction, for which everything else waits."""
MAX_THREADS = 64
SEARCHES_IN_A_THREAD = 3
"""In a chat that keeps gaining values, the next search is made within the transaction, which nothing can overtake."""
PAST_THE_CUT = 10_000
"""Searched too, so that a value that the cut would halve is still found whole."""
WITHHELD = "This was withheld, because it could not be checked for private values."
NOT_ALLOWED = "This was withheld, because it goes against a rule here."

Result = TypeVar("Result")
Saved = TypeVar("Saved")
_THREADS: RunVar[anyio.CapacityLimiter] = RunVar("screening_threads")
_SENDER_LOCKS: RunVar[Locks] = RunVar("screening_locks")
log = logging.getLogger(__name__)


class AbandonedError(Exception):
    """The turn's messages were stopped or erased while it ran."""


@dataclass(frozen=True, kw_only=True)
class ScreenedText:
    text: str
    """With placeholders, and so fit to be stored. If it was stopped, it only says so."""
    outside: bool = False
    """The sender did not write it."""
    stopped: str = ""
    """Says "held" or "dropped" if the gates stopped it or could not search it."""
    verdict_id: int | None = None
    """For `gatehouse explain`. Only sources whose gates can stop a text have a verdict."""
    left_out: int = 0
    """How many characters lay past the limit. The text says that it was cut."""
    labels: tuple[str, ...] = ()
    if_released: "ScreenedText | None" = None
    """For a held text that its caller said was `releasable`. The caller must then put it before an admin."""

    @property
    def for_model(self) -> str:
        """The text, with nothing in it that could pass for one of the gateway's tags."""
        labels = (Enclosure(tag="notice", kind="label", text=each).render() for each in self.labels)
        return "\n".join([*labels, escape(self.text)])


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
        job = _Job(
            self.live.pipeline.for_chat(address), self.live.config, source, texts, cause, sent, limit, agent, tool
        )
        job = replace(job, found=found, releasable=releasable)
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
            fill = partial(_fill, result.text or Marked(""), reply.sender.id)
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
        failures: list[StoreError] = []

        def find_rows(fingerprints: list[bytes]) -> Sequence[Any]:
            query = partial(self.store.run, lambda tx: tx.vault.with_fingerprints(fingerprints), durable=False)
            try:
                rows: Sequence[Any] = anyio.from_thread.run(query)
            except StoreError as error:
                failures.append(error)
                raise
            return rows

        known = Known()
        if address:
            shapes = await self.store.run(lambda tx: tx.vault.shapes(address), durable=False)
            known = known_values(self.store.keys, address, shapes, find_rows)
        result = await anyio.to_thread.run_sync(work, known, limiter=_threads())
        # A gate fails closed when it is cancelled or the database is down. That says nothing about the text.
        await anyio.lowlevel.checkpoint_if_cancelled()
        if failures:
            raise failures[0]
        return result


@dataclass(frozen=True)
class _Job:
    pipeline: Pipeline
    config: Config
    source: Source
    texts: Sequence[str]
    cause: InboxItem
    sent: str
    limit: int | None
    agent: str
    tool: str
    found: tuple[Finding, ...] = ()
    releasable: bool = False

    def run_gates(self, known: Known) -> list[Screening]:
        original = self.cause.original
        # An agent does not have the roles of the person whom it answers.
        sender = Sender(id=f"agent:{self.agent}", external=True) if self.agent else original.sender
        message = replace(original, sender=sender, sent_at=now(), voice=False, attachments=(), quotes=())
        end = None if self.limit is None else self.limit + PAST_THE_CUT
        results = [
            self.pipeline.screen(replace(message, text=text[:end]), Facts(known=known, tool=self.tool), self.source)
            for text in self.texts
        ]
        surroundings = Marked("…" if self.found else "", self.found)
        *shared, _ = self.pipeline.redaction.sharing(
            [*(each.text or Marked("") for each in results), surroundings], original.address.channel
        )
        if self.source == "model_output":
            shared = [self._with_made_up_secrets(each, known) for each in shared]
        return [replace(each, text=each.text and text) for each, text in zip(results, shared, strict=True)]

    def with_known(self, results: list[Screening], known: Known) -> list[Screening]:
        search = partial(self.pipeline.redaction.with_known, known=known, channel=self.cause.original.address.channel)
        return [replace(each, text=each.text and search(each.text)) for each in results]

    def _with_made_up_secrets(self, marked: Marked, known: Known) -> Marked:
        """A password that the model invents, on request or in sample code, is stored encrypted and shown in the chat.

        Hiding it for good would protect nobody, and would spoil the answer.
        """
        settings = self.pipeline.redaction.settings
        channel = self.cause.original.address.channel

        def is_made_up(finding: Finding) -> bool:
            if finding.type != "SECRET" or finding.treatment != "hide" or finding.digest:
                return False
            return not find_repeats(marked.text[finding.start : finding.end], known, settings, channel)

        findings = (replace(each, treatment="placeholder") if is_made_up(each) else each for each in marked.findings)
        return replace(marked, findings=tuple(findings))

    def save(self, tx: Transaction, results: list[Screening]) -> list[ScreenedText]:
        if not tx.inbox.has_all([self.cause.id]):
            raise AbandonedError
        if GATE_SETS[self.source].own_placeholders:
            tx.vault.reserve(self.cause.original.address, self._possibly_invented())
        return [self._save_one(tx, result, len(text)) for result, text in zip(results, self.texts, strict=True)]

    def _possibly_invented(self) -> set[tuple[str, int]]:
        """The placeholders in the texts, less those that only repeat the message, which need no looking up."""
        written = {key for text in self.texts for key in placeholders_in(text)}
        if written and (envelope := self.cause.envelope):
            written.difference_update(placeholders_in(envelope.message.text))
        types = BUILT_IN | self.pipeline.redaction.settings.types if written else frozenset()
        return {key for key in written if key[0] in types}

    def _save_one(self, tx: Transaction, result: Screening, length: int) -> ScreenedText:
        may_be_released = self.releasable and isinstance(result.stop, Hold)
        keep = result.stop is None or may_be_released
        text = self._numbered(tx, result.text, keep=keep) if result.text else None
        verdict_id = self._record(tx, result, text) if self._can_stop() else None
        passed = None
        if keep and text is not None:
            passed = ScreenedText(
                text=text,
                outside=GATE_SETS[self.source].outside,
                verdict_id=verdict_id,
                left_out=0 if self.limit is None else max(length - self.limit, 0),
                labels=tuple(dict.fromkeys(result.candidate.labels)),
            )
        if passed and not result.stop:
            return passed
        log.warning("A %s was withheld: %s", self.source.replace("_", " "), result.decision.reason)
        stopped = "dropped" if result.decision.action == "drop" else "held"
        by_rule = result.decision.gate.startswith("rule:") or isinstance(result.stop, Drop)
        if self.source == "tool_result" and verdict_id and stopped == "held" and not passed:
            alert_admins(tx, self.config, RESULT_HELD_ALERT(reason=result.decision.reason, message_id=verdict_id))
        instead = NOT_ALLOWED if by_rule else WITHHELD
        return ScreenedText(text=instead, stopped=stopped, verdict_id=verdict_id, if_released=passed)

    def _can_stop(self) -> bool:
        address = self.cause.original.address
        return "redaction" in GATE_SETS[self.source].stages or self.pipeline.has_rules(self.source, address)

    def _numbered(self, tx: Transaction, marked: Marked, *, keep: bool) -> str:
        original = self.cause.original
        marked = replace(marked, spared=frozenset(found[0] for found in PLACEHOLDER.finditer(self.sent)))
        if self.limit is not None:
            marked = marked.cut(self.limit)
        fill = partial(_fill, marked, original.sender.id)
        return tx.vault.numbered(original.address, fill, keep=keep, by_model=self.source == "model_output")

    def _record(self, tx: Transaction, result: Screening, text: str | None) -> int:
        if self.source == "tool_result":
            delegation = self.cause.delegation
            made = MadeInTurn(chain_id=(delegation and delegation.chain) or self.cause.id)
            verdict_id = record_verdict(tx, self.cause, result.decision, text, TOOL_RESULT_ORIGIN, self.tool, made)
        elif self.source == "reply":
            made = MadeInTurn(chain_id=self.cause.id)
            verdict_id = record_verdict(tx, self.cause, result.decision, text, REPLY_ORIGIN, "", made)
        else:
            verdict_id = record_verdict(tx, self.cause, result.decision, text, "remote", self.agent)
        tx.inbox.close([verdict_id], "dropped" if result.stop else "answered")
        return verdict_id


def record_verdict(
    tx: Transaction,
    cause: InboxItem,
    decision: Decision,
    text: str | None,
    origin: str,
    by: str,
    made: MadeInTurn | None = None,
) -> int:
    """For a text that no person sent. It is filed under the person whom it answers, so that it is erased with them."""
    original = cause.original
    message = Message(
        key=str(uuid.uuid4()),
        id=original.id,
        address=replace(original.address, route={}),
        sender=replace(original.sender, private_id="", name=""),
        text=text or "",
        sent_at=now(),
    )
    envelope = None if text is None else Envelope(message=message, origin=origin, by=by)
    return tx.verdicts.add(message, decision, envelope, origin=origin, made=made)


def _fill(marked: Marked, user_id: str, numbering_for: Callable[[str], Numbering]) -> str:
    return marked.fill(numbering_for(user_id))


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
