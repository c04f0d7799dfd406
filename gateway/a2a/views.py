"""A hire as the protocol's task, with its caller's own values back in place of their placeholders."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime

from a2a.types import Artifact, Message, Part, Role, Task, TaskArtifactUpdateEvent, TaskState, TaskStatusUpdateEvent
from google.protobuf.json_format import Error, MessageToDict, ParseDict

from adapters.markup.document import plain
from gateway.a2a.files import returned
from gateway.a2a.states import changed_at, is_question, state_of
from gateway.outbound.render import MakeDocument, readable, shown
from gateway.store.a2a_tasks import A2ATask
from gateway.store.database import Transaction
from gateway.store.outbox import Reply

MakeTask = Callable[[], Task]
"""To be called outside the transaction, and off the event loop."""
Update = TaskArtifactUpdateEvent | TaskStatusUpdateEvent
_UNEXPLAINED = {
    TaskState.TASK_STATE_REJECTED: "The message was turned away. An admin sees why with: gatehouse explain {}",
    TaskState.TASK_STATE_FAILED: "The work could not be finished. An admin sees why with: gatehouse explain {}",
}


def view(tx: Transaction, hire: A2ATask) -> MakeTask:
    said = [(reply, shown(tx, reply)[0]) for reply in hire.replies]
    heard = [
        (record.received_at, given_id, readable(tx, record.address, record.envelope.message.text, markdown=False))
        for message_id, given_id in hire.message_ids.items()
        if (record := tx.verdicts.get(message_id)) and record.envelope
    ]
    files = [(call.message_id, returned(tx, call)) for call in hire.files]
    return lambda: _task(hire, heard, said, [(message_id, make()) for message_id, make in files])


def _task(
    hire: A2ATask,
    heard: list[tuple[datetime, str, MakeDocument]],
    said: list[tuple[Reply, MakeDocument]],
    made: list[tuple[int, Artifact]],
) -> Task:
    """`made` holds the files, each with its turn's message. They come before that turn's answer."""
    task, state = Task(id=str(hire.id), context_id=hire.context_id), state_of(hire)

    def message(role: Role, message_id: str, text: str) -> Message:
        ids = {"message_id": message_id, "task_id": task.id, "context_id": task.context_id}
        return Message(role=role, parts=[Part(text=text)], **ids)

    history = [(moment, message(Role.ROLE_USER, given_id, plain(text()))) for moment, given_id, text in heard]
    latest, last_id = None, max(hire.message_ids)
    for reply, text in said:
        if _is_work(hire, reply):
            made.append((reply.message_id or 0, Artifact(artifact_id=str(reply.id), parts=_parts(plain(text())))))
            latest = None
        else:
            history.append((reply.queued_at, spoken := message(Role.ROLE_AGENT, reply.key, plain(text()))))
            is_current = bool(reply.call_id) == (state == TaskState.TASK_STATE_AUTH_REQUIRED)
            if is_current and (reply.call_id or (reply.message_id or 0) >= last_id):
                latest = spoken
    if latest is None and state in _UNEXPLAINED:
        latest = message(Role.ROLE_AGENT, f"{task.id}-end", _UNEXPLAINED[state].format(last_id))
    if latest and state != TaskState.TASK_STATE_CANCELED:
        task.status.message.CopyFrom(latest)
    task.status.state = state
    task.status.timestamp.FromDatetime(changed_at(hire))
    task.artifacts.extend(each for _, each in sorted(made, key=lambda each: each[0]))
    task.history.extend(each for _, each in sorted(history, key=lambda each: each[0]))
    return task


def _parts(text: str) -> list[Part]:
    """An answer that is one JSON object is also given as data. The text stays, since data has only floats."""
    try:
        data = [ParseDict({"data": json.loads(text)}, Part(), max_recursion_depth=20)] if text.startswith("{") else []
        for each in data:
            MessageToDict(each)  # fails on a number that is too large to be sent
    except (ValueError, OverflowError, RecursionError, Error):
        data = []
    return [*data, Part(text=text)]


def _is_work(hire: A2ATask, reply: Reply) -> bool:
    """What an agent said at the end of its turn, unless that is a question for the caller, or only talk."""
    passed_on = any(task.cause_id == reply.message_id and task.kind == "handoff" for task in hire.tasks)
    is_talk = is_question(reply) or reply.message_id in hire.direct
    return reply.kind == "answer" and bool(reply.turn_id and reply.text) and (passed_on or not is_talk)


def as_message(task: Task) -> Message | None:
    """The one answer to one message, if nothing was made and nothing is left to follow."""
    is_over = task.status.state == TaskState.TASK_STATE_COMPLETED
    if not is_over or task.artifacts or [each.role for each in task.history] != [Role.ROLE_USER, Role.ROLE_AGENT]:
        return None
    said = task.history[-1]
    return Message(message_id=said.message_id, context_id=said.context_id, role=said.role, parts=said.parts)


def updates(before: Task, after: Task) -> Iterator[Update]:
    known = {each.artifact_id for each in before.artifacts}
    for artifact in after.artifacts:
        if artifact.artifact_id not in known:
            yield TaskArtifactUpdateEvent(
                artifact=artifact, last_chunk=True, task_id=after.id, context_id=after.context_id
            )
    if after.status != before.status:
        yield TaskStatusUpdateEvent(status=after.status, task_id=after.id, context_id=after.context_id)
