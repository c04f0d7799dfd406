"""Sign-in sessions. Only a keyed hash of each cookie is stored, so the database cannot be used to sign in."""

import json
from datetime import datetime

from sqlalchemy import select

from gateway.common.clock import now
from gateway.store.repository import Repository
from gateway.store.schema.sessions import sessions


class Sessions(Repository):
    def begin(self, cookie: str, holder: dict[str, object], expires_at: datetime) -> None:
        self.expire()
        encrypted = self.keys.encrypt(json.dumps(holder).encode())
        self.db.execute(
            sessions.insert(), {"digest": self._digest(cookie), "sealed": encrypted, "expires_at": expires_at}
        )

    def holder(self, cookie: str) -> dict[str, object] | None:
        """What `begin` was given, while the session lasts."""
        live = (sessions.c.digest == self._digest(cookie), sessions.c.expires_at > now())
        encrypted = self.db.scalar(select(sessions.c.sealed).where(*live))
        return json.loads(self.keys.decrypt(encrypted)) if encrypted else None

    def end(self, cookie: str) -> None:
        self._delete(sessions, sessions.c.digest == self._digest(cookie))

    def expire(self) -> None:
        self._delete(sessions, sessions.c.expires_at <= now())

    def _digest(self, cookie: str) -> bytes:
        return self.keys.digest("session", cookie)
