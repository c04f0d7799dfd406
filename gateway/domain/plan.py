"""An agent's plan as text: one line for each step, after a mark that says how far it has come."""

from collections.abc import Sequence
from typing import Literal

from adapters.adapter import Step

_DONE = "✓"
_NEXT = "→"
_LATER = "○"
_STATES: dict[str, Literal["done", "running", "pending"]] = {_DONE: "done", _NEXT: "running", _LATER: "pending"}


def plan_text(steps: Sequence[str], done: int) -> str:
    marks = [_DONE] * min(done, len(steps)) + [_NEXT] + [_LATER] * len(steps)
    return "\n".join(f"{mark} {' '.join(step.split())}" for mark, step in zip(marks, steps, strict=False))


def steps_in(text: str) -> list[Step]:
    """Lines without a mark, such as a heading, are skipped."""
    lines = [line for line in text.splitlines() if line[:1] in _STATES]
    return [Step(id=str(number), title=line[2:], state=_STATES[line[0]]) for number, line in enumerate(lines, 1)]
