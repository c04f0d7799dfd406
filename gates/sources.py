"""The one table that says which gates a text meets, by where it comes from."""

from dataclasses import dataclass
from typing import Literal

from gates.verdict import Part

Stage = Literal["addressed", "access", "size", "rate", "rules", "extensions", "redaction", "hiding"]
"""`extensions` are other packages' gates. `hiding` is redaction that never stops a text, whatever it finds."""

Direction = Literal["message", "reply", "tool_result"]
"""What a rule's `on` names."""

Source = Literal[
    "message",
    "admission",
    "stop_command",
    "routing",
    "admitted_message",
    "unowned_message",
    "transcript",
    "file",
    "document",
    "quote",
    "withheld_part",
    "remote_answer",
    "tool_result",
    "tool_description",
    "hook",
    "model_output",
    "reply",
]


@dataclass(frozen=True)
class GateSet:
    stages: tuple[Stage, ...]
    part: Part = "message"
    """What rules and explanations call the text."""
    outside: bool = False
    """The sender did not write it, so it may hold somebody else's instructions."""
    own_placeholders: bool = False
    """Its author was given this chat's placeholders, so those in it are real."""
    rules_on: tuple[Direction, ...] = ("message",)
    """Which rules its `rules` stage runs."""

    @property
    def searches(self) -> bool:
        """Whether it looks for private values. A text that has not been searched is never kept."""
        return "redaction" in self.stages or "hiding" in self.stages


_ADMISSION: tuple[Stage, ...] = ("addressed", "access", "size", "rate")
_CONTENT: tuple[Stage, ...] = ("rules", "extensions", "redaction")

GATE_SETS: dict[Source, GateSet] = {
    # A short message, screened in full before it is acknowledged.
    "message": GateSet((*_ADMISSION, *_CONTENT)),
    # A command, or a message whose content is screened later, in its conversation's worker.
    "admission": GateSet(_ADMISSION),
    # Past the rate limit, too, a person can stop work that is under way.
    "stop_command": GateSet(("addressed", "access", "size")),
    # Only to learn which agent answers in a chat, for `/help` and `/status`.
    "routing": GateSet(("rules",)),
    # A message in its worker. Also a release, an edit, and work in someone's name: access may have changed meanwhile.
    "admitted_message": GateSet(("access", "size", *_CONTENT)),
    # No person's access can be checked: a schedule of the configuration, or a dry run without a sender.
    "unowned_message": GateSet(("size", *_CONTENT)),
    "transcript": GateSet(("size", *_CONTENT), part="transcript"),
    "file": GateSet(("size", *_CONTENT), part="file", outside=True),
    # A file that may be longer than a message. `[files]` limits it, and it is screened in pieces.
    "document": GateSet(_CONTENT, part="file", outside=True),
    "quote": GateSet(("access", "size", *_CONTENT), part="quote", outside=True),
    # A part of a message that has been stopped. It is searched only for the values that it gives away.
    "withheld_part": GateSet(("hiding",)),
    "remote_answer": GateSet(
        ("size", *_CONTENT), outside=True, own_placeholders=True, rules_on=("message", "tool_result")
    ),
    "tool_result": GateSet(("rules", "hiding"), part="tool_result", outside=True, rules_on=("tool_result",)),
    "tool_description": GateSet(("hiding",), outside=True),
    "hook": GateSet(("hiding",)),
    "model_output": GateSet(("hiding",), own_placeholders=True),
    # What the model has written, once it is about to be posted. It is searched again, since a rule may rewrite it.
    "reply": GateSet(("rules", "hiding"), part="reply", own_placeholders=True, rules_on=("reply",)),
}
