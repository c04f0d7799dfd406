"""Each handoff, escalation and subtask. A task's state is that of the message that carries it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, select

from gateway.domain.delegation import Delegation
from gateway.store.repository import Repository
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.team import tasks


@dataclass(frozen=True, kw_only=True)
class Task:
    id: int
    chain_id: int
    conversation_id: int
    cause_id: int
    """The first message of the turn that made it."""
    message_id: int | None
    call_id: int | None
    kind: str
    from_agent: str
    to_agent: str
    artifact_type: str
    summary: str
    depth: int
    owed: bool
    """The agent had a `next`, so this counts towards the handoff rate."""
    forced: bool
    settled: bool
    result: str
    outside_text: bool
    """The subtask read outside text before it gave its result."""
    reply_with: Delegation | None
    """For a subtask in the background: how its result returns."""
    made_at: datetime
    state: str


_STATE = func.coalesce(inbox.c.state, verdicts.c.outcome, "")
_TASKS = (
    select(tasks, _STATE.label("state"))
    .outerjoin(verdicts, verdicts.c.id == tasks.c.message_id)
    .outerjoin(inbox, inbox.c.id == tasks.c.message_id)
)


class Tasks(Repository):
    def add(self, *, reply_with: Any = None, **values: Any) -> int:
        return self._insert(tasks, {**values, "reply_with": self._encrypt_delegation(reply_with)})

    def update(self, task_id: int, **values: Any) -> None:
        self.db.execute(tasks.update().where(tasks.c.id == task_id).values(values))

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
