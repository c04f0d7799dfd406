"""Takes a message and all its parts through the gates, in memory: its text, names, quotes, files and transcripts."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from adapters.message import Attachment, Message, Quote, Sender
from gates.decision import Decision
from gates.pipeline import Pipeline, Screening, sanitised
from gates.redaction.known import Known
from gates.redaction.marked import Marked, Numbering
from gates.sources import Source
from gates.verdict import Drop, Facts, Hold, Part
from gateway.domain.envelope import Enclosure, Envelope
from gateway.domain.notices.catalogue import Notice

MAX_NAME = 300
MAX_QUOTES = 120
MAX_MENTIONS = 20
_NOTHING = Marked("")


@dataclass(frozen=True, kw_only=True)
class MarkedEnclosure:
    """An `Enclosure` whose placeholders have no numbers yet."""

    tag: Literal["quoted", "attachment", "notice"]
    text: Marked
    kind: str = ""
    name: Marked = _NOTHING
    user_id: str = ""
    key: str = ""
    table: str = ""
    document: str = ""

    @classmethod
    def of(cls, filled: Enclosure) -> Self:
        """For one that has its numbers already."""
        texts: dict[str, Any] = {"text": Marked(filled.text), "name": Marked(filled.name)}
        return cls(**asdict(filled) | texts)

    @property
    def is_numbered_file(self) -> bool:
        return self.tag == "attachment" and not self.text.types

    def fill(self, number: Numbering, quote_limit: int) -> Enclosure:
        text = (self.text.cut(quote_limit) if self.tag == "quoted" else self.text).fill(number)
        texts: dict[str, Any] = {"text": text, "name": self.name.fill(number)}
        return Enclosure(**vars(self) | texts)


@dataclass(frozen=True)
class NamedAttachment:
    """An attachment of the message, or of the one that it replies to."""

    attachment: Attachment
    name: Marked
    is_quoted: bool = False
    user_id: str = ""
    key: str = ""
    """With `user_id`: the quoted message's key and its sender."""


