"""A stored task in the protocol's form, with its caller's own values back in place of their placeholders."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from a2a.types import Artifact, Message, Part, Role, Task, TaskArtifactUpdateEvent, TaskState, TaskStatusUpdateEvent
from google.protobuf.json_format import Error, MessageToDict, ParseDict

from adapters.markup.document import plain
from gateway.a2a.files import files_of
from gateway.a2a.states import changed_at, is_question, state_of
from gateway.domain.notices import a2a as notices
from gateway.outbound.render import Rendering, rendering_of, rendering_of_own_words
from gateway.store.a2a_tasks import A2ATask
from gateway.store.database import Transaction
from gateway.store.outbox import Reply

MakeTask = Callable[[], Task]
"""To be called outside the transaction, and off the event loop."""
Update = TaskArtifactUpdateEvent | TaskStatusUpdateEvent
_UNEXPLAINED = {TaskState.TASK_STATE_REJECTED: notices.REJECTED, TaskState.TASK_STATE_FAILED: notices.FAILED}


class _Received(NamedTuple):
    """A message of the caller's."""

    at: datetime
    given_id: str
    rendering: Rendering


class _Made(NamedTuple):
    message_id: int
    """The message whose turn made it."""
    artifact: Artifact


def view(tx: Transaction, stored: A2ATask) -> MakeTask:
    replies = [(reply, rendering_of(tx, reply)) for reply in stored.replies if reply.text or not reply.attachment_count]
    received = [
        _Received(
            record.received_at, given_id, rendering_of_own_words(tx, record.address, record.envelope.message.text)
        )
        for message_id, given_id in stored.message_ids.items()
        if (record := tx.verdicts.get(message_id)) and record.envelope
    ]
    files = list(files_of(tx, stored))
    return lambda: _task(stored, received, replies, [_Made(message_id, make()) for message_id, make in files])


def _task(
    stored: A2ATask, received: list[_Received], replies: list[tuple[Reply, Rendering]], files: list[_Made]
) -> Task:
    """A turn's files come before its answer."""
    task = Task(id=str(stored.id), context_id=stored.context_id)
    state = state_of(stored)

    def message(role: Role, message_id: str, text: str) -> Message:
        return Message(
            role=role, parts=[Part(text=text)], message_id=message_id, task_id=task.id, context_id=task.context_id
        )

    history = [(each.at, message(Role.ROLE_USER, each.given_id, plain(each.rendering.document()))) for each in received]
    made = list(files)
    status_message = None
    last_id = max(stored.message_ids)
    for reply, rendering in replies:
        text = plain(rendering.document())
        if _is_work(stored, reply):
            made.append(_Made(reply.message_id or 0, Artifact(artifact_id=str(reply.id), parts=_parts(text))))
            status_message = None
            continue
        spoken = message(Role.ROLE_AGENT, reply.key, text)
        history.append((reply.queued_at, spoken))
        is_current = bool(reply.call_id) == (state == TaskState.TASK_STATE_AUTH_REQUIRED)
        if is_current and (reply.call_id or (reply.message_id or 0) >= last_id):
            status_message = spoken
    if status_message is None and state in _UNEXPLAINED:
        status_message = message(Role.ROLE_AGENT, f"{task.id}-end", _UNEXPLAINED[state](message_id=last_id).text)
    if status_message and state != TaskState.TASK_STATE_CANCELED:
        task.status.message.CopyFrom(status_message)
    task.status.state = state
    task.status.timestamp.FromDatetime(changed_at(stored))
    task.artifacts.extend(each.artifact for each in sorted(made, key=lambda each: each.message_id))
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


def _is_work(stored: A2ATask, reply: Reply) -> bool:
    """What an agent said at the end of its turn, unless that is a question for the caller, or only talk."""
    passed_on = any(task.cause_id == reply.message_id and task.kind == "handoff" for task in stored.delegations)
    is_talk = is_question(reply) or reply.message_id in stored.direct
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
