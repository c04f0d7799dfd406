"""Erases one message with all that was made from it, or replaces its words where later turns would read them."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Row, Select, Text, cast, func, or_, select, union_all

from adapters.message import Address
from gates.redaction.placeholders import placeholders_in
from gateway.domain.envelope import Enclosure, Envelope
from gateway.store.erasure import OpenTurns, UnsentAnswer, unsent_answers, withdraw_drafts
from gateway.store.files import Files
from gateway.store.history import History, in_json
from gateway.store.repository import Repository, given, id_list, in_chat, names
from gateway.store.schema.access import vault
from gateway.store.schema.erasure import expired_messages
from gateway.store.schema.files import kept_files
from gateway.store.schema.messages import conversations, inbox, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.personal import preferences
from gateway.store.schema.team import schedules, tasks
from gateway.store.schema.turns import calls, contexts, history, memories, progress
from gateway.store.verdicts import ENVELOPE

_LONG_QUOTE = 200
"""In characters. A quote may be cut short, so one that agrees with a message this far is taken to be of it."""
_OUTDATED = "(A message in this result has been edited since, so the result was removed. Read the chat again.)"
_ADDITIONS = re.compile(r"(?>\s|@\S++|\[[^\]]*+\])*+")


@dataclass(frozen=True, kw_only=True)
class Footprint:
    """A message, and the rows that were made from it."""

    id: int
    digest: bytes
    chat: Address
    envelope: Envelope | None
    """None if it never passed the gates, or if retention has deleted its verdict."""
    is_edit: bool
    """The row is that of an edit, which is queued under the key of its message."""
    lead_id: int | None
    turn_id: int | None
    erased_ids: set[int]
    """The message itself, and the work that its turn handed to other agents."""
    lead_ids: set[int]
    """The first message of each of their turns, under which calls, tasks and memories are filed."""
    turn_ids: set[int]


class MessageErasure(Repository):
    def find(self, digest: bytes) -> list[Footprint]:
        """By the keyed hash of the channel and the message's key."""
        return [self._footprint(row) for row in self._messages("digest", digest)]

    def find_by_id(self, message_id: int) -> list[Footprint]:
        return [self._footprint(row) for row in self._messages("id", message_id)]

    def digests_in_thread(self, thread: Address) -> set[bytes]:
        """Those of every message that is stored of a thread."""
        kept = select(verdicts.c.digest).where(*in_chat(verdicts, thread), verdicts.c.thread_id == thread.thread_id)
        ids = _conversation_ids(thread).where(conversations.c.thread_id == thread.thread_id)
        expired = select(expired_messages.c.digest).join(history).where(history.c.conversation_id.in_(ids))
        return set(filter(None, self.db.scalars(union_all(kept, expired))))

    def open_turns(self, message: Footprint) -> OpenTurns:
        query = select(verdicts.c.id, verdicts.c.lead_id).join(inbox).where(verdicts.c.id.in_(message.erased_ids))
        rows = self.db.execute(query).all()
        return OpenTurns(list({row.lead_id for row in rows if row.lead_id}), [row.id for row in rows])

    def unsent_answers(self, message: Footprint) -> list[UnsentAnswer]:
        """Those that `erase` will delete."""
        query = unsent_answers(message.lead_ids, message.erased_ids, ("waiting", "held"))
        return [UnsentAnswer(*row) for row in self.db.execute(query)]

    def held_answers(self, message: Footprint) -> list[UnsentAnswer]:
        """Those that `erase_turns` will delete."""
        return [UnsentAnswer(*row) for row in self.db.execute(unsent_answers(message.lead_ids, (), ("held",)))]

    def erase(self, message: Footprint) -> None:
        """Its whole turn goes, since the answer may repeat it. Other messages of that turn keep their verdicts."""
        self._delete_schedules(message)
        self._delete(preferences, preferences.c.message_id.in_(message.lead_ids))
        texts = self._delete_turns(message)
        self._delete(verdicts, verdicts.c.id.in_(message.erased_ids))
        self._remove_quotes(message)
        self._drop_unused_values(message.chat, texts)

    def erase_turns(self, message: Footprint) -> None:
        """For words that its turn read elsewhere. The message keeps its verdict, and its sender their schedules."""
        texts = self._delete_turns(message, outbox.c.state.not_in(("waiting", "draft")))
        self._delete(verdicts, verdicts.c.id.in_(message.erased_ids - {message.id}))
        self._drop_unused_values(message.chat, texts)

    def remove_quote(self, message: Footprint, digest: bytes) -> bool:
        """Cuts out its quote of the message with that digest. False if that does not remove every copy of it."""
        if (envelope := message.envelope) is None:
            return message.turn_id is None
        channel = message.chat.channel
        quoted = [each for each in envelope.enclosures if each.key and self.keys.digest(channel, each.key) == digest]
        others = tuple(each for each in envelope.enclosures if each not in quoted)
        self._store_envelope(message.id, replace(envelope, enclosures=others))
        for each in quoted:
            self._replace_text(message, f"{each.render()}\n", "")
        self._drop_unused_values(message.chat, "\n".join(each.render() for each in quoted))
        if has_files := any(each.tag != "quoted" for each in quoted):
            Files(self.db, self.keys).remove_attached(message.id)
        return not has_files

    def remove_read_chats(self, message: Footprint) -> bool:
        """Takes the results of `read_chat` out of its turns. False if they could not all be found there."""
        reads = (calls.c.message_id.in_(message.lead_ids), calls.c.tool == "read_chat", calls.c.outside_text)
        results = set(self.db.scalars(select(calls.c.result).where(*reads)))
        self.db.execute(calls.update().where(*reads).values(result=_OUTDATED))
        old = results - {_OUTDATED}
        replaced = {each for each in old for turn in message.turn_ids if self._history.reword(turn, each, _OUTDATED)}
        self._drop_unused_values(message.chat, "\n".join(old))
        return bool(results) and replaced == old

    def _delete_turns(self, message: Footprint, *of_replies: Any) -> str:
        """Returns the deleted text, for the placeholders in it."""
        in_the_turns = select(verdicts.c.id).where(verdicts.c.lead_id.in_(message.lead_ids))
        replies = or_(
            outbox.c.message_id.in_(message.erased_ids),
            outbox.c.message_id.in_(in_the_turns),
            outbox.c.turn_id.in_(message.turn_ids),
        )
        texts = [message.envelope.render() if message.envelope else ""]
        texts += self.db.scalars(select(history.c.messages).where(history.c.id.in_(message.turn_ids)))
        brought = kept_files.c.message_id.in_(message.erased_ids | message.lead_ids)
        texts += self.db.scalars(select(kept_files.c.text).where(brought))
        self._history.drop_summaries_of(message.turn_ids)
        planned = contexts.update().where(contexts.c.plan_reply_id.in_(select(outbox.c.id).where(replies)))
        self.db.execute(planned.values(plan=""))
        self._delete(memories, *in_chat(memories, message.chat), memories.c.message_id.in_(message.lead_ids))
        self.db.execute(withdraw_drafts(replies, *of_replies))
        self._delete(outbox, replies, *of_replies)
        self._delete(calls, calls.c.message_id.in_(message.lead_ids))
        self._delete(tasks, tasks.c.cause_id.in_(message.lead_ids))
        self._delete(history, history.c.id.in_(message.turn_ids))
        return "\n".join(texts)

    def reword(self, message: Footprint, envelope: Envelope) -> None:
        """The answer stays, as it does in the chat. A summary or a quote of the old words goes."""
        old_tags = self._stored_tags(message, envelope.message.id)
        for old in old_tags:
            self._replace_text(message, old, envelope.render())
        self._store_envelope(message.id, envelope)
        if message.turn_id:
            self._add_authors(message.turn_id, envelope.authors)
        self._remove_quotes(message)
        self._drop_unused_values(message.chat, "\n".join(old_tags))

    @property
    def _history(self) -> History:
        return History(self.db, self.keys)

    def _stored_tags(self, message: Footprint, platform_id: str) -> set[str]:
        """Read from the turn, since the verdict may be gone, and a plugin's command is stored as it was expanded."""
        ended = select(history.c.messages).where(history.c.id == message.turn_id)
        parked = select(progress.c.messages).where(progress.c.id == message.lead_id)
        opening = re.escape(in_json(f'message_id="{platform_id}"'))
        tag = re.compile(rf"<channel [^>]* {opening}[^>]*>.*?</channel>")
        found = (each for stored in self.db.scalars(union_all(ended, parked)) for each in tag.findall(stored))
        return {json.loads(f'"{each}"') for each in found} | (
            {message.envelope.render()} if message.envelope else set()
        )

    def _messages(self, column: str, value: object) -> list[Row[Any]]:
        both = (
            select(*table.c["id", "digest", "lead_id", "turn_id"]).where(table.c[column] == value)
            for table in (verdicts, expired_messages)
        )
        return list(self.db.execute(union_all(*both)))

    def _footprint(self, row: Row[Any]) -> Footprint:
        delegated = self._messages("chain_id", row.lead_id) if row.lead_id else []
        rows = [row, *delegated]
        verdict = select(*verdicts.c["channel", "chat_id", "origin", "envelope"]).where(verdicts.c.id == row.id)
        turn = select(*conversations.c["channel", "chat_id"]).join(history).where(history.c.id == row.turn_id)
        place = self.db.execute(verdict).mappings().first() or self.db.execute(turn).mappings().one()
        return Footprint(
            id=row.id,
            digest=row.digest,
            chat=Address(channel=place["channel"], chat_id=place["chat_id"]),
            envelope=ENVELOPE.validate_json(place["envelope"]) if place.get("envelope") else None,
            is_edit=place.get("origin") == "edit",
            lead_id=row.lead_id,
            turn_id=row.turn_id,
            erased_ids={each.id for each in rows},
            lead_ids={each.lead_id for each in rows if each.lead_id},
            turn_ids={each.turn_id for each in rows if each.turn_id},
        )

    def _delete_schedules(self, message: Footprint) -> None:
        """A schedule keeps the messages that asked for it, one for each sender."""
        same_turn = {message.digest}
        same_turn.update(self.db.scalars(select(verdicts.c.digest).where(verdicts.c.lead_id.in_(message.lead_ids))))
        here = schedules.c.conversation_id.in_(_conversation_ids(message.chat))
        for schedule_id, encrypted in self.db.execute(select(schedules.c.id, schedules.c.brief).where(here)).all():
            delegation = self._decrypt_delegation(encrypted)
            senders = delegation.senders if delegation else ()
            if any(self.keys.digest(each.address.channel, each.key) in same_turn for each in senders):
                self._delete(schedules, schedules.c.id == schedule_id)

    def _remove_quotes(self, message: Footprint) -> None:
        """From the later messages of the chat that quote it, and from their turns."""
        if message.envelope is None:
            return
        author = message.envelope.message.sender.id
        later = (*in_chat(verdicts, message.chat), verdicts.c.id > message.id, names(verdicts.c.user_ids, author))
        query = select(*verdicts.c["id", "lead_id", "turn_id", "envelope"]).where(*later)
        for row in self.db.execute(query.where(verdicts.c.envelope.contains('"quoted"'))).all():
            envelope = ENVELOPE.validate_json(row.envelope)
            quotes = [each for each in envelope.enclosures if _is_quote_of(each, message.envelope)]
            if not quotes:
                continue
            others = tuple(each for each in envelope.enclosures if each not in quotes)
            self._store_envelope(row.id, replace(envelope, enclosures=others))
            if any(each.tag == "attachment" for each in quotes):  # the later message has kept the erased one's files
                Files(self.db, self.keys).remove_attached(row.id)
            for quote in quotes:
                self._replace_text(row, f"{quote.render()}\n", "")

    def _store_envelope(self, message_id: int, envelope: Envelope) -> None:
        stored = ENVELOPE.dump_json(envelope, exclude_defaults=True).decode()
        self.db.execute(verdicts.update().where(verdicts.c.id == message_id).values(envelope=stored))

    def _replace_text(self, row: Footprint | Row[Any], old: str, new: str) -> None:
        """In a message's turn, whether that has ended or is parked."""
        if row.turn_id:
            self._history.reword(row.turn_id, old, new)
        parked = progress.update().where(progress.c.id == row.lead_id)
        self.db.execute(parked.values(messages=func.replace(progress.c.messages, in_json(old), in_json(new))))

    def _add_authors(self, turn_id: int, user_ids: Collection[str]) -> None:
        for user_id in user_ids:
            missing = history.update().where(history.c.id == turn_id, ~names(history.c.user_ids, user_id))
            self.db.execute(missing.values(user_ids=history.c.user_ids + id_list([user_id])))

    def _drop_unused_values(self, chat: Address, erased_text: str) -> None:
        """The values that nothing else in the chat refers to. Each keeps its keyed hash, so that it stays hidden."""
        unused = set(placeholders_in(erased_text))
        for query in _texts_of(chat):
            if not unused:
                return
            with self.db.scalars(query, execution_options={"yield_per": 100}) as texts:
                for text in texts:
                    unused.difference_update(placeholders_in(text or ""))
                    if not unused:
                        return
        value = vault.update().where(*in_chat(vault, chat), *given(vault.c.type, vault.c.number)).values(sealed=None)
        if unused:
            self.db.execute(value, [{"_type": kind, "_number": number} for kind, number in unused])


