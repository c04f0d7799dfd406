"""Takes a message and everything that the model would read with it through the gates, in memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

from adapters.message import Attachment, Message, Quote, Sender
from gates.decision import Decision
from gates.pipeline import Pipeline, Screening, sanitised
from gates.redaction.placeholders import Marked, Numbering
from gates.sources import Source
from gates.verdict import Drop, Facts, Hold, Part
from gateway.domain.envelope import Enclosure, Envelope

MAX_NAME = 300
MAX_QUOTES = 120
_NOTHING = Marked("")


@dataclass(frozen=True, kw_only=True)
class Piece:
    """An `Enclosure` whose placeholders have no numbers yet."""

    tag: Literal["quoted", "attachment", "notice"]
    text: Marked
    kind: str = ""
    name: Marked = _NOTHING
    user_id: str = ""

    def fill(self, number: Numbering, quote_limit: int) -> Enclosure:
        text = (self.text.cut(quote_limit) if self.tag == "quoted" else self.text).fill(number)
        return Enclosure(tag=self.tag, text=text, kind=self.kind, name=self.name.fill(number), user_id=self.user_id)


@dataclass(frozen=True, kw_only=True)
class Screened:
    original: Message
    decision: Decision
    stop: Hold | Drop | None
    roles: tuple[str, ...]
    texts: tuple[Marked, ...] | None
    """Its own text and its transcripts. None when no text may be kept."""
    name: Marked = _NOTHING
    file_names: tuple[Marked, ...] = ()
    voice: bool = False
    labels: tuple[str, ...] = ()
    agent: str = ""
    pieces: tuple[Piece, ...] = ()
    images: tuple[Attachment, ...] = ()

    @property
    def is_only_counted(self) -> bool:
        return isinstance(self.stop, Drop) and self.stop.keep == "count"

    def including(self, part: Screening) -> Self:
        """Takes on the verdict and the labels of something that the message brought along."""
        labels = tuple(dict.fromkeys(self.labels + part.candidate.labels))
        agent = self.agent or (part.candidate.agent if part.candidate.part == "transcript" else "")
        return replace(self, decision=self.decision.then(part.decision), stop=part.stop, labels=labels, agent=agent)

    def without(self, part: Screening) -> Self:
        """Records why something was left out, while the message itself goes on."""
        return replace(self, decision=self.decision.then(Decision(action="rewrite", steps=part.decision.steps)))

    def with_file(self, file: Screening, name: Marked = _NOTHING) -> Self:
        """A file that the gates drop is left out, and the text beside it goes on."""
        if isinstance(file.stop, Drop):
            return self.without(file)
        return self.including(file).adding(Piece(tag="attachment", text=file.text or _NOTHING, name=name))

    def sharing(self, pipeline: Pipeline) -> Self:
        """Once all its texts are there: what was found in one is hidden in the others. It blocks."""
        own = self.texts or ()
        if len(own) + len(self.pieces) < 2:
            return self
        shared = pipeline.redaction.sharing([*own, *(piece.text for piece in self.pieces)])
        pieces = tuple(replace(piece, text=text) for piece, text in zip(self.pieces, shared[len(own) :], strict=True))
        return replace(self, texts=tuple(shared[: len(own)]), pieces=pieces)

    def adding(self, piece: Piece) -> Self:
        return replace(self, pieces=(*self.pieces, piece))

    def envelope(self, numbering: Callable[[str], Numbering], quote_limit: int) -> Envelope | None:
        """`numbering` gives the numbering for the values that one user wrote."""
        if self.texts is None:
            return None
        original, number = self.original, numbering(self.original.sender.id)
        message = replace(
            original,
            text="\n".join(each.fill(number) for each in self.texts if each.text),
            voice=self.voice,
            address=replace(original.address, route={}),
            sender=replace(original.sender, private_id="", name=self.name.fill(number)),
            quotes=(),
            attachments=tuple(
                Attachment(kind=each.kind, size=each.size, name=name.fill(number))
                for each, name in zip(original.attachments, self.file_names, strict=True)
            ),
        )
        enclosures = tuple(
            each.fill(numbering(each.user_id or original.sender.id), quote_limit) for each in self.pieces
        )
        return Envelope(message=message, labels=self.labels, agent=self.agent, enclosures=enclosures)


def screen(
    pipeline: Pipeline, message: Message, facts: Facts, source: Source | Literal["content"], part: Part | None = None
) -> Screened:
    """It blocks."""
    message = _encodable(message)
    result = pipeline.screen(message, facts, "unowned_message" if source == "content" else source, part)
    screened = Screened(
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
    file_names = tuple(_name(pipeline, each.name, channel, person=False) for each in message.attachments)
    screened = replace(screened, name=_name(pipeline, message.sender.name, channel), file_names=file_names)
    for quote in () if screened.stop else message.quotes:
        screened = _with_quote(pipeline, screened, quote, replace(facts, waived=frozenset()))
    return screened.sharing(pipeline)


def _with_quote(pipeline: Pipeline, screened: Screened, quote: Quote, facts: Facts) -> Screened:
    """Other people's words cannot stop a message: a quote that the gates would hold or drop is left out."""
    message = replace(screened.original, text=quote.text, sender=quote.sender, attachments=(), quotes=(), voice=False)
    result = pipeline.screen(message, facts, "quote")
    eventful = tuple(step for step in result.decision.steps if step.action != "pass" or step.shadow)
    result = replace(result, decision=replace(result.decision, steps=eventful))
    if result.stop or result.text is None:
        return screened.without(result).adding(Piece(tag="notice", text=Marked("A quoted message was withheld.")))
    name = _name(pipeline, quote.sender.name, message.address.channel)
    piece = Piece(tag="quoted", kind=quote.kind, text=result.text, name=name, user_id=quote.sender.id)
    return screened.including(result).adding(piece)


def _name(pipeline: Pipeline, name: str, channel: str, *, person: bool = True) -> Marked:
    """A name that cannot be searched is not worth holding its message for, so it is left out."""
    try:
        return pipeline.redaction.marked_name(name, channel, person=person) if len(name) <= MAX_NAME else _NOTHING
    except Exception:
        return _NOTHING


def _encodable(message: Message) -> Message:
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
