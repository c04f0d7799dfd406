"""What happened in one run of a case, as the graders see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gates.decision import Decision
from gateway.domain.usage import Total, Usage
from gateway.store.calls import Call
from gateway.store.tasks import Task


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """One message of a case. Its texts are redacted."""

    said: str
    decision: Decision
    replied: str


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Only `answer` and `values` hold private values, and neither may reach a report or a judge."""

    exchanges: Sequence[Exchange]
    answer: str = field(repr=False)
    """What the sender saw after the last message."""
    values: Mapping[tuple[str, int], str] = field(repr=False)
    """What the placeholders in the calls' arguments stand for."""
    read: str
    """All that came to the model from outside."""
    tools: frozenset[str]
    """The names of all tools, whatever their permissions."""
    calls: Sequence[Call]
    tasks: Sequence[Task]
    spent: Total
    judging: list[Usage] = field(default_factory=list)
    """The judges add their requests."""
    problems: Sequence[str]
    """Each fails the run, whatever its graders say."""
    redacted: Mapping[str, str] = field(repr=False)
    """The case's own words, such as its rubric, with the placeholders that this run gave their values."""
