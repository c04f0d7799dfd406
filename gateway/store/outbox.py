"""What is to be sent, and how far each send has come. Text keeps its placeholders until the moment it leaves."""

import json
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Row, SelectBase, or_, select

from adapters.message import Address
from gateway.common.clock import now
from gateway.domain.outbound import ModelText, OutboundFile, OutboundMessage
from gateway.store.conversations import address_of
from gateway.store.repository import Repository, given
from gateway.store.schema.messages import conversations
from gateway.store.schema.outbox import outbox, outbox_attachments

Chat = tuple[str, str]
"""A channel and a chat id."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    id: int
    conversation_id: int
    message_id: int | None
    turn_id: int | None
    address: Address
    key: str
    kind: Literal["answer", "notice", "news"]
    """An answer is the model's Markdown. A notice is the gateway's own text, shown as it is; news is the same, with
    words of the model's in it, so its placeholders are restored."""
    notice_key: str
    """Which sentence of the catalogue a notice is."""
    attachment_count: int
    call_id: int | None
    """The tool call whose approval a notice asks for."""
    text: str
    state: Literal["draft", "waiting", "sent", "failed", "dismissed"]
    """An admin may send a failed one again, or dismiss it."""
    draft_id: str | None
    """The platform's id of a draft to replace; empty if one may have been posted."""
    replaces: int | None
    parts_sent: int
    posted_ids: str
    """The platform's id of each of those parts, by which a reaction names it."""
    unsure: bool
    """An attempt at the next part has begun, and its outcome is not known."""
    repeats: int
    """Attempts made while unsure: each may have shown a part twice."""
    refusals: int
    unknowns: int
    """With `refusals`: how attempts at the next part have failed."""
    not_before: datetime
    error: str
    queued_at: datetime

    def part_key(self, part: int | Literal["draft"]) -> str:
        return str(uuid.uuid5(uuid.UUID(self.key), str(part)))


_REPLIES = select(outbox, *conversations.c["channel", "chat_id", "thread_id", "direct"]).join(conversations)
_FIRST = (
    _REPLIES.where(outbox.c.state == "waiting", *given(conversations.c.channel, conversations.c.chat_id))
    .order_by(outbox.c.id)
    .limit(1)
)
_CHANGE = outbox.update().where(*given(outbox.c.id))
_CHANGE_DRAFT = outbox.update().where(*given(outbox.c.conversation_id), outbox.c.state == "draft")
_OVERWRITE_DRAFT = _CHANGE_DRAFT.returning(outbox.c.id)
_COLUMNS = [each.name for each in fields(Reply) if each.name != "address"]


