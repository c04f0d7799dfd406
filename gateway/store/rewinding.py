"""Compares a backup that is being restored with the database that it will replace."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, Table, func, select

from gateway.common.clock import now
from gateway.common.keys import Keys
from gateway.domain.events import Events
from gateway.store.copying import copy_rows
from gateway.store.database import Transaction
from gateway.store.repository import ids_in
from gateway.store.schedules import Schedule
from gateway.store.schema.access import pairings, vault
from gateway.store.schema.console import actions
from gateway.store.schema.erasure import ErasureKind, erasures
from gateway.store.schema.feedback import thumbs_down
from gateway.store.schema.messages import conversations, cursors, inbox, seen, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.personal import accounts, preferences
from gateway.store.schema.rules import rule_versions
from gateway.store.schema.sessions import sessions
from gateway.store.schema.spending import spending
from gateway.store.schema.team import schedules
from gateway.store.schema.turns import calls, contexts, history, memories

_REPLY = outbox.c["state", "kind", "notice_key", "text", "ended_at"]
_SENDING = outbox.c["draft_id", "posted_id", "posted_ids", "parts_sent", "unsure", "repeats", "refusals", "unknowns"]


@dataclass(frozen=True)
class Rewinding:
    past: Connection
    """A SQLite copy of the backup, which is changed here."""
    present: Connection
    keys: Keys

    def transactions(self) -> tuple[Transaction, Transaction]:
        """On the past, and on the present."""
        return Transaction(self.past, self.keys, Events()), Transaction(self.present, self.keys, Events())

    def carry_over_progress(self) -> None:
        """So that nothing is fetched, sent or run on schedule a second time."""
        copy_rows(self.present, self.past, (seen, cursors), overwrite=True)
        for reply_id in self.past.scalars(
            select(outbox.c.id).where(outbox.c.state.in_(("draft", "held", "waiting")))
        ).all():
            written = select(*_REPLY, *_SENDING).where(outbox.c.id == reply_id, outbox.c.state != "draft")
            if since := self.present.execute(written).first():
                self.past.execute(outbox.update().where(outbox.c.id == reply_id), since._asdict())
        next_runs = {row.id: row.next_at for row in self.present.execute(select(schedules.c.id, schedules.c.next_at))}
        for schedule in self.past.execute(select(schedules).where(schedules.c.next_at <= now())).all():
            if schedule.id in next_runs:
                self.past.execute(
                    schedules.update().where(schedules.c.id == schedule.id).values(next_at=next_runs[schedule.id])
                )
            elif schedule.owner_id and not schedule.cron:  # it has run, or was cancelled
                self.past.execute(schedules.delete().where(schedules.c.id == schedule.id))

    def carry_over_records(self, last_erasure_id: int) -> None:
        """The rules, what admins did, and the erasures. Repeating those recorded them anew, after `last_erasure_id`."""
        self.past.execute(erasures.delete().where(erasures.c.id > last_erasure_id))
        self.past.execute(sessions.delete())  # or one that has been signed out of would live again
        copy_rows(self.present, self.past, (rule_versions, actions, erasures, sessions), overwrite=True)

    def last_erasure_id(self) -> int:
        return self.past.scalar(select(func.max(erasures.c.id))) or 0

    def erased_since(self, kind: ErasureKind) -> set[bytes]:
        """The keyed hashes of the erasures that were made after the backup."""
        query = select(erasures.c.id, erasures.c.digest).where(erasures.c.kind == kind)
        known = set(self.past.scalars(query))
        return {row.digest for row in self.present.execute(query) if row.id not in known}

    def chats_erased_since(self) -> list[tuple[str, str]]:
        """As channels and chat ids."""
        tables = (conversations, verdicts, vault, memories, spending)
        return self._matching("chat", self._pairs(*(select(each.c.channel, each.c.chat_id) for each in tables)))

    def users_erased_since(self, kind: ErasureKind) -> list[tuple[str, str]]:
        """As channels and user ids: those who were forgotten, or whose pairing was revoked."""
        return self._matching(kind, self._users())

    def remove_memories_and_schedules(self) -> None:
        """Those that were deleted or cancelled after the backup. Their ids are never given out again."""
        for table, digests in ((memories, self.erased_since("memory")), (schedules, self.erased_since("schedule"))):
            for row_id in self.past.scalars(select(table.c.id)).all() if digests else ():
                if self.keys.digest(str(row_id)) in digests:
                    self.past.execute(table.delete().where(table.c.id == row_id))

    def ended_since(self) -> list[int]:
        """The messages that were open at the backup and have had their outcome."""
        return [
            each
            for each in self.past.scalars(select(inbox.c.id)).all()
            if self.present.scalar(select(verdicts.c.outcome).where(verdicts.c.id == each))
        ]

    def conversations_losing_requests(self) -> set[int]:
        """Where a person waits for something that the backup does not have."""
        asked = select(*inbox.c["id", "conversation_id"]).where(inbox.c.brief.is_(None))
        unsent = select(*outbox.c["id", "conversation_id"]).where(
            outbox.c.state == "waiting", outbox.c.kind == "answer"
        )
        return {
            row.conversation_id
            for query, table in ((asked, verdicts), (unsent, outbox))
            for row in self.present.execute(query).all()
            if not self._past_has(table, row.id)
        }

    def lost_schedules(self) -> list[Schedule]:
        """Those that people have made since the backup, without their delegations."""
        owned = select(*(each for each in schedules.c if each is not schedules.c.brief)).where(
            schedules.c.owner_id != ""
        )
        rows = self.present.execute(owned.order_by(schedules.c.id)).all()
        return [Schedule(**row._asdict(), delegation=None) for row in rows if not self._past_has(schedules, row.id)]

    def owner_of(self, conversation_id: int) -> str:
        return self.present.scalar(select(conversations.c.owner_id).where(conversations.c.id == conversation_id)) or ""

    def _past_has(self, table: Table, row_id: int) -> bool:
        return self.past.scalar(select(table.c.id).where(table.c.id == row_id)) is not None

    def _matching(self, kind: ErasureKind, candidates: Iterator[tuple[str, str]]) -> list[tuple[str, str]]:
        """An erasure's record names nobody, so each id in the backup is hashed and looked for."""
        if not (digests := self.erased_since(kind)):
            return []
        return sorted(each for each in set(candidates) if self.keys.digest(*each) in digests)

    def _users(self) -> Iterator[tuple[str, str]]:
        in_channel = select(conversations.c.channel)
        yield from self._pairs(
            *(select(each.c.channel, each.c.user_id) for each in (verdicts, pairings, spending, thumbs_down)),
            *(select(each.c.channel, each.c.user_id) for each in (preferences, accounts)),
            in_channel.add_columns(conversations.c.owner_id),
            in_channel.add_columns(schedules.c.owner_id).join_from(conversations, schedules),
        )
        lists = self._pairs(
            *(select(each.c.channel, each.c.user_ids) for each in (verdicts, vault, memories)),
            *(in_channel.add_columns(each.c.user_ids).join_from(conversations, each) for each in (history, contexts)),
        )
        yield from ((channel, each) for channel, listed in lists for each in ids_in(listed))
        for column in (calls.c.decided_by, outbox.c.about_user):
            for named in self.past.scalars(select(column).distinct()):
                channel, _, user_id = named.partition(":")
                yield channel, user_id

    def _pairs(self, *queries: Select[*tuple[Any, ...]]) -> Iterator[tuple[str, str]]:
        for query in queries:
            yield from ((channel, other) for channel, other in self.past.execute(query.distinct()))
