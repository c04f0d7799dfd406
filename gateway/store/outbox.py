"""What is to be sent, and how far each send has come. Text keeps its placeholders until the moment it leaves."""

import json
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Row, SelectBase, case, or_, select

from adapters.message import Address
from gateway.common.clock import now
from gateway.domain.language.wording import Wording
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import ModelText, OutboundFile, OutboundMessage
from gateway.store.conversations import address_of
from gateway.store.languages import Languages
from gateway.store.prepared import Items
from gateway.store.repository import Repository, among, given, id_list, in_chat, names
from gateway.store.schema.messages import conversations
from gateway.store.schema.outbox import outbox, outbox_attachments

Chat = tuple[str, str]
"""A channel and a chat id."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A queued outbound message, with the progress of its delivery."""

    id: int
    conversation_id: int
    message_id: int | None
    turn_id: int | None
    address: Address
    key: str
    kind: Literal["answer", "notice", "news"]
    """`answer` is the model's Markdown. `notice` is the gateway's own text, shown as it is. `news` is a notice that
    holds words of the model's, so its placeholders are restored."""
    notice_key: str
    """Which sentence of the catalogue a notice is."""
    call_id: int | None
    """The tool call whose approval a notice asks for."""
    text: str
    encrypted_text: bytes | None = field(repr=False)
    """For a notice with a secret, which `text` leaves out. Read it with `Outbox.text_to_send`."""
    attachment_count: int
    state: Literal["draft", "waiting", "sent", "failed", "dismissed"]
    """An admin may send a failed one again, or dismiss it."""
    draft_id: str | None
    """The platform's id of a draft to replace. It is empty if one may have been posted and its id is not known."""
    replaces: int | None
    parts_sent: int
    posted_ids: str
    """The platform's id of each part that was sent, by which a reaction names it."""
    unsure: bool
    """An attempt at the next part has begun, and its outcome is not known."""
    repeats: int
    """Attempts that were made while unsure. Each may have shown a part twice."""
    refusals: int
    """Attempts at the next part that the platform refused."""
    unknowns: int
    """Attempts at the next part that ended with an unknown outcome."""
    not_before: datetime
    error: str
    queued_at: datetime
    ended_at: datetime | None

    @property
    def chat(self) -> Chat:
        return self.address.channel, self.address.chat_id

    @property
    def has_failed_before(self) -> bool:
        return bool(self.refusals or self.unknowns)

    @property
    def is_being_closed(self) -> bool:
        """It is a request for approval that was sent, and waits again to be edited now that it has been decided."""
        return self.state == "waiting" and self.ended_at is not None

    @property
    def last_posted_id(self) -> str:
        return self.posted_ids.rpartition("<")[2].removesuffix(">")

    def part_key(self, part: int | Literal["draft"]) -> str:
        """The same for every attempt at that part, so that a platform can recognise a repeat."""
        return str(uuid.uuid5(uuid.UUID(self.key), str(part)))


_CHATS_WAITING = (
    select(*conversations.c["channel", "chat_id"])
    .join(outbox)
    .where(outbox.c.state == "waiting", among(conversations.c.channel))
    .distinct()
)
_REPLIES = (
    select(outbox, *conversations.c["channel", "chat_id", "thread_id", "direct"])
    .join(conversations)
    .where(outbox.c.state != "held")  # no reader may see it until an admin releases it: see held_replies.py
)
_FIRST = (
    _REPLIES.where(outbox.c.state == "waiting", *given(conversations.c.channel, conversations.c.chat_id))
    .order_by(outbox.c.id)
    .limit(1)
)
_CHANGE = outbox.update().where(*given(outbox.c.id))
_OVERWRITE_DRAFT = (
    outbox.update().where(*given(outbox.c.conversation_id), outbox.c.state == "draft").returning(outbox.c.id)
)
_COLUMNS = [each.name for each in fields(Reply) if each.name != "address"]


