"""Finds every stored text that holds a value which should have been hidden. It reads whole tables."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, select, union_all

from gateway.store.erasure import blank_contexts
from gateway.store.history import History
from gateway.store.repository import Repository
from gateway.store.schema.erasure import expired_messages
from gateway.store.schema.files import kept_files
from gateway.store.schema.messages import verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.team import schedules, tasks
from gateway.store.schema.turns import calls, contexts, history, memories, progress
from gateway.store.verdicts import ENVELOPE

_IDS_AT_A_TIME = 500


@dataclass
class Found:
    """The ids of the rows that hold the value."""

    digests: set[bytes] = field(default_factory=set)
    """Those of the messages that hold it, or from which something was made that does."""
    turns: list[int] = field(default_factory=list)
    replies: list[int] = field(default_factory=list)
    memories: list[int] = field(default_factory=list)
    schedules: list[int] = field(default_factory=list)
    summaries: list[int] = field(default_factory=list)
    """By conversation."""


class ValueSearch(Repository):
    def find(self, hint: str, holds: Callable[[str], bool]) -> Found:
        """`holds` is asked only about the texts that have the case-folded `hint`, since it is slow."""

        def ids(query: Select[*tuple[Any, ...]], read: Callable[[Any], str] = str) -> list[int]:
            with self.db.execute(query, execution_options={"yield_per": 200}) as rows:
                return [
                    row_id
                    for row_id, *values in rows
                    if any(each and hint in str(each).casefold() and holds(read(each)) for each in values)
                ]

        found = Found(
            turns=ids(select(history.c.id, history.c.messages), _words_of_turn),
            replies=ids(select(outbox.c.id, outbox.c.text)),
            memories=ids(select(memories.c.id, memories.c.text)),
            schedules=ids(select(schedules.c.id, schedules.c.prompt)),
            summaries=ids(select(*contexts.c["conversation_id", "summary", "plan"])),
        )
        message_ids = [
            *ids(select(verdicts.c.id, verdicts.c.envelope), lambda each: ENVELOPE.validate_json(each).render()),
            *ids(select(progress.c.id, progress.c.messages), _words_of_turn),
            *ids(select(*calls.c["message_id", "arguments", "result"]), lambda each: "\n".join(_strings(each))),
            *ids(select(*tasks.c["cause_id", "summary", "result"])),
            *ids(select(*kept_files.c["message_id", "text"])),
        ]
        for some in _in_batches(message_ids):
            found.digests.update(self.db.scalars(select(verdicts.c.digest).where(verdicts.c.id.in_(some))))
        for some in _in_batches(found.turns):
            owners = (select(each.c.digest).where(each.c.turn_id.in_(some)) for each in (verdicts, expired_messages))
            found.digests.update(self.db.scalars(union_all(*owners)))
        found.digests = set(filter(None, found.digests))
        return found

    def delete_leftovers(self, found: Found) -> None:
        """What is left after the messages have been erased: rows that no longer belong to any."""
        for some in _in_batches(found.turns):
            History(self.db, self.keys).drop_summaries_of(some)
        listed = {history: found.turns, outbox: found.replies, memories: found.memories, schedules: found.schedules}
        for table, row_ids in listed.items():
            for some in _in_batches(row_ids):
                self._delete(table, table.c.id.in_(some))
        for some in _in_batches(found.summaries):
            self.db.execute(blank_contexts(contexts.c.conversation_id.in_(some)))


def _in_batches(ids: list[int]) -> Iterator[list[int]]:
    return (ids[start : start + _IDS_AT_A_TIME] for start in range(0, len(ids), _IDS_AT_A_TIME))


def _words_of_turn(stored: str) -> str:
    """Without the JSON's own words, such as `request`."""
    parts = (part for message in json.loads(stored) for part in message.get("parts", ()))
    return "\n".join(each for part in parts for each in _strings([part.get("content"), part.get("args")]))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
    elif value is not None:
        yield str(value)
