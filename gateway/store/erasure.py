"""Deletes all that is stored of a person or a chat, and records each erasure. `Store.scrub` removes the bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, Update, exists, func, or_, select

from gateway.store.accounts import Accounts
from gateway.store.history import History
from gateway.store.monthly_counts import MonthlyCounts
from gateway.store.redaction_examples import RedactionExamples
from gateway.store.repository import Repository, id_list, names
from gateway.store.schema.access import pairings, vault
from gateway.store.schema.erasure import ErasureKind, erasures
from gateway.store.schema.feedback import thumbs_down
from gateway.store.schema.messages import conversations, inbox, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.overflow import overflow
from gateway.store.schema.personal import preferences
from gateway.store.schema.team import schedules, tasks
from gateway.store.schema.turns import calls, contexts, history, memories
from gateway.store.spending import FORGOTTEN


@dataclass(frozen=True)
class Erased:
    """How many rows of each kind were erased."""

    messages: int = 0
    turns: int = 0
    replies: int = 0
    values: int = 0
    memories: int = 0
    schedules: int = 0
    pairings: int = 0
    marks: int = 0
    preferences: int = 0
    accounts: int = 0
    labels: int = 0
    """The names on daily sums of cost. The sums stay."""


class OpenTurns(NamedTuple):
    """What must be stopped before an erasure."""

    lead_ids: list[int]
    """The first message of each unfinished turn that holds words to be erased."""
    message_ids: list[int]
    """The messages in the inbox that will be erased."""


class UnsentAnswer(NamedTuple):
    """An ended turn whose answer an erasure will delete, although it is owed to a message that stays."""

    conversation_id: int
    lead_id: int


class Erasure(Repository):
    def record(self, kind: ErasureKind, digest: bytes) -> None:
        """`digest` is the keyed hash of what names it, such as the channel with a user's id or a message's key."""
        self._record_erasure(kind, digest)

    def was_recorded(self, kind: ErasureKind, digest: bytes, *, since: datetime) -> bool:
        same = (erasures.c.kind == kind, erasures.c.digest == digest, erasures.c.erased_at > since)
        return self.db.scalar(select(erasures.c.id).where(*same).limit(1)) is not None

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
        self._delete(overflow, overflow.c.channel == channel, overflow.c.chat_id == chat_id)
        MonthlyCounts(self.db, self.keys).forget_chat(channel, chat_id)
        RedactionExamples(self.db, self.keys).forget_chat(channel, chat_id)
        return erased

    def direct_chats(self, channel: str, user_id: str) -> set[str]:
        theirs = (conversations.c.channel == channel, conversations.c.owner_id == user_id)
        return set(self.db.scalars(select(conversations.c.chat_id).where(*theirs)))

    def open_turns(self, channel: str, user_id: str) -> OpenTurns:
        unfinished = select(verdicts.c.id, verdicts.c.lead_id).join(inbox).where(*_holds_words_of(channel, user_id))
        rows = self.db.execute(unfinished).all()
        return OpenTurns(list({row.lead_id for row in rows if row.lead_id}), [row.id for row in rows])

    def unsent_answers(self, channel: str, user_id: str) -> list[UnsentAnswer]:
        theirs = select(verdicts.c.id).where(*_holds_words_of(channel, user_id)).correlate(None)
        query = unsent_answers(_lead_ids(channel, user_id), theirs, ("waiting", "held"))
        return [UnsentAnswer(*row) for row in self.db.execute(query)]

    def user(self, channel: str, user_id: str) -> Erased:
        """Their messages, the messages that quote them, and the turns and replies that came of either."""
        theirs = _holds_words_of(channel, user_id)
        leads = _lead_ids(channel, user_id)
        in_channel = select(conversations.c.id).where(conversations.c.channel == channel)
        their_turns = (history.c.conversation_id.in_(in_channel), names(history.c.user_ids, user_id))
        to_a_turn = outbox.c.turn_id.in_(select(history.c.id).where(*their_turns))
        # What a turn made is filed under its messages, which may be somebody else's.
        in_their_turns = select(verdicts.c.id).where(verdicts.c.channel == channel, verdicts.c.lead_id.in_(leads))
        to_a_message = outbox.c.message_id.in_(select(verdicts.c.id).where(*theirs).union(in_their_turns))
        about_them = outbox.c.about_user == f"{channel}:{user_id}"
        self._delete(overflow, overflow.c.channel == channel, overflow.c.user_id == user_id)
        self._delete(calls, calls.c.message_id.in_(leads))
        self._delete(tasks, tasks.c.cause_id.in_(leads))
        History(self.db, self.keys).drop_summaries_of(self.db.scalars(select(history.c.id).where(*their_turns)).all())
        self.db.execute(blank_contexts(contexts.c.conversation_id.in_(in_channel), names(contexts.c.user_ids, user_id)))
        decided = calls.update().where(calls.c.decided_by == f"{channel}:{user_id}")
        self.db.execute(decided.values(decided_by=f"{channel}:{FORGOTTEN}"))
        self.db.execute(withdraw_drafts(to_a_turn | to_a_message))
        return Erased(
            marks=self._delete(thumbs_down, thumbs_down.c.channel == channel, thumbs_down.c.user_id == user_id),
            replies=self._delete(outbox, or_(to_a_turn, to_a_message, about_them)),
            turns=self._delete(history, *their_turns),
            messages=self._delete(verdicts, *theirs),
            values=self._erase_values(channel, user_id),
            memories=self._delete(memories, memories.c.channel == channel, names(memories.c.user_ids, user_id)),
            schedules=self._delete(
                schedules, schedules.c.conversation_id.in_(in_channel), schedules.c.owner_id == user_id
            ),
            pairings=self._delete(pairings, pairings.c.channel == channel, pairings.c.user_id == user_id),
            preferences=self._delete(preferences, preferences.c.channel == channel, preferences.c.user_id == user_id),
            accounts=Accounts(self.db, self.keys).disown(channel, user_id),
        )

    def _erase_values(self, channel: str, user_id: str) -> int:
        """A value that another member wrote too stays that member's, and stays hidden."""
        their_entry = id_list([user_id])
        erased = self.db.execute(blank_values(vault.c.channel == channel, vault.c.user_ids == their_entry)).rowcount
        shared = vault.update().where(vault.c.channel == channel, names(vault.c.user_ids, user_id))
        self.db.execute(shared.values(user_ids=func.replace(vault.c.user_ids, their_entry, "")))
        return erased


