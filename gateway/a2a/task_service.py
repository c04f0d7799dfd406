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

MAX_ID_LENGTH = 500
MAX_MESSAGES = 200
Result = TypeVar("Result")
log = logging.getLogger(__name__)


class TaskService:
    """Takes in, reads, follows and cancels the tasks of A2A callers."""

    def __init__(self, store: Store, halt: Callable[[int], None], input_modes: Sequence[str]) -> None:
        """`halt` interrupts the turn that is running in a conversation."""
        self._store = store
        self._halt = halt
        self._input_modes = input_modes
        self.adapter = ListenerAdapter(streaming=False)

    def chat_id(self, caller: Sender, context_id: str) -> str:
        """A pseudonym, since the caller's id could be a phone number, and a chat's id is read by the model."""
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
            return known, _task_to_continue(tx, caller, sent) if sent.task_id and not known else None

        def attach(tx: Transaction) -> tuple[int, list[int]]:
            """Since `look_up`, another request may have attached the same message, or canceled the task."""
            if (message_id := tx.timeline.message_id(CHANNEL, key)) is None:
                raise InvalidParamsError("That message was erased, or could not be taken in. Use a new messageId.")
            if attached := tx.a2a_tasks.of_message(message_id):
                return attached, []
            tx.a2a_tasks.add(message_id, task_id := stored.id if stored else message_id, context_id, sent.message_id)
            is_late = stored and (joined := own_task(tx, caller, sent.task_id)).canceled_at
            return task_id, _stop(tx, joined) if is_late else []

        known, stored = await self.run(look_up)
        if known:
            return str(known)
        context_id = stored.context_id if stored else sent.context_id or own_id
        address = Address(channel=CHANNEL, chat_id=self.chat_id(caller, context_id), direct=True)
        message = Message(key=key, id=own_id, address=address, sender=caller, text=text, sent_at=now())
        # After a crash between the two steps the caller has no answer, and its next try does the second.
        with anyio.CancelScope(shield=True):
            try:
                await self.adapter.offer(replace(message, attachments=files, agent=agent))
            except StoreError as error:
                raise _unavailable(error) from None
            task_id, running = await self.run(attach)
            for conversation_id in running:
                self._halt(conversation_id)
        return str(task_id)

    async def get(self, caller: Sender, task_id: str) -> Task:
        return await anyio.to_thread.run_sync(await self.run(lambda tx: view(tx, own_task(tx, caller, task_id))))

    async def follow(self, caller: Sender, task_id: str) -> AsyncIterator[Task]:
        """The task as it is now, and again whenever it changes."""

        def poll(tx: Transaction) -> tuple[str, MakeTask | None]:
            latest = stamp(stored := own_task(tx, caller, task_id))
            return latest, None if latest == seen else view(tx, stored)

        chat_id = await self.run(lambda tx: own_task(tx, caller, task_id).chat_id)
        seen = ""
        while True:
            change = self.adapter.next_change(Address(channel=CHANNEL, chat_id=chat_id))
            seen, make = await self.run(poll)
            if make:
                yield await anyio.to_thread.run_sync(make)
            with anyio.move_on_after(POLL_SECONDS):
                await change.wait()

    async def cancel(self, caller: Sender, task_id: str) -> None:
        for conversation_id in await self.run(lambda tx: _cancel(tx, own_task(tx, caller, task_id))):
            self._halt(conversation_id)


def own_task(tx: Transaction, caller: Sender, task_id: str) -> A2ATask:
    """Another caller's task looks just like one that does not exist."""
    number = int(task_id) if re.fullmatch(r"[1-9][0-9]{0,17}", task_id) else 0
    if not (found := tx.a2a_tasks.read(tx.a2a_tasks.latest(caller.id, 1, task_id=number))):
        raise TaskNotFoundError("You have no such task. Use the id and the credentials of the first request.")
    return found[0]


def _task_to_continue(tx: Transaction, caller: Sender, sent: Sent) -> A2ATask:
    stored = own_task(tx, caller, sent.task_id)
    if sent.context_id not in ("", stored.context_id):
        raise InvalidParamsError("The task belongs to another context. Leave out contextId.")
    if state_of(stored) in ENDED:
        raise UnsupportedOperationError("The task has ended. Leave out taskId to begin another in its context.")
    if len(stored.message_ids) >= MAX_MESSAGES:
        raise UnsupportedOperationError(f"A task takes {MAX_MESSAGES} messages. Begin another in its context.")
    return stored


def _cancel(tx: Transaction, stored: A2ATask) -> list[int]:
    if state_of(stored) in ENDED:
        raise TaskNotCancelableError("The task has already ended.")
    tx.a2a_tasks.cancel(stored.id)
    return _stop(tx, stored)


def _stop(tx: Transaction, stored: A2ATask) -> list[int]:
    """Returns the conversations in which one of its turns is running."""
    unfinished = [step for step in stored.steps if step.conversation_id]
    stop_messages(tx, [step.id for step in unfinished])
    for task in stored.delegations:
        tx.tasks.mark_settled(task.id)
    return [step.conversation_id for step in unfinished if step.conversation_id and step.state == "taken"]


def _unavailable(error: StoreError) -> InternalError:
    log.error("An A2A request was refused: %s", error)
    return InternalError("The database could not be used. Try again later.")
