"""Where a hire's caller wants to hear of it, and how far it has been told."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import select

from gateway.common.clock import now
from gateway.store.repository import Repository
from gateway.store.schema.a2a import pushes


@dataclass(frozen=True, kw_only=True)
class Push:
    id: int
    hire_id: int
    version: str
    """Of the protocol that the caller speaks."""
    told: str
    """Names the last news that was delivered, or given up on."""
    failures: int
    not_before: datetime | None
    """None once there is nothing more to tell."""
    target: bytes
    """The URL, the tokens and the caller's id for it. It is stored sealed."""


class Pushes(Repository):
    def add(self, hire_id: int, target: bytes, version: str) -> None:
        self._insert(
            pushes, {"hire_id": hire_id, "target": self.keys.encrypt(target), "version": version, "not_before": now()}
        )

    def get(self, push_id: int) -> Push | None:
        return next(iter(self._find(pushes.c.id == push_id)), None)

    def of_hire(self, hire_id: int) -> list[Push]:
        return self._find(pushes.c.hire_id == hire_id)

    def due(self, limit: int) -> list[Push]:
        """Those that have waited longest for a look come first."""
        return self._find(pushes.c.not_before <= now(), order=pushes.c.not_before, limit=limit)

    def update(self, *push_ids: int, **values: Any) -> None:
        self.db.execute(pushes.update().where(pushes.c.id.in_(push_ids)).values(values))

    def delete(self, push_id: int) -> None:
        self.db.execute(pushes.delete().where(pushes.c.id == push_id))

    def _find(self, *conditions: Any, order: Any = pushes.c.id, limit: int | None = None) -> list[Push]:
        rows = self.db.execute(select(pushes).where(*conditions).order_by(order).limit(limit))
        return [replace(Push(**row._asdict()), target=self.keys.decrypt(row.target)) for row in rows]
