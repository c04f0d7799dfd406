"""Runs a candidate configuration over stored traffic, to see which verdicts would change. It changes nothing."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from adapters.message import Message, Quote, Sender
from gates.decision import Decision
from gates.pipeline import Pipeline
from gates.redaction.finding import Finding
from gates.redaction.gate import Finder
from gates.redaction.overlaps import without_overlaps
from gates.redaction.placeholders import PLACEHOLDER
from gates.redaction.settings import RedactSettings
from gates.rules.judging import Unjudged
from gates.rules.settings import Rule
from gates.sources import Source
from gates.verdict import Facts, Part
from gateway.admin.rulings import Rulings
from gateway.config.model import Config
from gateway.domain.envelope import Envelope
from gateway.inbound.commands import command_in
from gateway.inbound.judging import unjudged_parts, with_judgements
from gateway.inbound.screening import ScreenedMessage, screen_message
from gateway.runtime.chats import chats_of
from gateway.runtime.gates import build_pipeline
from gateway.store.database import Store, Transaction
from gateway.store.read_only import reading
from gateway.store.verdicts import MADE_IN_TURNS, REPLY_ORIGIN, TOOL_RESULT_ORIGIN, Filter, MessageRecord

PAGE = 500
NO_TEXT = "its text was not stored, so only access was tried"
HIDDEN = "rules saw placeholders in place of its hidden values"
REWRITTEN = "a rule had rewritten it before it was stored"
UNREAD = "its attachments were not read"
UNJUDGED = "the judge was not asked, or gave no answer"


@dataclass(frozen=True)
class Replayed:
    record: MessageRecord
    before: str
    after: str
    limits: tuple[str, ...]
    """What keeps this result from being certain."""
    texts: tuple[str, ...] = ()
    """Its parts as the rules would leave them."""


@dataclass(frozen=True)
class _FindsPlaceholdersToo:
    """So that rules on `findings`, and changed treatments, still see the values that were hidden."""

    detector: Finder
    settings: RedactSettings

    def find(self, text: str, *, channel: str = "", voice: bool = False) -> tuple[Finding, ...]:
        hidden = (
            Finding(
                type=m[1], start=m.start(), end=m.end(), value=m[0], treatment=self.settings.treatment(m[1], channel)
            )
            for m in PLACEHOLDER.finditer(text)
            if m[1] in self.settings.types
        )
        return without_overlaps([*hidden, *self.detector.find(text, channel=channel, voice=voice)], text)


class Replay:
    def __init__(
        self, store: Store, candidate: Config, detector: Finder | None = None, rulings: Rulings | None = None
    ) -> None:
        detector = detector or build_pipeline(candidate).redaction.detector
        finder = _FindsPlaceholdersToo(detector, candidate.gates.redact)
        self._store = store
        self._pipeline = Pipeline(candidate.gates, finder, candidate.access, candidate.roles, chats_of(candidate))
        self._rulings = rulings or Rulings()
        self._sent: defaultdict[tuple[str, str], deque[datetime]] = defaultdict(deque)
        named = [(channel, each) for channel, access in candidate.access.items() for each in access.allow | access.deny]
        named += [each.partition(":")[::2] for role in candidate.roles.values() for each in role.users]
        self._private_ids = {store.keys.pseudonym(channel, each): each for channel, each in named}

    def over(self, wanted: Filter) -> Iterator[Replayed]:
        with reading(self._store) as tx:
            paired = {(each.channel, each.user_id) for each in tx.pairings.all() if each.approved_at}
        after = 0
        while True:
            with reading(self._store) as tx:
                records = tx.verdicts.find(wanted, limit=PAGE, after=after)
                texts = with_unscreened_texts(tx, records, [gate.rule for gate in self._pipeline.rules])
            if not records:
                return
            after = records[-1].id
            for record in texts:
                if record.origin in MADE_IN_TURNS and record.envelope:
                    yield self._made_in_turn(record, record.envelope)
                elif record.decision.gate != "adapter" and not record.origin:
                    yield self._replay(record, paired=(record.address.channel, record.sender.id) in paired)

    def past_admission(self, record: MessageRecord) -> Replayed | None:
        """Takes access and rate as they were judged then. None if it never met the rules."""
        if record.origin in MADE_IN_TURNS and record.envelope:
            return self._made_in_turn(record, record.envelope)
        if record.origin or not record.envelope or record.decision.gate == "rate":
            return None
        if command_in(message := self._rebuild(record)):
            return None
        new = screen_message(self._pipeline, message, Facts(), "unowned_message", _part_of(message))
        return self._with_files(record, message, Facts(), new)

    def _replay(self, record: MessageRecord, *, paired: bool) -> Replayed:
        message = self._rebuild(record)
        envelope = record.envelope
        old = record.decision
        sent = self._sent[record.address.channel, record.sender.id]
        while sent and sent[0] <= record.sent_at - timedelta(minutes=1):
            sent.popleft()
        waived = frozenset(step.gate for step in old.steps if step.released)
        # A stranger who was paired later was still a stranger then.
        facts = Facts(paired=paired and old.gate != "access", recent=len(sent), waived=waived)
        source: Source = "admission" if envelope is None or command_in(message) else "message"
        new = screen_message(self._pipeline, message, facts, source, _part_of(message))
        if new.decision.gate not in ("access", "rate"):
            sent.append(record.sent_at)
        if envelope is None:
            if new.stop:
                return Replayed(record, _in_words(old), _in_words(new.decision), ())
            return Replayed(
                record, _in_words(old), "past access" if old.gate == "access" else _in_words(old), (NO_TEXT,)
            )
        return self._with_files(record, message, facts, new)

    def _with_files(self, record: MessageRecord, message: Message, facts: Facts, new: ScreenedMessage) -> Replayed:
        enclosures = record.envelope.enclosures if record.envelope else ()
        for file in (each for each in enclosures if each.tag == "attachment" and not new.stop):
            result = self._pipeline.screen(replace(message, text=file.text, voice=False), facts, "file")
            new = new.with_file(result)
        parts = unjudged_parts(new)
        judgements, is_certain = self._rulings.apply(parts, record.decision)
        new = with_judgements(new, parts, judgements)
        texts = () if new.stop else (*(new.texts or ()), *(each.text for each in new.enclosures))
        limits = _limits(record, is_judged=is_certain)
        return Replayed(record, *_compared(record, new), tuple(limits), tuple(each.text for each in texts))

    def _made_in_turn(self, record: MessageRecord, envelope: Envelope) -> Replayed:
        """A reply or a tool's result."""
        old = record.decision
        is_reply = record.origin == REPLY_ORIGIN
        waived = frozenset(step.gate for step in old.steps if step.released)
        facts = Facts(waived=waived, ours=True, tool="" if is_reply else envelope.by)
        new = self._pipeline.screen(self._rebuild(record), facts, "reply" if is_reply else "tool_result")
        is_certain = True
        if isinstance(new.text, Unjudged):
            [judged], is_certain = self._rulings.apply([new.text], old)
            new = new.then(judged)
        before = f"{record.origin} {_in_words(old)}"
        after = ", ".join([f"{record.origin} {_in_words(new.decision)}", *_new_effects(old, new.decision)])
        limits = tuple(each for each in _limits(record, is_judged=is_certain) if each != HIDDEN or not is_reply)
        return Replayed(record, before, after, limits, (new.text.text,) if new.text and not new.stop else ())

    def _rebuild(self, record: MessageRecord) -> Message:
        sender = replace(record.sender, private_id=self._private_ids.get(record.sender.id, ""))
        if (envelope := record.envelope) is None:
            return Message(
                key="", id="", address=record.address, sender=sender, text="", sent_at=record.sent_at, mentioned=True
            )
        quoted = (each for each in envelope.enclosures if each.tag == "quoted")
        quotes = tuple(Quote(kind="earlier", sender=Sender(id=each.user_id), text=each.text) for each in quoted)
        return replace(envelope.message, sender=sender, mentioned=True, quotes=quotes)


