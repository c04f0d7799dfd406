"""Strangers who have asked to be let in, and those whom an admin has approved."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, or_, select

from gateway.common.clock import now
from gateway.store.repository import Repository, given
from gateway.store.schema.access import pairings

LIFETIME = timedelta(hours=1)
MAX_PENDING = 50
_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # nothing that reads like something else
_APPROVED_AT = select(pairings.c.approved_at).where(*given(pairings.c.channel, pairings.c.user_id))


@dataclass(frozen=True, kw_only=True)
class Pairing:
    channel: str
    user_id: str
    conversation_id: int
    code: str
    requested_at: datetime
    approved_at: datetime | None


class Pairings(Repository):
    def is_paired(self, channel: str, user_id: str) -> bool:
        return any(row.approved_at for row in self._run(_APPROVED_AT, {"_channel": channel, "_user_id": user_id}).rows)

    def may_request(self, channel: str, user_id: str) -> bool:
        """Not while they hold a live code, nor while too many of the channel's codes are waiting."""
        self.expire()
        here = select(func.count()).where(pairings.c.channel == channel)
        pending = self.db.scalar(here.where(pairings.c.approved_at.is_(None))) or 0
        return pending < MAX_PENDING and not self.db.scalar(here.where(pairings.c.user_id == user_id))

    def request(self, channel: str, user_id: str, conversation_id: int) -> str:
        code = "".join(secrets.choice(_ALPHABET) for _ in range(8))
        row = {"channel": channel, "user_id": user_id, "conversation_id": conversation_id, "code": code}
        self.db.execute(pairings.insert(), row)
        return code

    def all(self) -> list[Pairing]:
        live = or_(pairings.c.approved_at.is_not(None), pairings.c.requested_at > now() - LIFETIME)
        rows = self.db.execute(select(pairings).where(live).order_by(pairings.c.requested_at))
        return [Pairing(**row._asdict()) for row in rows]

    def approve(self, code: str) -> Pairing | None:
        self.expire()
        pending = pairings.update().where(pairings.c.code == code, pairings.c.approved_at.is_(None))
        row = self.db.execute(pending.values(approved_at=now(), code="").returning(pairings)).first()
        return Pairing(**row._asdict()) if row else None

    def deny(self, code: str) -> Pairing | None:
        pending = pairings.delete().where(pairings.c.code == code, pairings.c.approved_at.is_(None))
        row = self.db.execute(pending.returning(pairings)).first()
        return Pairing(**row._asdict()) if row else None

    def revoke(self, channel: str, user_id: str) -> bool:
        mine = (pairings.c.channel == channel, func.lower(pairings.c.user_id) == user_id.lower())
        return bool(self.db.execute(pairings.delete().where(*mine)).rowcount)

    def expire(self) -> None:
        stale = (pairings.c.approved_at.is_(None), pairings.c.requested_at <= now() - LIFETIME)
        self.db.execute(pairings.delete().where(*stale))