@dataclass(frozen=True, kw_only=True)
class ScreenedMessage:
    """A message with what the gates made of each of its parts. It holds raw text, so it is never stored."""

    original: Message
    decision: Decision
    stop: Hold | Drop | None
    roles: tuple[str, ...]
    texts: tuple[Marked, ...] | None
    """Its own text and its transcripts. None when no text may be kept."""
    name: Marked = _NOTHING
    file_names: tuple[Marked, ...] = ()
    mentioned_names: tuple[Marked, ...] = ()
    quoted_files: tuple[NamedAttachment, ...] = ()
    voice: bool = False
    labels: tuple[str, ...] = ()
    agent: str = ""
    enclosures: tuple[MarkedEnclosure, ...] = ()
    images: tuple[Attachment, ...] = ()
    withheld: tuple[Marked, ...] = ()
    """Parts that the model will not read. What was found in them is still hidden in the others."""
    withheld_quotes: int = 0
    omissions: tuple[Notice, ...] = ()
    """What the sender is told was left out."""

    @property
    def is_only_counted(self) -> bool:
        return isinstance(self.stop, Drop) and self.stop.keep == "count"

    @property
    def attachments(self) -> tuple[NamedAttachment, ...]:
        return *map(NamedAttachment, self.original.attachments, self.file_names), *self.quoted_files

    @property
    def parts(self) -> list[Marked]:
        """All that somebody wrote, in the order that `with_parts` expects."""
        written = (part for each in self.enclosures if each.tag != "notice" for part in (each.text, each.name))
        return [*(self.texts or ()), self.name, *self.file_names, *self.mentioned_names, *written, *self.withheld]

    def with_parts(self, parts: Sequence[Marked]) -> Self:
        given = iter(parts)
        return replace(
            self,
            texts=None if self.texts is None else tuple(next(given) for _ in self.texts),
            name=next(given),
            file_names=tuple(next(given) for _ in self.file_names),
            mentioned_names=tuple(next(given) for _ in self.mentioned_names),
            enclosures=tuple(
                each if each.tag == "notice" else replace(each, text=next(given), name=next(given))
                for each in self.enclosures
            ),
        )

    def including(self, part: Screening) -> Self:
        """Takes on the verdict and the labels of one of its parts."""
        labels = tuple(dict.fromkeys(self.labels + part.candidate.labels))
        agent = self.agent or (part.candidate.agent if part.candidate.part == "transcript" else "")
        return replace(self, decision=self.decision.then(part.decision), stop=part.stop, labels=labels, agent=agent)

    def without(self, part: Screening) -> Self:
        """Leaves a part out, and records why unless the message itself has been stopped."""
        why = Decision(action="rewrite", steps=part.decision.steps)
        decision = self.decision if self.stop else self.decision.then(why)
        return replace(self, decision=decision, withheld=(*self.withheld, part.text or _NOTHING))

    def with_file(self, file: Screening) -> Self:
        """A file that the gates drop is left out, and the text beside it goes on."""
        if self.stop or isinstance(file.stop, Drop):
            return self.without(file)
        return self.including(file).adding(MarkedEnclosure(tag="attachment", text=file.text or _NOTHING))

    def with_quoted_voice(self, transcript: Screening, source: NamedAttachment) -> Self:
        """Other people's words cannot stop a message."""
        if self.stop or transcript.stop:
            return self.without(transcript)
        text = transcript.text or _NOTHING
        heard = MarkedEnclosure(tag="attachment", kind="voice", text=text, user_id=source.user_id, key=source.key)
        return self.including(transcript).adding(heard)

    def with_transcript(self, transcript: Screening) -> Self:
        if self.stop:
            return self.without(transcript)
        texts = (*(self.texts or ()), transcript.text or _NOTHING)
        return replace(self.including(transcript), texts=texts, voice=True)

    def adding(self, enclosure: MarkedEnclosure) -> Self:
        return replace(self, enclosures=(*self.enclosures, enclosure))

    def with_omission(self, for_model: str, for_sender: Notice) -> Self:
        told = self.adding(MarkedEnclosure(tag="notice", text=Marked(for_model)))
        return replace(told, omissions=(*self.omissions, for_sender))

    def with_shared_findings(self, pipeline: Pipeline) -> Self:
        """Hides in every part, names included, what was found in any. Call it from a worker thread, once all are in."""
        parts = self.parts
        if self.texts is None or not any(part.findings for part in parts):
            return self
        address = self.original.address
        return self.with_parts(pipeline.for_chat(address).redaction.sharing(parts, address.channel))

    def with_known(self, pipeline: Pipeline, known: Known) -> Self:
        """Hides in every part the values that the chat has gained since they were searched."""
        if self.texts is None or not known.shapes:
            return self
        address = self.original.address
        redaction = pipeline.for_chat(address).redaction
        searched = self.with_parts([redaction.with_known(each, known, address.channel) for each in self.parts])
        # A file was searched just before it was numbered. As it is shown, a table's cells would run into each other.
        pairs = zip(self.enclosures, searched.enclosures, strict=True)
        return replace(searched, enclosures=tuple(old if old.is_numbered_file else new for old, new in pairs))

    def envelope(self, numbering: Callable[[str], Numbering], quote_limit: int) -> Envelope | None:
        """`numbering` gives the numbering for the values that one user wrote."""
        if self.texts is None:
            return None
        original = self.original
        number = numbering(original.sender.id)
        message = replace(
            original,
            text="\n".join(each.fill(number) for each in self.texts if each.text),
            voice=self.voice,
            address=replace(original.address, route={}),
            sender=replace(original.sender, private_id="", name=self.name.fill(number)),
            quotes=(),
            mentions=tuple(
                Sender(id=each.id, name=name.fill(number))
                for each, name in zip(original.mentions, self.mentioned_names, strict=False)
            ),
            chat_name="",
            attachments=tuple(
                Attachment(kind=each.kind, size=each.size, name=name.fill(number))
                for each, name in zip(original.attachments, self.file_names, strict=True)
            ),
        )
        enclosures = tuple(
            each.fill(numbering(each.user_id or original.sender.id), quote_limit) for each in self.enclosures
        )
        return Envelope(message=message, labels=self.labels, agent=self.agent, enclosures=enclosures)