def with_unscreened_texts(
    tx: Transaction, records: Sequence[MessageRecord], rules: Sequence[Rule]
) -> list[MessageRecord]:
    """Adds a record for each reply and tool's result that has no verdict, because no rule was on them at the time."""
    wanted = {each for rule in rules for each in rule.on} & set(MADE_IN_TURNS)
    completed = []
    for record in records:
        completed.append(record)
        if not (wanted and record.envelope and record.lead_id) or record.origin:
            continue
        missing = wanted - {each.origin for each in tx.verdicts.made_in_turns(record.lead_id)}
        texts = []
        if TOOL_RESULT_ORIGIN in missing:
            calls = (call for call in tx.calls.of_turn(record.id) if call.outside_text)
            texts += [(TOOL_RESULT_ORIGIN, call.tool, call.result) for call in calls]
        if REPLY_ORIGIN in missing:
            replies = (each for each in tx.outbox.replies_to(record.id, None) if each.kind == "answer")
            texts += [(REPLY_ORIGIN, "", reply.text) for reply in replies]
        for origin, by, text in texts:
            message = replace(record.envelope.message, text=text, voice=False, attachments=())
            envelope = Envelope(message=message, origin=origin, by=by)
            completed.append(replace(record, origin=origin, decision=Decision(action="pass"), envelope=envelope))
    return completed