def unsent_answers(lead_ids: Any, erased_ids: Any, states: Sequence[str]) -> Select[int, int]:
    """For `UnsentAnswer`. The ids are collections or queries."""
    staying = verdicts.alias()
    is_owed = exists().where(
        staying.c.lead_id == verdicts.c.lead_id, staying.c.outcome == "answered", staying.c.id.not_in(erased_ids)
    )
    says_something = (outbox.c.text != "") | (outbox.c.attachment_count > 0)
    query = select(outbox.c.conversation_id, verdicts.c.lead_id).join(verdicts, verdicts.c.id == outbox.c.message_id)
    query = query.where(outbox.c.state.in_(states), outbox.c.kind == "answer", says_something)
    return query.where(verdicts.c.lead_id.in_(lead_ids), is_owed).distinct()


def withdraw_drafts(*conditions: Any) -> Update:
    """Spares the unsent replies whose draft the chat shows: left without words, each has its draft deleted."""
    unsent = outbox.c.state.in_(("draft", "waiting"))
    is_shown = (unsent, outbox.c.kind == "answer", outbox.c.parts_sent == 0, outbox.c.draft_id.is_not(None))
    shown = outbox.update().where(*is_shown, outbox.c.attachment_count == 0, *conditions)
    return shown.values(state="waiting", text="", message_id=None, turn_id=None)


def blank_contexts(*conditions: Any) -> Update:
    """Removes summaries and plans. The row stays, so that the turns that it summarised are not read again."""
    return contexts.update().where(*conditions).values(summary="", plan="", user_ids="")


def blank_values(*conditions: Any) -> Update:
    """Removes hidden values. The row stays, empty, so that its number is not given to another value."""
    blank = vault.update().where(vault.c.digest.is_not(None), *conditions)
    return blank.values(digest=None, sealed=None, fingerprint=None, shape=None, user_ids="")


def _holds_words_of(channel: str, user_id: str) -> tuple[Any, ...]:
    return verdicts.c.channel == channel, or_(verdicts.c.user_id == user_id, names(verdicts.c.user_ids, user_id))


def _lead_ids(channel: str, user_id: str) -> Select[Any]:
    return select(verdicts.c.lead_id).where(*_holds_words_of(channel, user_id)).correlate(None)