def screen_message(
    pipeline: Pipeline, message: Message, facts: Facts, source: Source, part: Part | None = None
) -> ScreenedMessage:
    """Its text, names and quotes, but not its attachments' content. Call it from a worker thread."""
    message = encodable(message)
    pipeline = pipeline.for_chat(message.address)
    result = pipeline.screen(message, facts, source, part)
    screened = ScreenedMessage(
        original=message,
        decision=result.decision,
        stop=result.stop,
        roles=result.candidate.roles,
        texts=(result.text,) if result.text else None,
        voice=message.voice,
        agent=result.candidate.agent,
        labels=tuple(dict.fromkeys(result.candidate.labels)),
    )
    if screened.texts is None:
        return screened
    channel = message.address.channel
    screened = replace(
        screened,
        name=marked_name(pipeline, message.sender.name, channel, facts.known),
        mentioned_names=tuple(
            marked_name(pipeline, sanitised(each.name), channel, facts.known)
            for each in message.mentions[:MAX_MENTIONS]
        ),
        file_names=tuple(
            marked_name(pipeline, each.name, channel, facts.known, person=False) for each in message.attachments
        ),
    )
    for quote in message.quotes:
        screened = _with_quote(pipeline, screened, quote, replace(facts, waived=frozenset()))
    return screened.with_shared_findings(pipeline)


def marked_name(pipeline: Pipeline, name: str, channel: str, known: Known, *, person: bool = True) -> Marked:
    """A name that cannot be searched is not worth holding its message for, so it is left out."""
    if len(name) > MAX_NAME:
        return _NOTHING
    try:
        return pipeline.redaction.marked_name(name, channel, known, person=person)
    except Exception:
        return _NOTHING


def _with_quote(pipeline: Pipeline, screened: ScreenedMessage, quote: Quote, facts: Facts) -> ScreenedMessage:
    """Other people's words cannot stop a message: a quote that the gates would hold or drop is left out."""
    message = replace(screened.original, text=quote.text, sender=quote.sender, attachments=(), quotes=(), voice=False)
    if screened.stop:
        return screened.without(pipeline.screen(message, facts, "withheld_part"))
    result = pipeline.screen(message, facts, "quote")
    eventful = tuple(step for step in result.decision.steps if step.action != "pass" or step.shadow)
    result = replace(result, decision=replace(result.decision, steps=eventful))
    if result.stop or result.text is None:
        notice = MarkedEnclosure(tag="notice", text=Marked("A quoted message was withheld."))
        return replace(screened.without(result).adding(notice), withheld_quotes=screened.withheld_quotes + 1)
    name = marked_name(pipeline, quote.sender.name, message.address.channel, facts.known)
    author = quote.sender.id
    quoted = MarkedEnclosure(tag="quoted", kind=quote.kind, text=result.text, name=name, user_id=author, key=quote.key)
    files = []
    for each in quote.attachments if quote.kind != "earlier" else ():
        file_name = marked_name(pipeline, sanitised(each.name), message.address.channel, facts.known, person=False)
        files.append(NamedAttachment(each, file_name, is_quoted=True, user_id=author, key=quote.key))
    return replace(screened.including(result).adding(quoted), quoted_files=(*screened.quoted_files, *files))


def encodable(message: Message) -> Message:
    def sender(of: Sender) -> Sender:
        return replace(of, name=sanitised(of.name))

    quotes = message.quotes[-MAX_QUOTES:]
    return replace(
        message,
        text=sanitised(message.text),
        sender=sender(message.sender),
        attachments=tuple(replace(each, name=sanitised(each.name)) for each in message.attachments),
        quotes=tuple(replace(each, text=sanitised(each.text), sender=sender(each.sender)) for each in quotes),
    )
