"""Work that another system has asked for. Only which messages belong together is kept: the rest is their own rows."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import exists, func, select

from gateway.common.clock import now
from gateway.store.calls import Call
from gateway.store.outbox import Outbox, Reply
from gateway.store.repository import Repository
from gateway.store.schema.a2a import hires
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.turns import calls
from gateway.store.tasks import Task, Tasks

RETURN_FILE, ANSWER_DIRECTLY = "return_file", "answer_directly"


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
    """While it is in the inbox."""
    asking: bool
    """One of its calls waits for an approver."""


@dataclass(kw_only=True)
class A2ATask:
    id: int
    """Its first message."""
    chat_id: str
    context_id: str
    canceled_at: datetime | None
    message_ids: dict[int, str] = field(default_factory=dict)
    """The caller's messages, oldest first, with the ids that the caller gave them."""
    steps: list[Step] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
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
    def add(self, message_id: int, hire_id: int, context_id: str, given_id: str) -> None:
        sealed = self.keys.encrypt(json.dumps([context_id, given_id]).encode())
        self.db.execute(hires.insert(), {"id": message_id, "hire_id": hire_id, "sealed": sealed})

    def of_message(self, message_id: int | None) -> int | None:
        found: int | None = self.db.scalar(select(hires.c.hire_id).where(hires.c.id == message_id))
        return found

    def cancel(self, hire_id: int) -> None:
        self.db.execute(hires.update().where(hires.c.id == hire_id).values(canceled_at=now()))

    def latest(self, user_id: str, limit: int, *, chat_id: str = "", hire_id: int | None = None) -> Sequence[int]:
        query = select(hires.c.id).join(verdicts, verdicts.c.id == hires.c.id)
        query = query.where(hires.c.id == hires.c.hire_id, verdicts.c.user_id == user_id)
        query = query.where(verdicts.c.chat_id == chat_id) if chat_id else query
        query = query if hire_id is None else query.where(hires.c.id == hire_id)
        return self.db.scalars(query.order_by(hires.c.id.desc()).limit(limit)).all()

    def read(self, ids: Collection[int]) -> list[A2ATask]:
        """In a fixed number of queries."""
        query = select(hires, verdicts.c.chat_id).join(verdicts, verdicts.c.id == hires.c.id)
        by_chain: dict[int, A2ATask] = {}
        for row in self.db.execute(query.where(hires.c.hire_id.in_(ids)).order_by(hires.c.id)):
            context_id, given_id = json.loads(self.keys.decrypt(row.sealed))
            hire = by_chain[row.id] = by_chain.get(row.hire_id) or A2ATask(
                id=row.hire_id, chat_id=row.chat_id, context_id=context_id, canceled_at=row.canceled_at
            )
            hire.message_ids[row.id] = given_id
        chains = select(hires.c.id).where(hires.c.hire_id.in_(ids))
        of_chains = select(verdicts.c.id).where(verdicts.c.chain_id.in_(chains), verdicts.c.origin != "schedule")
        messages, replies = chains.union(of_chains), defaultdict(list)
        for reply in Outbox(self.db, self.keys).about(messages):
            replies[reply.message_id].append(reply)
        made, ours = defaultdict(list), (calls.c.tool.in_((RETURN_FILE, ANSWER_DIRECTLY)), calls.c.state == "done")
        for row in self.db.execute(select(calls).where(calls.c.message_id.in_(messages), *ours).order_by(calls.c.id)):
            made[row.message_id, row.tool].append(Call(**row._asdict()))
        for row in self.db.execute(_STEPS.where(verdicts.c.id.in_(messages)).order_by(verdicts.c.id)):
            hire = by_chain[row.chain_id]
            hire.steps.append(Step(**row._asdict()))
            hire.replies += replies[row.id]
            hire.files += made[row.id, RETURN_FILE]
            hire.direct.update(call.message_id for call in made[row.id, ANSWER_DIRECTLY])
        for task in Tasks(self.db, self.keys).of_chains(chains):
            by_chain[task.chain_id].tasks.append(task)
        found = [hire for chain_id, hire in by_chain.items() if chain_id == hire.id]
        for hire in found:
            hire.replies.sort(key=lambda reply: reply.id)
        return found
