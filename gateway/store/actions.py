"""What each admin has done, in the console, on the command line, in a chat or in the configuration's files."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select

from gateway.store.repository import Repository
from gateway.store.schema.console import actions

ActionKind = Literal["sign_in", "configuration", "release", "other"]
"""A `sign_in` is at the console, and includes signing out and being refused. A `release` is of something held."""


@dataclass(frozen=True)
class Admin:
    name: str
    """The name of their token or, on the command line, of their account on the machine. In a chat, `channel:id`."""
    via: Literal["console", "command line", "chat", "file"]


@dataclass(frozen=True, kw_only=True)
class Action:
    id: int
    done_at: datetime
    admin: str
    via: str
    kind: ActionKind
    what: str
    message_id: int | None
    channel: str
    user_id: str

    @property
    def whom(self) -> str:
        return f"{self.channel}:{self.user_id or '(forgotten)'}" if self.channel else ""


class Actions(Repository):
    def record(
        self,
        by: Admin,
        what: str,
        *,
        kind: ActionKind = "other",
        message_id: int | None = None,
        channel: str = "",
        user_id: str = "",
    ) -> None:
        """`what` holds no message text and names no sender: `user_id` does, so that they can be forgotten."""
        about = {"message_id": message_id, "channel": channel, "user_id": user_id}
        self.db.execute(actions.insert(), {"admin": by.name, "via": by.via, "kind": kind, "what": what, **about})

    def latest(self, limit: int, *, admin: str = "", before: int | None = None) -> list[Action]:
        """Newest first."""
        query = select(actions).order_by(actions.c.id.desc()).limit(limit)
        query = query.where(actions.c.admin == admin) if admin else query
        query = query.where(actions.c.id < before) if before else query
        return [Action(**row._asdict()) for row in self.db.execute(query)]

    def about(self, message_ids: Collection[int]) -> list[Action]:
        """Oldest first."""
        query = select(actions).where(actions.c.message_id.in_(message_ids)).order_by(actions.c.id)
        return [Action(**row._asdict()) for row in self.db.execute(query)]

    def forget(self, channel: str, user_id: str) -> None:
        """That the admin acted stays on record."""
        theirs = actions.update().where(actions.c.channel == channel, actions.c.user_id == user_id)
        self.db.execute(theirs.values(user_id=""))
        by_them = actions.update().where(actions.c.admin == f"{channel}:{user_id}", actions.c.via == "chat")
        self.db.execute(by_them.values(admin=f"{channel}:(forgotten)"))

    def expire(self, moment: datetime) -> None:
        self.db.execute(actions.delete().where(actions.c.done_at < moment))
