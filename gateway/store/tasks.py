"""Each handoff, escalation and subtask. A task's state is that of the message that carries it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, select

from gateway.common.clock import now
from gateway.domain.delegation import Delegation
from gateway.store.repository import Repository
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.team import tasks


@dataclass(frozen=True, kw_only=True)
class TaskSource:
    """The turn that makes a task."""

    chain_id: int
    conversation_id: int
    cause_id: int
    """That turn's first message."""
    from_agent: str
    depth: int
    owed: bool
    """The agent had a `next`, so this counts towards the handoff rate."""


@dataclass(frozen=True, kw_only=True)
class NewTask:
    kind: str
    """`handoff`, `feedback`, `escalate`, or `task` for a subtask."""
    summary: str
    to_agent: str = ""
    artifact_type: str = ""
    message_id: int | None = None
    """The message that carries the work."""
    call_id: int | None = None
    forced: bool = False
    """The gateway escalated, and not the agent."""
    settled: bool = False
    """Its outcome has been acted on, or it has none to wait for."""
    reply_with: Delegation | None = None
    """For a subtask in the background: how its result returns."""


@dataclass(frozen=True, kw_only=True)
class Task(TaskSource, NewTask):
    id: int
    result: str
    outside_text: bool
    """The subtask read outside text before it gave its result."""
    made_at: datetime
    state: str


_STATE = func.coalesce(inbox.c.state, verdicts.c.outcome, "")
_TASKS = (
    select(tasks, _STATE.label("state"))
    .outerjoin(verdicts, verdicts.c.id == tasks.c.message_id)
    .outerjoin(inbox, inbox.c.id == tasks.c.message_id)
)


class Tasks(Repository):
    def add(self, source: TaskSource, task: NewTask) -> dict[str, Any]:
        """Returns the new row."""
        row = vars(source) | vars(task) | {"made_at": now()}
        task_id = self._insert(tasks, row | {"reply_with": self._encrypt_delegation(task.reply_with)})
        return row | {"id": task_id}

    def mark_settled(self, task_id: int) -> None:
        self.db.execute(tasks.update().where(tasks.c.id == task_id).values(settled=True))

    def keep_result(self, message_id: int, result: str, *, outside_text: bool = False) -> None:
        self.db.execute(
            tasks.update().where(tasks.c.message_id == message_id).values(result=result, outside_text=outside_text)
        )

    def of_chain(self, chain_id: int) -> list[Task]:
        return self._find(tasks.c.chain_id == chain_id)

    def of_chains(self, chain_ids: Select[Any]) -> list[Task]:
        return self._find(tasks.c.chain_id.in_(chain_ids))

    def latest_chains(self, limit: int) -> list[int]:
        query = select(tasks.c.chain_id).distinct().order_by(tasks.c.chain_id.desc()).limit(limit)
        return list(self.db.scalars(query))[::-1]

    def awaited_by(self, cause_ids: Collection[int]) -> list[int]:
        """The messages of the open subtasks that these turns wait for."""
        theirs = (tasks.c.cause_id.in_(cause_ids), tasks.c.kind == "task", tasks.c.reply_with.is_(None))
        return list(self.db.scalars(select(inbox.c.id).join(tasks, tasks.c.message_id == inbox.c.id).where(*theirs)))

    def unsettled(self) -> list[Task]:
        return self._find(tasks.c.settled.is_(False), inbox.c.id.is_(None))

    def handoff_rate(self, latest: int | None = None) -> tuple[int, int]:
        """Of the turns that owed their work to another agent: those that passed it on, and all."""
        among = select(tasks.c.forced, tasks.c.owed).order_by(tasks.c.id.desc()).limit(latest).subquery()
        query = select(func.count().filter(among.c.forced.is_(False)), func.count()).where(among.c.owed)
        made, owed = self.db.execute(query).one()
        return made, owed

    def _find(self, *conditions: Any) -> list[Task]:
        rows = self.db.execute(_TASKS.where(*conditions).order_by(tasks.c.id))
        return [replace(Task(**row._asdict()), reply_with=self._decrypt_delegation(row.reply_with)) for row in rows]
