"""What a remote agent has said of a task, or why it could not be asked."""

from dataclasses import dataclass

from gateway.domain.notices.catalogue import Notice


class RemoteError(Exception):
    """Its `problem` goes on from "The remote agent NAME", and holds nothing that the agent sent."""

    def __init__(self, problem: Notice, *, retryable: bool = False, repeatable: bool = False) -> None:
        """`repeatable` says that the request is known not to have been taken."""
        super().__init__(problem.text)
        self.problem = problem
        self.retryable = retryable
        self.repeatable = repeatable


@dataclass(frozen=True)
class Report:
    state: str
    """The task's state as A2A names it, in lower case."""
    text: str
    """Outside text that has not been screened."""
    task_id: str = ""
    context_id: str = ""
    stamp: tuple[str, str] = ("", "")
    """The time of its status, and the id of that status's message."""

    def is_outcome(self, answered: tuple[str, str]) -> bool:
        """For a moment after its question has been `answered`, a task may still show it, with or without its text."""
        if self.state == "input_required":
            return not (any(answered) and self.stamp in (answered, (answered[0], "")))
        return self.state not in ("submitted", "working", "unspecified")
