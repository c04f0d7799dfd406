"""Deletes what has grown old, and what a person or a chat is to be forgotten by. `Store.scrub` removes the bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, Table, exists, func, or_, select

from gateway.store.repository import Repository, names
from gateway.store.schema.access import pairings, vault
from gateway.store.schema.feedback import thumbs_down
from gateway.store.schema.messages import conversations, cursors, inbox, seen, unaddressed, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.team import schedules, tasks
from gateway.store.schema.turns import calls, contexts, history, memories
from gateway.store.spending import FORGOTTEN

_REDELIVERY = timedelta(days=7)  # longer than any platform offers a message again


@dataclass(frozen=True)
class Erased:
    messages: int = 0
    turns: int = 0
    replies: int = 0
    values: int = 0
    memories: int = 0
    schedules: int = 0
    pairings: int = 0
    marks: int = 0
    labels: int = 0
    """The names on daily sums of cost. The sums stay."""


class Erasure(Repository):
    def chat(self, channel: str, chat_id: str) -> Erased:
        """Its placeholders may start again from 1, since nothing that held the old ones is left."""
        here = (conversations.c.channel == channel, conversations.c.chat_id == chat_id)
        ids = select(conversations.c.id).where(*here)
        erased = Erased(
            messages=self._delete(verdicts, verdicts.c.channel == channel, verdicts.c.chat_id == chat_id),
            turns=self._delete(history, history.c.conversation_id.in_(ids)),
            replies=self._delete(outbox, outbox.c.conversation_id.in_(ids)),
            values=self._delete(vault, vault.c.channel == channel, vault.c.chat_id == chat_id),
            memories=self._delete(memories, memories.c.channel == channel, memories.c.chat_id == chat_id),
            schedules=self._delete(schedules, schedules.c.conversation_id.in_(ids)),
            pairings=self._delete(pairings, pairings.c.conversation_id.in_(ids)),
        )
        self._delete(conversations, *here)
        return erased

    def direct_chats(self, channel: str, user_id: str) -> set[str]:
        theirs = (conversations.c.channel == channel, conversations.c.owner_id == user_id)
        return set(self.db.scalars(select(conversations.c.chat_id).where(*theirs)))

    def open_turns(self, channel: str, user_id: str) -> tuple[Sequence[int], Sequence[int]]:
        """The leads of the unfinished turns that hold their words, and their own messages in the inbox."""
        unfinished = select(verdicts.c.id, verdicts.c.lead_id).join(inbox).where(*_theirs(channel, user_id))
        rows = self.db.execute(unfinished).all()
        return list({row.lead_id for row in rows if row.lead_id}), [row.id for row in rows]

    def user(self, channel: str, user_id: str) -> Erased:
        """Their messages, the messages that quote them, and the turns and replies that came of either."""
        theirs, leads = _theirs(channel, user_id), _leads(channel, user_id)
        in_channel = select(conversations.c.id).where(conversations.c.channel == channel)
        their_turns = (history.c.conversation_id.in_(in_channel), names(history.c.user_ids, user_id))
        to_a_turn = outbox.c.turn_id.in_(select(history.c.id).where(*their_turns))
        # What a turn made is filed under its messages, which may be somebody else's.
        in_their_turns = select(verdicts.c.id).where(verdicts.c.channel == channel, verdicts.c.lead_id.in_(leads))
        to_a_message = outbox.c.message_id.in_(select(verdicts.c.id).where(*theirs).union(in_their_turns))
        self._delete(calls, calls.c.message_id.in_(leads))
        self._delete(tasks, tasks.c.cause_id.in_(leads))
        self._blank_contexts(contexts.c.conversation_id.in_(in_channel), names(contexts.c.user_ids, user_id))
        decided = calls.update().where(calls.c.decided_by == f"{channel}:{user_id}")
        self.db.execute(decided.values(decided_by=f"{channel}:{FORGOTTEN}"))
        # The news for admins that they ask to be let in.
        named = f"{channel}:{user_id} "
        about_them = outbox.c.message_id.is_(None) & (func.substr(outbox.c.text, 1, len(named)) == named)
        return Erased(
            marks=self._delete(thumbs_down, thumbs_down.c.channel == channel, thumbs_down.c.user_id == user_id),
            replies=self._delete(outbox, or_(to_a_turn, to_a_message, about_them)),
            turns=self._delete(history, *their_turns),
            messages=self._delete(verdicts, *theirs),
            values=self._blank_values(vault.c.channel == channel, names(vault.c.user_ids, user_id)),
            memories=self._delete(memories, memories.c.channel == channel, names(memories.c.user_ids, user_id)),
            schedules=self._delete(
                schedules, schedules.c.conversation_id.in_(in_channel), schedules.c.owner_id == user_id
            ),
            pairings=self._delete(pairings, pairings.c.channel == channel, pairings.c.user_id == user_id),
        )

    def messages_before(self, moment: datetime, most: int | None = None) -> int:
        """What still waits for its answer or its delivery stays. Up to `most` rows of a table go: returns how many."""
        self._delete(unaddressed, unaddressed.c.day < moment.date())
        ended = outbox.c.state.in_(("sent", "failed", "dismissed"))
        replies = self._delete_some(outbox, most, outbox.c.queued_at < moment, ended)
        messages = self._delete_some(verdicts, most, verdicts.c.received_at < moment, verdicts.c.outcome != "")
        return max(replies, messages)

    def history_before(self, moment: datetime, most: int | None = None) -> int:
        self._blank_contexts(contexts.c.written_at < moment)
        return self._delete_some(history, most, history.c.ended_at < moment)

    def values_before(self, moment: datetime) -> None:
        self._blank_values(vault.c.used_at < moment)

    def leftovers(self, moment: datetime) -> None:
        """Dedupe keys that no platform can offer again, and conversations that have been empty since `moment`."""
        for channel, caught_up_at in self.db.execute(select(cursors)).all():
            self._delete(seen, seen.c.channel == channel, seen.c.seen_at < caught_up_at - _REDELIVERY)
        holders = (inbox, history, outbox, pairings, schedules)
        unused = (~exists().where(each.c.conversation_id == conversations.c.id) for each in holders)
        summarised = exists().where(contexts.c.conversation_id == conversations.c.id, contexts.c.summary != "")
        self._delete(conversations, conversations.c.active_at < moment, ~summarised, *unused)

    def _blank_contexts(self, *conditions: Any) -> None:
        """The row stays, so that the turns that it summarised are not read again."""
        self.db.execute(contexts.update().where(*conditions).values(summary="", plan="", user_ids=""))

    def _blank_values(self, *conditions: Any) -> int:
        """The row stays, empty, so that its number is not given to another value."""
        blank = vault.update().where(vault.c.digest.is_not(None), *conditions)
        return self.db.execute(blank.values(digest=None, sealed=None, user_ids="")).rowcount

    def _delete_some(self, table: Table, most: int | None, *conditions: Any) -> int:
        return self._delete(table, table.c.id.in_(select(table.c.id).where(*conditions).limit(most).correlate(None)))

    def _delete(self, table: Table, *conditions: Any) -> int:
        return self.db.execute(table.delete().where(*conditions)).rowcount


def _theirs(channel: str, user_id: str) -> tuple[Any, ...]:
    return verdicts.c.channel == channel, or_(verdicts.c.user_id == user_id, names(verdicts.c.user_ids, user_id))


def _leads(channel: str, user_id: str) -> Select[Any]:
    return select(verdicts.c.lead_id).where(*_theirs(channel, user_id)).correlate(None)
