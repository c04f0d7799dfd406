"""Where callers' tasks meet the inbox: each message is offered like any other, and each task is read from the store."""

import logging
import re
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import anyio
from a2a.types import Message as Sent
from a2a.types import Task
from a2a.utils.errors import (
    InternalError,
    InvalidParamsError,
    TaskNotCancelableError,
    TaskNotFoundError,
    UnsupportedOperationError,
)

from adapters.message import Address, Message, Sender
from gateway.a2a.parts import read_parts
from gateway.a2a.settings import CHANNEL
from gateway.a2a.states import ENDED, stamp, state_of
from gateway.a2a.views import MakeTask, view
from gateway.common.clock import now
from gateway.runtime.cancel import stop_messages
from gateway.store.a2a_tasks import A2ATask
from gateway.store.database import Store, StoreError, Transaction
from gateway.web.adapter import POLL_SECONDS, ListenerAdapter

MAX_ID_LENGTH, MAX_MESSAGES = 500, 200
Result = TypeVar("Result")
log = logging.getLogger(__name__)


class TaskService:
    def __init__(self, store: Store, halt: Callable[[int], None], input_modes: Sequence[str]) -> None:
        """`halt` interrupts the turn that is running in a conversation."""
        self._store, self._halt, self._input_modes = store, halt, input_modes
        self.adapter = ListenerAdapter(streaming=False)

    def chat_id(self, caller: Sender, context_id: str) -> str:
        """It is stored and read by the model, and an id that the caller chose could be a phone number."""
        return f"{caller.id}/{self._store.keys.pseudonym(CHANNEL, context_id)}"

    async def run(self, work: Callable[[Transaction], Result]) -> Result:
        try:
            return await self._store.run(work)
        except StoreError as error:
            raise _unavailable(error) from None

    async def take(self, caller: Sender, agent: str, sent: Sent) -> str:
        """Returns the task's id, once the message is safe on disk. A repeated message only finds its task."""
        if max(len(sent.message_id), len(sent.context_id)) > MAX_ID_LENGTH:
            raise InvalidParamsError(f"An id may have {MAX_ID_LENGTH} characters. Choose a shorter one.")
        text, files = await anyio.to_thread.run_sync(read_parts, sent.parts, self._input_modes)
        key = self._store.keys.pseudonym(f"{CHANNEL}/{caller.id}", sent.message_id)
        own_id = key.removeprefix("anon-")

        def look_up(tx: Transaction) -> tuple[int | None, A2ATask | None]:
            known = tx.a2a_tasks.of_message(tx.timeline.message_id(CHANNEL, key))
            return known, _to_go_on_with(tx, caller, sent) if sent.task_id and not known else None

        def file(tx: Transaction) -> tuple[int, list[int]]:
            """Since `look_up`, another request may have filed the same message, or canceled the task."""
            if (message_id := tx.timeline.message_id(CHANNEL, key)) is None:
                raise InvalidParamsError("That message was erased, or could not be taken in. Use a new messageId.")
            if filed := tx.a2a_tasks.of_message(message_id):
                return filed, []
            tx.a2a_tasks.add(message_id, hire_id := hire.id if hire else message_id, context_id, sent.message_id)
            is_late = hire and (joined := own_hire(tx, caller, sent.task_id)).canceled_at
            return hire_id, _stop(tx, joined) if is_late else []

        known, hire = await self.run(look_up)
        if known:
            return str(known)
        context_id = hire.context_id if hire else sent.context_id or own_id
        address = Address(channel=CHANNEL, chat_id=self.chat_id(caller, context_id), direct=True)
        message = Message(key=key, id=own_id, address=address, sender=caller, text=text, sent_at=now())
        # After a crash between the two steps the caller has no answer, and its next try does the second.
        with anyio.CancelScope(shield=True):
            try:
                await self.adapter.offer(replace(message, attachments=files, agent=agent))
            except StoreError as error:
                raise _unavailable(error) from None
            hire_id, running = await self.run(file)
            for conversation_id in running:
                self._halt(conversation_id)
        return str(hire_id)

    async def get(self, caller: Sender, task_id: str) -> Task:
        return await anyio.to_thread.run_sync(await self.run(lambda tx: view(tx, own_hire(tx, caller, task_id))))

    async def follow(self, caller: Sender, task_id: str) -> AsyncIterator[Task]:
        """The task as it is now, and again whenever there is news."""

        def look(tx: Transaction) -> tuple[str, MakeTask | None]:
            latest = stamp(hire := own_hire(tx, caller, task_id))
            return latest, None if latest == seen else view(tx, hire)

        chat_id, seen = await self.run(lambda tx: own_hire(tx, caller, task_id).chat_id), ""
        while True:
            change = self.adapter.next_change(Address(channel=CHANNEL, chat_id=chat_id))
            seen, make = await self.run(look)
            if make:
                yield await anyio.to_thread.run_sync(make)
            with anyio.move_on_after(POLL_SECONDS):
                await change.wait()

    async def cancel(self, caller: Sender, task_id: str) -> None:
        for conversation_id in await self.run(lambda tx: _cancel(tx, own_hire(tx, caller, task_id))):
            self._halt(conversation_id)


def own_hire(tx: Transaction, caller: Sender, task_id: str) -> A2ATask:
    """Another caller's task looks just like one that does not exist."""
    hire_id = int(task_id) if re.fullmatch(r"[1-9][0-9]{0,17}", task_id) else 0
    if not (found := tx.a2a_tasks.read(tx.a2a_tasks.latest(caller.id, 1, hire_id=hire_id))):
        raise TaskNotFoundError("You have no such task. Use the id and the credentials of the first request.")
    return found[0]


def _to_go_on_with(tx: Transaction, caller: Sender, sent: Sent) -> A2ATask:
    hire = own_hire(tx, caller, sent.task_id)
    if sent.context_id not in ("", hire.context_id):
        raise InvalidParamsError("The task belongs to another context. Leave out contextId.")
    if state_of(hire) in ENDED:
        raise UnsupportedOperationError("The task has ended. Leave out taskId to begin another in its context.")
    if len(hire.message_ids) >= MAX_MESSAGES:
        raise UnsupportedOperationError(f"A task takes {MAX_MESSAGES} messages. Begin another in its context.")
    return hire


def _cancel(tx: Transaction, hire: A2ATask) -> list[int]:
    if state_of(hire) in ENDED:
        raise TaskNotCancelableError("The task has already ended.")
    tx.a2a_tasks.cancel(hire.id)
    return _stop(tx, hire)


def _stop(tx: Transaction, hire: A2ATask) -> list[int]:
    """Returns the conversations in which one of its turns is running."""
    unfinished = [step for step in hire.steps if step.conversation_id]
    stop_messages(tx, [step.id for step in unfinished])
    for task in hire.tasks:
        tx.tasks.update(task.id, settled=True)
    return [step.conversation_id for step in unfinished if step.conversation_id and step.state == "taken"]


def _unavailable(error: StoreError) -> InternalError:
    log.error("An A2A request was refused: %s", error)
    return InternalError("The database could not be used. Try again later.")
