"""When scheduled work is next due."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Row, select

from gateway.domain.delegation import Delegation
from gateway.store.repository import Repository
from gateway.store.schema.messages import conversations
from gateway.store.schema.team import schedules


class When(NamedTuple):
    cron: str
    """Empty for a schedule that runs once."""
    at: datetime | None
    timezone: str


class NextRun(NamedTuple):
    id: int
    cron: str
    timezone: str
    next_at: datetime


@dataclass(frozen=True, kw_only=True)
class Schedule:
    id: int
    name: str
    """Only one of the configuration has a name. It has no owner, conversation, prompt or delegation here."""
    conversation_id: int | None
    owner_id: str
    cron: str
    at: datetime | None
    timezone: str
    next_at: datetime | None
    last_run_id: int | None
    prompt: str
    delegation: Delegation | None

    @property
    def timing(self) -> str:
        local = self.next_at and self.next_at.astimezone(ZoneInfo(self.timezone))
        next_run = f"next {local:%Y-%m-%d %H:%M} {self.timezone}" if local else "no further run"
        return f"{self.cron or 'once'}, {next_run}"


class Schedules(Repository):
    def add_configured(self, name: str, when: When, next_at: datetime | None) -> None:
        self._insert(schedules, when._asdict() | {"name": name, "next_at": next_at})

    def add_owned(
        self, conversation_id: int, prompt: str, delegation: Delegation, when: When, next_at: datetime
    ) -> int:
        """Its owner is the delegation's one sender."""
        row = {
            "conversation_id": conversation_id,
            "owner_id": delegation.senders[-1].sender.id,
            "prompt": prompt,
            "brief": self._encrypt_delegation(delegation),
            "next_at": next_at,
        }
        return self._insert(schedules, when._asdict() | row)

    def repeating(self) -> list[NextRun]:
        query = select(*schedules.c["id", "cron", "timezone", "next_at"])
        query = query.where(schedules.c.cron != "", schedules.c.next_at.is_not(None))
        return [NextRun(*row) for row in self.db.execute(query)]

    def pull_back(self, schedule_id: int, next_at: datetime) -> None:
        self.db.execute(schedules.update().where(schedules.c.id == schedule_id).values(next_at=next_at))

    def remove(self, schedule_id: int) -> None:
        self.db.execute(schedules.delete().where(schedules.c.id == schedule_id))

    def cancel(self, schedule_id: int) -> None:
        """For one that has an owner. A restore does not bring it back."""
        self.remove(schedule_id)
        self._record_erasure("schedule", self.keys.digest(str(schedule_id)))

    def advance(self, schedule: Schedule, next_at: datetime | None, run_id: int | None) -> None:
        if next_at is None and not schedule.name:
            self.remove(schedule.id)
        else:
            self.db.execute(
                schedules.update().where(schedules.c.id == schedule.id).values(next_at=next_at, last_run_id=run_id)
            )

    def due(self, moment: datetime) -> list[Schedule]:
        return self._find(schedules.c.next_at <= moment)

    def configured(self) -> list[Schedule]:
        return self._find(schedules.c.owner_id == "")

    def of_owner(self, channel: str, owner_id: str, *, chat_id: str | None = None) -> list[Schedule]:
        places = select(conversations.c.id).where(conversations.c.channel == channel)
        places = places if chat_id is None else places.where(conversations.c.chat_id == chat_id)
        return self._find(schedules.c.owner_id == owner_id, schedules.c.conversation_id.in_(places))

    def all(self) -> list[Schedule]:
        return self._find()

    def _find(self, *conditions: Any) -> list[Schedule]:
        rows = self.db.execute(select(schedules).where(*conditions)).all()
        return sorted(map(self._schedule, rows), key=lambda each: each.id)

    def _schedule(self, row: Row[Any]) -> Schedule:
        columns = row._asdict()
        delegation = self._decrypt_delegation(columns.pop("brief"))
        return Schedule(**columns, delegation=delegation)
