"""A2A tasks. Only which messages make up a task is stored: its state is read from their own rows."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import exists, func, select

from gateway.common.clock import now
from gateway.store.calls import Call, call_of
from gateway.store.outbox import Outbox, Reply
from gateway.store.repository import Repository
from gateway.store.schema.a2a import hires
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.turns import calls
from gateway.store.tasks import Task, Tasks
from gateway.store.verdicts import TOOL_RESULT_ORIGIN

RETURN_FILE = "return_file"
ANSWER_DIRECTLY = "answer_directly"


@dataclass(frozen=True, kw_only=True)
class Step:
    """A message of the caller's, or one that came of it."""

    id: int
    chain_id: int
    origin: str
    state: str
    received_at: datetime
    lead_id: int | None
    conversation_id: int | None
    """Set only while the message is in the inbox."""
    asking: bool
    """One of its calls waits for an approver."""


@dataclass(kw_only=True)
class A2ATask:
    id: int
    """The id of its first message."""
    chat_id: str
    context_id: str
    canceled_at: datetime | None
    message_ids: dict[int, str] = field(default_factory=dict)
    """The caller's messages, oldest first, with the ids that the caller gave them."""
    steps: list[Step] = field(default_factory=list)
    delegations: list[Task] = field(default_factory=list)
    """The handoffs and subtasks that came of them."""
    replies: list[Reply] = field(default_factory=list)
    files: list[Call] = field(default_factory=list)
    direct: set[int] = field(default_factory=set)
    """The messages in which the agent saw no work to do."""


_STEPS = select(
    *verdicts.c["id", "origin", "received_at", "lead_id"],
    func.coalesce(verdicts.c.chain_id, verdicts.c.id).label("chain_id"),
    func.coalesce(inbox.c.state, verdicts.c.outcome).label("state"),
    inbox.c.conversation_id,
    exists().where(calls.c.message_id == verdicts.c.id, calls.c.state == "asking").label("asking"),
).select_from(verdicts.outerjoin(inbox))


class A2ATasks(Repository):
    def add(self, message_id: int, task_id: int, context_id: str, given_id: str) -> None:
        encrypted = self.keys.encrypt(json.dumps([context_id, given_id]).encode())
        self.db.execute(hires.insert(), {"id": message_id, "hire_id": task_id, "sealed": encrypted})

    def of_message(self, message_id: int | None) -> int | None:
        found: int | None = self.db.scalar(select(hires.c.hire_id).where(hires.c.id == message_id))
        return found

    def cancel(self, task_id: int) -> None:
        self.db.execute(hires.update().where(hires.c.id == task_id).values(canceled_at=now()))

    def latest(self, user_id: str, limit: int, *, chat_id: str = "", task_id: int | None = None) -> Sequence[int]:
        query = select(hires.c.id).join(verdicts, verdicts.c.id == hires.c.id)
        query = query.where(hires.c.id == hires.c.hire_id, verdicts.c.user_id == user_id)
        query = query.where(verdicts.c.chat_id == chat_id) if chat_id else query
        query = query if task_id is None else query.where(hires.c.id == task_id)
        return self.db.scalars(query.order_by(hires.c.id.desc()).limit(limit)).all()

    def read(self, ids: Collection[int]) -> list[A2ATask]:
        """In a fixed number of queries, however many are read."""
        by_chain = self._by_chain(ids)
        chains = select(hires.c.id).where(hires.c.hire_id.in_(ids))
        # A reply is a step while it is held, and if it was withheld. One that was written again is not.
        is_step = (verdicts.c.origin.not_in(("schedule", TOOL_RESULT_ORIGIN)), verdicts.c.outcome != "revised")
        delegated = select(verdicts.c.id).where(verdicts.c.chain_id.in_(chains), *is_step)
        messages = chains.union(delegated)
        by_message = {}
        for row in self.db.execute(_STEPS.where(verdicts.c.id.in_(messages)).order_by(verdicts.c.id)):
            by_message[row.id] = by_chain[row.chain_id]
            by_message[row.id].steps.append(Step(**row._asdict()))
        for reply in Outbox(self.db, self.keys).about(messages):
            by_message[reply.message_id].replies.append(reply)
        done = (calls.c.tool.in_((RETURN_FILE, ANSWER_DIRECTLY)), calls.c.state == "done")
        query = select(calls).where(calls.c.message_id.in_(messages), *done).order_by(calls.c.message_id, calls.c.id)
        for row in self.db.execute(query):
            if row.tool == RETURN_FILE:
                by_message[row.message_id].files.append(call_of(row))
            else:
                by_message[row.message_id].direct.add(row.message_id)
        for delegation in Tasks(self.db, self.keys).of_chains(chains):
            by_chain[delegation.chain_id].delegations.append(delegation)
        return [task for chain_id, task in by_chain.items() if chain_id == task.id]

    def _by_chain(self, ids: Collection[int]) -> dict[int, A2ATask]:
        """The tasks, under the id of each of their callers' messages. Each of those begins a chain of work."""
        query = select(hires, verdicts.c.chat_id).join(verdicts, verdicts.c.id == hires.c.id)
        by_chain: dict[int, A2ATask] = {}
        for row in self.db.execute(query.where(hires.c.hire_id.in_(ids)).order_by(hires.c.id)):
            context_id, given_id = json.loads(self.keys.decrypt(row.sealed))
            by_chain[row.id] = by_chain.get(row.hire_id) or A2ATask(
                id=row.hire_id, chat_id=row.chat_id, context_id=context_id, canceled_at=row.canceled_at
            )
            by_chain[row.id].message_ids[row.id] = given_id
        return by_chain
