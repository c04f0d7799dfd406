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
AT_REST = (*ENDED, TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
_REFUSED = ("dropped", "discarded", "expired")


def state_of(hire: A2ATask) -> TaskState:
    if hire.canceled_at:
        return TaskState.TASK_STATE_CANCELED
    unfinished = [step for step in hire.steps if step.conversation_id]
    if any(step.asking for step in unfinished):
        return TaskState.TASK_STATE_AUTH_REQUIRED
    if unfinished:
        begun = any(step.lead_id for step in hire.steps)
        return TaskState.TASK_STATE_WORKING if begun else TaskState.TASK_STATE_SUBMITTED
    # A result, or word of a failure, is still to be passed on.
    if any(not task.settled and (task.kind == "task" or task.state in _REFUSED) for task in hire.tasks):
        return TaskState.TASK_STATE_WORKING
    return _outcome(hire)


def _outcome(hire: A2ATask) -> TaskState:
    """The caller's last message decides, with what came of it. A command, such as an approval, does not count."""
    asked = [step for step in hire.steps if not step.origin and (step.lead_id or step.state != "answered")]
    last = asked[-1] if asked else hire.steps[0]
    chain = {step.id: step.state for step in hire.steps if step.chain_id == last.id and step.origin != "task"}
    if last.state in _REFUSED:
        return TaskState.TASK_STATE_REJECTED
    if "stopped" in chain.values():
        return TaskState.TASK_STATE_CANCELED
    if set(chain.values()) != {"answered"}:
        return TaskState.TASK_STATE_FAILED
    sent_back = any(task.chain_id == last.id and task.kind != "task" and not task.to_agent for task in hire.tasks)
    answers = [reply for reply in hire.replies if reply.message_id in chain and reply.kind == "answer"]
    if sent_back or (answers and is_question(answers[-1]) and answers[-1].message_id not in hire.direct):
        return TaskState.TASK_STATE_INPUT_REQUIRED
    return TaskState.TASK_STATE_COMPLETED


def is_question(reply: Reply) -> bool:
    """A hired agent is told that this is how it asks. It works with any model, with tools or without."""
    return reply.text.rstrip().rstrip("*_").endswith(("?", "？", "؟"))


def changed_at(hire: A2ATask) -> datetime:
    moments = [*(step.received_at for step in hire.steps), *(reply.queued_at for reply in hire.replies)]
    return hire.canceled_at or max(moments)


def stamp(hire: A2ATask) -> str:
    """It differs whenever there is news for the caller."""
    return f"{state_of(hire)}/{len(hire.message_ids)}/{len(hire.replies) + len(hire.files)}"
