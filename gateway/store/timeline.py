"""Cheap queries by which the chat page and the API poll a chat, so that they read in full only what has changed."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import func, select

from adapters.message import Address
from gateway.store.repository import Repository
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.outbox import outbox, outbox_attachments
from gateway.store.verdicts import MADE_IN_TURNS


@dataclass(frozen=True, slots=True)
class Stamp:
    """It differs whenever a message would be shown differently."""

    state: str
    action: str
    replies: int


@dataclass(frozen=True, slots=True)
class FileEntry:
    """A file that a reply carries, without its content."""

    reply_id: int
    position: int
    name: str = field(repr=False)
    media_type: str


class Timeline(Repository):
    def message_id(self, channel: str, key: str) -> int | None:
        found: int | None = self.db.scalar(
            select(verdicts.c.id).where(verdicts.c.digest == self.keys.digest(channel, key))
        )
        return found

    def stamps(self, address: Address, limit: int, *, before: int | None = None) -> dict[int, Stamp]:
        """The chat's latest messages by their ids, oldest first. Verdicts on replies and results are not messages."""
        shown = (outbox.c.message_id == verdicts.c.id, outbox.c.state.not_in(("held", "draft")))
        replies = select(func.count()).where(*shown).scalar_subquery()
        query = (
            select(verdicts.c.id, func.coalesce(inbox.c.state, verdicts.c.outcome), verdicts.c.action, replies)
            .outerjoin(inbox)
            .where(verdicts.c.channel == address.channel, verdicts.c.chat_id == address.chat_id)
            .where(verdicts.c.origin.not_in(MADE_IN_TURNS))
        )
        if before is not None:
            query = query.where(verdicts.c.id < before)
        rows = self.db.execute(query.order_by(verdicts.c.id.desc()).limit(limit)).all()
        return {message_id: Stamp(*rest) for message_id, *rest in reversed(rows)}

    def files(self, reply_ids: Collection[int]) -> list[FileEntry]:
        columns = outbox_attachments.c
        query = select(*columns["reply_id", "position", "encrypted_header"]).where(columns.reply_id.in_(reply_ids))
        entries = []
        for row in self.db.execute(query.order_by(columns.reply_id, columns.position)) if reply_ids else ():
            header = json.loads(self.keys.decrypt(row.encrypted_header))
            entries.append(FileEntry(row.reply_id, row.position, header["name"], header["media_type"]))
        return entries