def _conversation_ids(chat: Address) -> Select[Any]:
    return select(conversations.c.id).where(*in_chat(conversations, chat))


def _texts_of(chat: Address) -> list[Select[Any]]:
    """Everything stored for a chat that can hold a placeholder which is still to be restored."""
    ids = _conversation_ids(chat)
    by_conversation = (history.c.messages, outbox.c.text, contexts.c.summary, contexts.c.plan, schedules.c.prompt)
    return [
        select(verdicts.c.envelope).where(*in_chat(verdicts, chat)),
        select(memories.c.text).where(*in_chat(memories, chat)),
        select(progress.c.messages).join(verdicts).where(*in_chat(verdicts, chat)),
        select(cast(calls.c.arguments, Text)).where(calls.c.conversation_id.in_(ids)),
        select(calls.c.result).where(calls.c.conversation_id.in_(ids)),
        select(tasks.c.result).where(tasks.c.conversation_id.in_(ids)),
        select(kept_files.c.text).where(kept_files.c.conversation_id.in_(ids)),
        *(select(column).where(column.table.c.conversation_id.in_(ids)) for column in by_conversation),
    ]


def _is_quote_of(enclosure: Enclosure, original: Envelope) -> bool:
    """For a quote that has no key, as on some platforms and in older data: it is known by its author and words."""
    words = original.message.text.strip()
    if enclosure.tag != "quoted" or enclosure.user_id != original.message.sender.id or not words:
        return False
    if len(words) >= _LONG_QUOTE:
        return words[:_LONG_QUOTE] in enclosure.text
    # A platform may put the bot's mention before the words, or a mark for a file after them.
    others, found = re.subn(rf"(?<!\w){re.escape(words)}(?!\w)", "", enclosure.text, count=1)
    return bool(found) and (len(words) > len(others) or _ADDITIONS.fullmatch(others) is not None)