class Outbox(Repository):
    def enqueue(self, message: OutboundMessage) -> int:
        """The one way out: everything that is posted is queued here. Returns the id of its row."""
        row = _row_of(message)
        reply_id = self._overwrite_draft(message.conversation_id, row) if message.draft or message.ends_turn else None
        if reply_id is None:
            reply_id = self._add(message.conversation_id, message.address, **row)
        for position, file in enumerate(message.attachments):
            header = json.dumps({"name": file.name, "media_type": file.media_type}).encode()
            attachment = outbox_attachments.insert().values(
                reply_id=reply_id,
                position=position,
                encrypted_header=self.keys.encrypt(header),
                encrypted_content=self.keys.encrypt(file.content),
            )
            self.db.execute(attachment)
        return reply_id

    def attachments(self, reply: Reply) -> tuple[OutboundFile, ...]:
        if not reply.attachment_count:
            return ()
        query = select(outbox_attachments).where(outbox_attachments.c.reply_id == reply.id)
        return tuple(
            OutboundFile(
                **json.loads(self.keys.decrypt(row.encrypted_header)), content=self.keys.decrypt(row.encrypted_content)
            )
            for row in self.db.execute(query.order_by(outbox_attachments.c.position))
        )

    def requeue(self, reply_id: int) -> None:
        """Gives a failed reply a fresh set of attempts."""
        self.update(reply_id, state="waiting", refusals=0, unknowns=0, not_before=now())

    def dismiss(self, reply_id: int) -> None:
        self.update(reply_id, state="dismissed")

    def _overwrite_draft(self, conversation_id: int, row: dict[str, Any]) -> int | None:
        rows = self._run(_OVERWRITE_DRAFT, {"_conversation_id": conversation_id, "queued_at": now(), **row}).rows
        return int(rows[0].id) if rows else None

    def tell(self, conversation_id: int, address: Address, text: str, *, about: int | None = None, **more: Any) -> int:
        """`replaces` names an earlier row whose message this one is edited into, if the platform can."""
        reply = {"kind": "notice", "text": text, "state": "waiting", "message_id": about}
        return self._add(conversation_id, address, **reply | more)

    def conclude(self, conversation_id: int, address: Address, **reply: Any) -> None:
        """Queues the end of a turn, in place of its draft if it has one."""
        ending = {"_conversation_id": conversation_id, "state": "waiting", "queued_at": now(), **reply}
        if not self._run(_CHANGE_DRAFT, ending).changed:
            self._add(conversation_id, address, state="waiting", **reply)

    def open_draft(self, conversation_id: int, address: Address) -> Reply:
        """A draft that a crash or an interruption left behind is taken up again."""
        mine = (outbox.c.conversation_id == conversation_id, outbox.c.state == "draft")
        if not self._find(*mine):
            self._add(conversation_id, address, kind="answer", state="draft")
        return self._find(*mine)[0]

    def cut_drafts_short(self, message_ids: Collection[int]) -> None:
        drafts = outbox.update().where(outbox.c.message_id.in_(message_ids), outbox.c.state == "draft")
        self.db.execute(drafts.values(state="waiting", text=outbox.c.text + " …"))

    def update(self, reply_id: int, **values: Any) -> None:
        self._run(_CHANGE, {"_id": reply_id, **values})

    def first(self, chat: Chat) -> Reply | None:
        rows = self._run(_FIRST, {"_channel": chat[0], "_chat_id": chat[1]}).rows
        reply = self._reply(rows[0]) if rows else None
        if reply and reply.replaces:  # only now has the earlier one been sent
            posted_id = self.db.scalar(select(outbox.c.posted_id).where(outbox.c.id == reply.replaces))
            self.update(reply.id, draft_id=posted_id, replaces=None)
            return replace(reply, draft_id=posted_id, replaces=None)
        return reply

    def chats_waiting(self, channels: Collection[str]) -> list[Chat]:
        query = select(*conversations.c["channel", "chat_id"]).join(outbox).where(outbox.c.state == "waiting")
        rows = self.db.execute(query.where(conversations.c.channel.in_(channels)).distinct())
        return [(row.channel, row.chat_id) for row in rows]

    def replies_to(self, message_id: int, turn_id: int | None) -> Sequence[Reply]:
        return self._find(or_(outbox.c.message_id == message_id, outbox.c.turn_id == (turn_id or 0)))

    def failed(self, limit: int, reply_id: int | None = None) -> Sequence[Reply]:
        """Without notices, which tell of a moment that has passed. In the index's order, so only `limit` are read."""
        query = _REPLIES.where(outbox.c.state == "failed", outbox.c.kind != "notice").limit(limit)
        query = query if reply_id is None else query.where(outbox.c.id == reply_id)
        return [self._reply(row) for row in self.db.execute(query.order_by(outbox.c.conversation_id, outbox.c.id))]

    def about(self, message_ids: SelectBase) -> Sequence[Reply]:
        return self._find(outbox.c.message_id.in_(message_ids))

    def _add(self, conversation_id: int, address: Address, **values: Any) -> int:
        row = {
            "conversation_id": conversation_id,
            "key": str(uuid.uuid4()),
            "route": self._encrypt_route(address.route),
        }
        return self._insert(outbox, row | values)

    def _find(self, *conditions: Any) -> list[Reply]:
        query = _REPLIES.where(*conditions).order_by(outbox.c.id)
        return [self._reply(row) for row in self.db.execute(query)]

    def _reply(self, row: Row[Any]) -> Reply:
        columns = {name: getattr(row, name) for name in _COLUMNS}
        return Reply(**columns, address=address_of(row, self._decrypt_route(row.route)))


def _row_of(message: OutboundMessage) -> dict[str, Any]:
    body = message.body
    if isinstance(body, ModelText):
        kind, notice_key = "answer", ""
    else:
        kind, notice_key = "news" if body.restores else "notice", body.key
    return {
        "kind": kind,
        "notice_key": notice_key,
        "text": body.text,
        "state": "draft" if message.draft else "waiting",
        "message_id": message.about,
        "about_user": message.about_user,
        "turn_id": message.turn_id,
        "call_id": message.call_id,
        "replaces": message.replaces,
        "attachment_count": len(message.attachments),
    }