@dataclass(frozen=True)
class Outbox(Repository):
    """The operations that take a `Reply` return it as it now is."""

    wording: Wording = field(default_factory=Wording)

    # Queueing

    def enqueue(self, message: OutboundMessage) -> int:
        """The one way out: everything that is posted is queued here. Returns the id of its row."""
        row = _row_of(message) | self._text_columns(message)
        reply_id = self._overwrite_draft(message.conversation_id, row) if message.draft or message.ends_turn else None
        if reply_id is None:
            reply_id = self._add(message.conversation_id, message.address, row)
        for position, file in enumerate(message.attachments):
            self._attach(reply_id, position, file)
        return reply_id

    def cut_drafts_short(self, message_ids: Collection[int]) -> None:
        """Queues the drafts of turns that were stopped, as far as they had come."""
        drafts = outbox.update().where(outbox.c.message_id.in_(message_ids), outbox.c.state == "draft")
        text = case((outbox.c.text == "", ""), else_=outbox.c.text + " …")
        self.db.execute(drafts.values(state="waiting", text=text))

    def withdraw_wordless_draft(self, conversation_id: int) -> None:
        """For a draft that only named a tool. A reply without words has its draft deleted."""
        wordless = (outbox.c.conversation_id == conversation_id, outbox.c.state == "draft", outbox.c.text == "")
        self.db.execute(outbox.update().where(*wordless).values(state="waiting"))

    def close_requests(self, call_id: int) -> None:
        """Has the requests to approve this call edited, so that they say how it ended."""
        sent = outbox.update().where(outbox.c.call_id == call_id, outbox.c.state == "sent")
        self.db.execute(sent.values(state="waiting", refusals=0, unknowns=0))

    def requeue(self, reply_id: int) -> None:
        """Gives a failed reply a fresh set of attempts."""
        self._update(reply_id, state="waiting", refusals=0, unknowns=0, not_before=now(), ended_at=None)

    def take_back(self, chat: Chat, posted_id: str) -> Reply | None:
        """Finds the reply of which this part did not arrive after all, and counts it as unsent from that part on."""
        here = (conversations.c.channel == chat[0], conversations.c.chat_id == chat[1])
        for reply in self._find(*here, outbox.c.state == "sent", names(outbox.c.posted_ids, posted_id)):
            earlier = reply.posted_ids.partition(id_list([posted_id]))[0]
            return self._change(reply, parts_sent=earlier.count("<"), posted_ids=earlier, posted_id=None)
        return None

    def dismiss(self, reply_id: int) -> None:
        self._update(reply_id, state="dismissed")

    # Sending

    def begin_attempt(self, reply: Reply) -> Reply:
        """Recorded before the platform is called, so that after a crash the outcome counts as unknown."""
        may_repeat_its_draft = reply.draft_id == "" and reply.parts_sent == 0
        return self._change(reply, unsure=True, repeats=reply.repeats + (reply.unsure or may_repeat_its_draft))

    def mark_part_sent(self, reply: Reply, posted_id: str) -> Reply:
        """For any part but the last."""
        return self._change(reply, **_progress(reply, posted_id))

    def mark_sent(self, reply: Reply, posted_id: str | None) -> Reply:
        """`posted_id` is that of the last part, or None if no part was left to send."""
        progress = {"unsure": False} if posted_id is None else _progress(reply, posted_id)
        # Only a reply that is one message can later be edited into another.
        only_id = posted_id if reply.parts_sent == 0 else None
        return self._change(reply, state="sent", ended_at=now(), posted_id=only_id, **progress)

    def mark_closed(self, reply: Reply) -> Reply:
        return self._change(reply, state="sent", unsure=False)

    def remove(self, reply: Reply) -> None:
        self.db.execute(outbox.delete().where(outbox.c.id == reply.id))

    def defer(self, reply: Reply, reason: str, seconds: float, *, unsure: bool, refusals: int, unknowns: int) -> Reply:
        not_before = now() + timedelta(seconds=seconds)
        return self._change(
            reply, error=reason, not_before=not_before, unsure=unsure, refusals=refusals, unknowns=unknowns
        )

    def mark_failed(self, reply: Reply, reason: str) -> Reply:
        return self._change(reply, state="failed", error=reason, ended_at=now())

    def note_draft(self, reply: Reply, posted_id: str) -> Reply:
        """`posted_id` is empty for a preview. If an earlier draft's outcome is unknown, the chat may now show both."""
        may_show_twice = reply.draft_id == "" and posted_id != ""
        return self._change(reply, draft_id=posted_id or None, repeats=reply.repeats + may_show_twice)

    def set_draft_id(self, reply: Reply, draft_id: str | None) -> Reply:
        return self._change(reply, draft_id=draft_id)

    # Reading

    def get(self, reply_id: int) -> Reply | None:
        return next(iter(self._find(outbox.c.id == reply_id)), None)

    def first(self, chat: Chat) -> Reply | None:
        """The reply that is next to be sent in this chat."""
        rows = self._run(_FIRST, {"_channel": chat[0], "_chat_id": chat[1]}).rows
        reply = self._reply(rows[0]) if rows else None
        if reply and reply.replaces:  # only now has the earlier one been sent
            posted_id = self.db.scalar(select(outbox.c.posted_id).where(outbox.c.id == reply.replaces))
            return self._change(reply, draft_id=posted_id, replaces=None)
        return reply

    def drafts(self, address: Address) -> Sequence[Reply]:
        """The answers that are being written in this chat."""
        return self._find(outbox.c.state == "draft", *in_chat(conversations, address))

    def attachments(self, reply: Reply) -> tuple[OutboundFile, ...]:
        if not reply.attachment_count:
            return ()
        query = select(outbox_attachments).where(outbox_attachments.c.reply_id == reply.id)
        return tuple(map(self._file, self.db.execute(query.order_by(outbox_attachments.c.position))))

    def chats_waiting(self, channels: Collection[str]) -> list[Chat]:
        rows = self._run(_CHATS_WAITING, {"_channel": Items(channels)}).rows
        return [(row.channel, row.chat_id) for row in rows]

    def replies_to(self, message_id: int, turn_id: int | None) -> Sequence[Reply]:
        return self._find(or_(outbox.c.message_id == message_id, outbox.c.turn_id == (turn_id or 0)))

    def about(self, message_ids: SelectBase) -> Sequence[Reply]:
        return self._find(outbox.c.message_id.in_(message_ids))

    def failed(self, limit: int, reply_id: int | None = None) -> Sequence[Reply]:
        """Without notices, which are out of date by then. In the index's order, so only `limit` rows are read."""
        query = _REPLIES.where(outbox.c.state == "failed", outbox.c.kind != "notice").limit(limit)
        query = query if reply_id is None else query.where(outbox.c.id == reply_id)
        return [self._reply(row) for row in self.db.execute(query.order_by(outbox.c.conversation_id, outbox.c.id))]

    def worded(self, notice: Notice, reply: Reply) -> str:
        """A notice in the language of the reply's reader, for a line that is added as the reply is shown."""
        return self._text_of(OutboundMessage(reply.conversation_id, reply.address, notice, about=reply.message_id))

    def text_to_send(self, reply: Reply) -> str:
        return self.keys.decrypt(reply.encrypted_text).decode() if reply.encrypted_text else reply.text

    def _text_columns(self, message: OutboundMessage) -> dict[str, Any]:
        text = self._text_of(message)
        if isinstance(message.body, ModelText) or not message.body.sentence.secret:
            return {"text": text}
        without_secret = self._text_of(replace(message, body=message.body.without_secret()))
        return {"text": without_secret, "encrypted_text": self.keys.encrypt(text.encode())}

    def _text_of(self, message: OutboundMessage) -> str:
        """A notice is worded in its reader's language."""
        if isinstance(message.body, ModelText):
            return message.body.text
        languages = Languages(self.db, self.keys, self.wording)
        language = languages.of_reader(message.address, message.conversation_id, message.about, message.language)
        return self.wording.text(message.body, language)

    def _add(self, conversation_id: int, address: Address, row: dict[str, Any]) -> int:
        route = self._encrypt_route(address.route)
        return self._insert(
            outbox, {"conversation_id": conversation_id, "key": str(uuid.uuid4()), "route": route, **row}
        )

    def _overwrite_draft(self, conversation_id: int, row: dict[str, Any]) -> int | None:
        rows = self._run(_OVERWRITE_DRAFT, {"_conversation_id": conversation_id, "queued_at": now(), **row}).rows
        return int(rows[0].id) if rows else None

    def _attach(self, reply_id: int, position: int, file: OutboundFile) -> None:
        header = json.dumps({"name": file.name, "media_type": file.media_type, "is_voice": file.is_voice}).encode()
        attachment = outbox_attachments.insert().values(
            reply_id=reply_id,
            position=position,
            encrypted_header=self.keys.encrypt(header),
            encrypted_content=self.keys.encrypt(file.content),
        )
        self.db.execute(attachment)

    def _file(self, row: Row[Any]) -> OutboundFile:
        header = json.loads(self.keys.decrypt(row.encrypted_header))
        return OutboundFile(content=self.keys.decrypt(row.encrypted_content), **header)

    def _update(self, reply_id: int, **columns: Any) -> None:
        self._run(_CHANGE, {"_id": reply_id, **columns})

    def _change(self, reply: Reply, **columns: Any) -> Reply:
        self._update(reply.id, **columns)
        return replace(reply, **{name: value for name, value in columns.items() if name in _COLUMNS})

    def _find(self, *conditions: Any) -> list[Reply]:
        query = _REPLIES.where(*conditions).order_by(outbox.c.id)
        return [self._reply(row) for row in self.db.execute(query)]

    def _reply(self, row: Row[Any]) -> Reply:
        columns = {name: getattr(row, name) for name in _COLUMNS}
        return Reply(**columns, address=address_of(row, self._decrypt_route(row.route)))


def _row_of(message: OutboundMessage) -> dict[str, Any]:
    body = message.body
    if isinstance(body, ModelText):
        kind = "answer"
        notice_key = ""
    else:
        kind = "news" if body.restores else "notice"
        notice_key = body.key
    return {
        "kind": kind,
        "notice_key": notice_key,
        "state": "draft" if message.draft else "waiting",
        "message_id": message.about,
        "about_user": message.about_user,
        "turn_id": message.turn_id,
        "call_id": message.call_id,
        "replaces": message.replaces,
        "attachment_count": len(message.attachments),
    }


def _progress(reply: Reply, posted_id: str) -> dict[str, Any]:
    """The columns of a reply whose next part has been delivered."""
    return {
        "parts_sent": reply.parts_sent + 1,
        "posted_ids": reply.posted_ids + id_list([posted_id]),
        "unsure": False,
        "refusals": 0,
        "unknowns": 0,
    }
