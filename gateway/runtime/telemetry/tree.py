"""A trace as a tree, from stored rows alone: it needs no sink, and sampling does not touch it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from gateway.domain.events import Event, SpanName
from gateway.domain.usage import NANO, Total
from gateway.runtime.telemetry.ids import trace_id
from gateway.runtime.telemetry.scrub import scrubbed
from gateway.store.database import Transaction

_TITLES = {
    "accepted": ("channel",),
    "turn": ("agent",),
    "model_call": ("model",),
    "tool_call": ("tool",),
    "approval": ("tool",),
    "handoff": ("to_agent",),
    "delivery": ("reply",),
}


@dataclass(frozen=True)
class Node:
    event: Event
    offset: float
    """Seconds from the start of the trace."""
    children: tuple["Node", ...]

    @property
    def kind(self) -> str:
        return self.event.kind

    @property
    def message_id(self) -> int | None:
        return self.event.message_id

    @property
    def error(self) -> str:
        return self.event.error

    @property
    def seconds(self) -> float | None:
        return self.event.seconds

    @property
    def label(self) -> str:
        fields = self.event.fields
        title = self.kind.replace("_", " ")
        if self.kind == "accepted":
            return f"message {self.message_id}"
        if self.kind == "handoff":
            intent = "subtask" if fields["intent"] == "task" else fields["intent"]
            title = f"{intent} to" if "to_agent" in fields else intent
        return " ".join([title, *(fields[name] for name in _TITLES.get(self.kind, ()) if name in fields)])

    @property
    def detail(self) -> str:
        return ", ".join(filter(None, _details(self.event)))

    @property
    def spent(self) -> Total:
        """With all below it."""
        calls = [node.event.fields for _, node in self.walk() if node.kind == "model_call"]
        return Total(
            requests=len(calls),
            unpriced=sum("unpriced" in each for each in calls),
            estimated=sum("estimated" in each for each in calls),
            cost=sum(round(each.get("cost_usd", 0) * NANO) for each in calls),
        )

    @property
    def cost(self) -> str:
        return str(self.spent) if self.spent.requests else ""

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Node"]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


@dataclass(frozen=True)
class Trace:
    id: str
    root: Node

    def rows(self) -> list[tuple[int, Node]]:
        return list(self.root.walk())

    @property
    def seconds(self) -> float:
        return round(max(node.offset + (node.seconds or 0) for _, node in self.root.walk()), 6)

    @property
    def cost(self) -> str:
        return self.root.cost

    @property
    def joined(self) -> int | None:
        """The earlier message whose turn answered this one too. The reply and the cost are in that trace."""
        return next((node.event.joined for node in self.root.children if node.event.joined), None)


def trace_of(tx: Transaction, message_id: int) -> Trace | None:
    """The whole trace that the message is part of. None if the message is not kept."""
    if not (events := sorted(map(scrubbed, tx.traces.stored(message_id)), key=lambda event: event.start)):
        return None
    # Retention and `forget` can take a step's parent, even the root.
    root = min((event for event in events if event.kind == "accepted"), key=lambda event: event.key)
    names = {event.name for event in events}
    below = defaultdict[SpanName, list[Event]](list)
    for event in events:
        if event is not root:
            below[event.parent if event.parent and event.parent in names else root.name].append(event)
    return Trace(trace_id(tx.traces.keys, root.chain or 0), _node(root, below, events[0].start))


def _node(event: Event, below: dict[SpanName, list[Event]], start: datetime) -> Node:
    children = tuple(_node(each, below, start) for each in below.pop(event.name, ()))
    return Node(event, (event.start - start).total_seconds(), children)


def _details(event: Event) -> Sequence[str]:
    fields = event.fields
    error = event.error and f"error: {event.error}"
    match event.kind:
        case "accepted":
            return [fields.get("channel", ""), "" if fields["origin"] == "person" else fields["origin"]]
        case "verdict":
            by = f" by {fields['gate']}" if "gate" in fields else ""
            return [fields["action"] + by, *fields.get("findings", ())]
        case "transcription":
            length = f"{fields['audio_seconds']:.1f} s of audio" if "audio_seconds" in fields else ""
            return [length, fields.get("language", ""), error]
        case "model_call":
            tokens = f"{fields.get('input_tokens', 0):,} in, {fields.get('output_tokens', 0):,} out"
            cached = f"{fields['cache_read_tokens']:,} cached" if fields.get("cache_read_tokens") else ""
            return [error or tokens, cached, "compaction" if fields.get("purpose") == "compaction" else ""]
        case "handoff":
            return [event.error]
    return [fields.get("outcome", "under way"), f"with message {event.joined}" if event.joined else ""]
