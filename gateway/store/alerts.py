"""What the admins have been told and have not yet marked as seen. An alert holds no message text."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from gateway.store.repository import Repository
from gateway.store.schema.evidence import alerts

KEPT = 200


@dataclass(frozen=True, kw_only=True)
class Alert:
    id: int
    raised_at: datetime
    notice_key: str
    text: str


class Alerts(Repository):
    def add(self, notice_key: str, text: str) -> None:
        """A repeat takes the place of the earlier alert."""
        self._delete(alerts, alerts.c.text == text)
        self._insert(alerts, {"notice_key": notice_key, "text": text})
        newest = select(alerts.c.id).order_by(alerts.c.id.desc()).limit(KEPT).correlate(None)
        self._delete(alerts, alerts.c.id.not_in(newest))

    def newest_first(self) -> list[Alert]:
        return [Alert(**row._asdict()) for row in self.db.execute(select(alerts).order_by(alerts.c.id.desc()))]

    def remove(self, alert_id: int) -> bool:
        return bool(self._delete(alerts, alerts.c.id == alert_id))

    def expire(self, before: datetime) -> None:
        self._delete(alerts, alerts.c.raised_at < before)
