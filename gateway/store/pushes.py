"""Where the caller of an A2A task wants its push notifications, and which was the last to be delivered."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select

from gateway.common.clock import now
from gateway.store.repository import Repository, is_due
from gateway.store.schema.a2a import pushes


@dataclass(frozen=True, kw_only=True)
class Push:
    id: int
    task_id: int
    version: str
    """The version of the protocol that the caller speaks."""
    reported: str
    """The task's stamp when a notification was last delivered, or given up on."""
    failures: int
    not_before: datetime | None
    """None once the task's end has been reported."""
    target: bytes
    """The URL, the tokens and the caller's id for it. It is stored encrypted."""


class Pushes(Repository):
    def add(self, task_id: int, target: bytes, version: str) -> None:
        self._insert(
            pushes, {"hire_id": task_id, "target": self.keys.encrypt(target), "version": version, "not_before": now()}
        )

    def get(self, push_id: int) -> Push | None:
        return next(iter(self._find(pushes.c.id == push_id)), None)

    def of_task(self, task_id: int) -> list[Push]:
        return self._find(pushes.c.hire_id == task_id)

    def due(self, limit: int, *, longest_first_wait: float, longest_retry: float) -> list[Push]:
        """Those that were checked longest ago come first."""
        failed = pushes.c.failures > 0
        due = (failed & is_due(pushes.c.not_before, longest=longest_retry)) | (
            ~failed & is_due(pushes.c.not_before, longest=longest_first_wait)
        )
        return self._find(due, order=pushes.c.not_before, limit=limit)

    def check_again_in(self, push_ids: Collection[int], seconds: float) -> None:
        self._update(push_ids, not_before=now() + timedelta(seconds=seconds))

    def defer(self, push: Push, seconds: float) -> None:
        """After a failed attempt."""
        self._update([push.id], failures=push.failures + 1, not_before=now() + timedelta(seconds=seconds))

    def mark_reported(self, push: Push, stamp: str, *, task_ended: bool) -> None:
        self._update([push.id], told=stamp, failures=0, not_before=None if task_ended else now())

    def delete(self, push_id: int) -> None:
        self.db.execute(pushes.delete().where(pushes.c.id == push_id))

    def _update(self, push_ids: Collection[int], **columns: Any) -> None:
        self.db.execute(pushes.update().where(pushes.c.id.in_(push_ids)).values(columns))

    def _find(self, *conditions: Any, order: Any = pushes.c.id, limit: int | None = None) -> list[Push]:
        return [
            Push(
                id=row.id,
                task_id=row.hire_id,
                version=row.version,
                reported=row.told,
                failures=row.failures,
                not_before=row.not_before,
                target=self.keys.decrypt(row.target),
            )
            for row in self.db.execute(select(pushes).where(*conditions).order_by(order).limit(limit))
        ]
