"""What the gates do to texts that a turn has brought about, and what is stored of them.

The `Screener` decides in which thread and transaction each step runs.
"""

import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from adapters.message import Message, Sender
from gates.decision import Decision
from gates.pipeline import Pipeline, Screening
from gates.redaction.entities import BUILT_IN
from gates.redaction.finding import Finding
from gates.redaction.known import Known
from gates.redaction.marked import Marked, Numbering
from gates.redaction.placeholders import PLACEHOLDER, placeholders_in
from gates.redaction.repeats import find_repeats
from gates.sources import GATE_SETS, Source
from gates.verdict import Drop, Facts, Hold
from gateway.common.clock import now
from gateway.common.errors import AbandonedError
from gateway.config.model import Config
from gateway.domain.envelope import Enclosure, Envelope, escape
from gateway.domain.notices.replies import RESULT_HELD_ALERT
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem
from gateway.store.verdicts import REPLY_ORIGIN, TOOL_RESULT_ORIGIN, MadeInTurn

PAST_THE_CUT = 10_000
"""Searched too, so that a value that the cut would halve is still found whole."""
WITHHELD = "This was withheld, because it could not be checked for private values."
NOT_ALLOWED = "This was withheld, because it goes against a rule here."
log = logging.getLogger(__name__)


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


@dataclass(frozen=True, kw_only=True)
class ScreeningJob:
    """Texts of one source that belong together. `Screener.screen_all` explains the fields."""

    pipeline: Pipeline
    config: Config
    source: Source
    texts: Sequence[str]
    cause: InboxItem
    sent: str
    limit: int | None
    agent: str
    tool: str
    found: tuple[Finding, ...]
    releasable: bool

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
        fill = partial(fill_for, marked, original.sender.id)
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


def fill_for(marked: Marked, user_id: str, numbering_for: Callable[[str], Numbering]) -> str:
    return marked.fill(numbering_for(user_id))