def _part_of(message: Message) -> Part:
    return "transcript" if message.voice else "message"


def _in_words(decision: Decision) -> str:
    return f"{decision.action} by {decision.gate}" if decision.gate else "through"


def _compared(record: MessageRecord, new: ScreenedMessage) -> tuple[str, str]:
    """Both verdicts in words, which are equal if nothing that can be known would change."""
    old = record.decision
    envelope = record.envelope
    before = [_in_words(old)]
    after = [_in_words(new.decision)]
    if envelope and not old.gate and not new.stop:
        before += [f'label "{label}"' for label in envelope.labels]
        after += [f'label "{label}"' for label in new.labels]
        before += [f"to {envelope.agent}"] if envelope.agent else []
        after += [f"to {new.agent}"] if new.agent else []
        texts = [envelope.message.text, *(each.text for each in envelope.enclosures)]
        was = Counter(found[1] for text in texts for found in PLACEHOLDER.finditer(text) if found[1] in old.findings)
        marked = [*(new.texts or ()), *(each.text for each in new.enclosures)]
        now = Counter(each.type for text in marked for each in text.findings if each.treatment != "leave")
        after += [f"hides more {kind}" for kind in now - was] + [f"shows {kind}" for kind in was - now]
    return ", ".join(before), ", ".join([*after, *_new_effects(old, new.decision)])


def _new_effects(old: Decision, new: Decision) -> Iterator[str]:
    done = {(step.gate, step.action, step.shadow) for step in old.steps}
    for step in new.steps:
        if (step.gate, step.action, step.shadow) in done:
            continue
        if step.shadow:
            yield f"{step.gate} would {step.shadow}"
        elif step.action != "pass" and step.gate not in ("redaction", new.gate):
            yield f"{step.action} of its {step.part} by {step.gate}"


def _limits(record: MessageRecord, *, is_judged: bool) -> Iterator[str]:
    steps = record.decision.steps
    envelope = record.envelope
    if envelope and PLACEHOLDER.search(envelope.render()):
        yield HIDDEN
    if any(step.action == "rewrite" and step.gate != "redaction" for step in steps):
        yield REWRITTEN
    if envelope and envelope.message.attachments and not any(step.part in ("transcript", "file") for step in steps):
        yield UNREAD
    if not is_judged:
        yield UNJUDGED
