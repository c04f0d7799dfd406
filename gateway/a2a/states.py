"""A task's state, read from the messages, handoffs and replies that came of it."""

from datetime import datetime

from a2a.types import TaskState

from gateway.store.a2a_tasks import A2ATask
from gateway.store.outbox import Reply

ENDED = (
    TaskState.TASK_STATE_COMPLETED,
    TaskState.TASK_STATE_FAILED,
    TaskState.TASK_STATE_CANCELED,
    TaskState.TASK_STATE_REJECTED,
)
IDLE = (*ENDED, TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
_REFUSED = ("dropped", "discarded", "expired")


def state_of(stored: A2ATask) -> TaskState:
    if stored.canceled_at:
        return TaskState.TASK_STATE_CANCELED
    unfinished = [step for step in stored.steps if step.conversation_id]
    if any(step.asking for step in unfinished):
        return TaskState.TASK_STATE_AUTH_REQUIRED
    if unfinished:
        begun = any(step.lead_id for step in stored.steps)
        return TaskState.TASK_STATE_WORKING if begun else TaskState.TASK_STATE_SUBMITTED
    # A result, or the report of a failure, is still to be passed on.
    if any(not task.settled and (task.kind == "task" or task.state in _REFUSED) for task in stored.delegations):
        return TaskState.TASK_STATE_WORKING
    return _outcome(stored)


def _outcome(stored: A2ATask) -> TaskState:
    """The caller's last message decides, with what came of it. A command, such as an approval, does not count."""
    asked = [step for step in stored.steps if not step.origin and (step.lead_id or step.state != "answered")]
    last = asked[-1] if asked else stored.steps[0]
    chain = {step.id: step.state for step in stored.steps if step.chain_id == last.id and step.origin != "task"}
    if last.state in _REFUSED:
        return TaskState.TASK_STATE_REJECTED
    if "stopped" in chain.values():
        return TaskState.TASK_STATE_CANCELED
    if set(chain.values()) != {"answered"}:
        return TaskState.TASK_STATE_FAILED
    sent_back = any(
        task.chain_id == last.id and task.kind != "task" and not task.to_agent for task in stored.delegations
    )
    answers = [reply for reply in stored.replies if reply.message_id in chain and reply.kind == "answer"]
    if sent_back or (answers and is_question(answers[-1]) and answers[-1].message_id not in stored.direct):
        return TaskState.TASK_STATE_INPUT_REQUIRED
    return TaskState.TASK_STATE_COMPLETED


def is_question(reply: Reply) -> bool:
    """An agent on an A2A task is told that this is how it asks. It works with any model, with tools or without."""
    return reply.text.rstrip().rstrip("*_").endswith(("?", "？", "؟"))


def changed_at(stored: A2ATask) -> datetime:
    moments = [*(step.received_at for step in stored.steps), *(reply.queued_at for reply in stored.replies)]
    return stored.canceled_at or max(moments)


def stamp(stored: A2ATask) -> str:
    """Changes whenever the caller would see the task differently."""
    return f"{state_of(stored)}/{len(stored.message_ids)}/{len(stored.replies) + len(stored.files)}"
