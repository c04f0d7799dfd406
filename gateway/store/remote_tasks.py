"""The tasks that remote agents have open for us, so that one can be picked up after a crash, answered or cancelled."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import func, or_, select

from gateway.common.clock import now
from gateway.store.inbox import InboxItem
from gateway.store.repository import Repository
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.team import remote_tasks


@dataclass(frozen=True, kw_only=True)
class Handle:
    """What is needed to find a task again at its agent. It is stored encrypted, since the ids are outside text."""

    url: str
    task_id: str = ""
    context_id: str = ""
    delivered: bool = False
    asked: tuple[str, str] = ("", "")
    answered: tuple[str, str] = ("", "")
    """The stamps of its last question, and of the one that our message answers."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Our placeholders, by the names under which they went out."""


@dataclass(frozen=True, kw_only=True)
class RemoteTask:
    message_id: int
    """The last message that was given to it."""
    conversation_id: int
    agent: str
    caller: str
    """The agent whose subtask it is. Empty if it answers to the chat."""
    state: Literal["working", "asking", "ended"]
    expires_at: datetime
    handle: Handle


_HANDLE = TypeAdapter(Handle)
_ROW = remote_tasks.c


class RemoteTasks(Repository):
    def add(self, task: RemoteTask) -> None:
        values = {key: value for key, value in vars(task).items() if key != "handle"}
        self.db.execute(remote_tasks.insert(), values | {"sealed": self._encrypt(task.handle)})

    def remove(self, message_id: int) -> None:
        self.db.execute(remote_tasks.delete().where(_ROW.message_id == message_id))

    def keep_handle(self, message_id: int, handle: Handle) -> None:
        self._update(_ROW.message_id == message_id, sealed=self._encrypt(handle))

    def mark_ended(self, message_id: int) -> None:
        self._update(_ROW.message_id == message_id, state="ended")

    def mark_asking(self, message_id: int, until: datetime) -> None:
        latest = select(func.max(verdicts.c.id)).scalar_subquery()
        self._update(_ROW.message_id == message_id, state="asking", expires_at=until, asked_after=latest)

    def drop_questions(self, conversation_ids: Collection[int]) -> bool:
        """Leaves them to be cancelled, as any task is that no turn follows."""
        return self._update(_ROW.conversation_id.in_(conversation_ids) & (_ROW.state == "asking"), state="working")

    def of(self, message_id: int) -> RemoteTask | None:
        return next(iter(self._find(_ROW.message_id == message_id)), None)

    def questions_for(self, entry: InboxItem, conversation_id: int, caller: str) -> list[RemoteTask]:
        """Those that it could be the answer to: open, put to its sender, and asked before it came."""
        theirs = select(verdicts.c.id).where(
            verdicts.c.id == _ROW.message_id, verdicts.c.user_id == entry.original.sender.id
        )
        here = (_ROW.conversation_id == conversation_id, _ROW.caller == caller, theirs.exists())
        return self._find(*here, _ROW.state == "asking", _ROW.asked_after < entry.id, _ROW.expires_at > now())

    def abandoned(self) -> list[RemoteTask]:
        """No turn follows them, and no answer is awaited."""
        unawaited = or_(_ROW.state != "asking", _ROW.expires_at <= now())
        return self._find(_ROW.message_id.not_in(select(inbox.c.id)), unawaited)

    def _update(self, condition: Any, **values: Any) -> bool:
        return bool(self.db.execute(remote_tasks.update().where(condition).values(values)).rowcount)

    def _encrypt(self, handle: Handle) -> bytes:
        return self.keys.encrypt(_HANDLE.dump_json(handle))

    def _find(self, *conditions: Any) -> list[RemoteTask]:
        columns = _ROW["message_id", "conversation_id", "agent", "caller", "state", "expires_at"]
        rows = self.db.execute(select(_ROW.sealed, *columns).where(*conditions).order_by(_ROW.message_id))
        return [
            RemoteTask(
                handle=_HANDLE.validate_json(self.keys.decrypt(encrypted)),
                **dict(zip(columns.keys(), rest, strict=True)),
            )
            for encrypted, *rest in rows
        ]
