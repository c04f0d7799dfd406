"""The values behind placeholders. Within a chat one value has one number, and a number never has a second value.

A row's `digest` is the keyed hash of its value. Its `fingerprint` and `shape` let the gates find the value again in
other spellings (`gates/redaction/known.py`). No query here takes longer in a chat with more values.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Column, Row, Select, bindparam, func, select

from adapters.message import PRIVATE_THREAD, Address
from gates.redaction.entities import NAME_PARTS
from gates.redaction.finding import Finding
from gates.redaction.known import Key, Known, KnownValue, LookUpError, Shape, exact_shape, index_entry, parse_shape
from gates.redaction.marked import Numbering
from gates.redaction.name_parts import name_parts
from gateway.common.clock import now
from gateway.common.keys import Keys
from gateway.store.repository import Repository, among, chat_of, given, id_list, in_chat
from gateway.store.schema.access import vault

Filled = TypeVar("Filled")
FindRows = Callable[[list[bytes]], Sequence[Row[Any]]]
LastNumbers = dict[str, int]
"""By type. They change whenever a chat gains a value."""

RESERVED_AHEAD = 100
"""A number further past the last one is not reserved, or a model could use up a chat's numbers."""
_AT_A_TIME = 2000  # SQLite limits a statement's parameters
_UNINDEXED = "unindexed"
"""The shape of a row that was stored before rows had fingerprints."""
_IN_CHAT = given(vault.c.channel, vault.c.chat_id)
_BY_FINGERPRINT = select(*vault.c["fingerprint", "type", "shape", "digest"]).where(among(vault.c.fingerprint))
_BY_DIGEST = select(vault).where(among(vault.c.digest))
_BY_NUMBER = select(*vault.c["number", "sealed", "private_threads"]).where(
    *_IN_CHAT, *given(vault.c.type), among(vault.c.number)
)
_LAST_NUMBER = select(func.max(vault.c.number)).where(*_IN_CHAT, *given(vault.c.type))
_DELETE_BLANK = vault.delete().where(*_IN_CHAT, *given(vault.c.type, vault.c.number), vault.c.digest.is_(None))
_UPDATE = vault.update().where(vault.c.digest == bindparam("_digest"))


def _distinct(column: Column[str]) -> Select[Any]:
    """Steps along an index from one value to the next. DISTINCT would read every row of the chat."""
    lowest = select(func.min(column)).where(*_IN_CHAT)
    steps = select(lowest.scalar_subquery().label("value")).cte("steps", recursive=True)
    following = lowest.where(column > steps.c.value).scalar_subquery()
    steps = steps.union_all(select(following).select_from(steps).where(steps.c.value.is_not(None)))
    return select(steps.c.value).where(steps.c.value.is_not(None))


def _last_numbers() -> Select[Any, Any]:
    types = _distinct(vault.c.type)
    last = select(func.max(vault.c.number)).where(*_IN_CHAT, vault.c.type == types.selected_columns.value)
    return types.add_columns(last.scalar_subquery().label("last"))


_SHAPES = _distinct(vault.c.shape)
_LAST_NUMBERS = _last_numbers()


@dataclass
class _Use:
    """A value in a text that is being stored."""

    finding: Finding
    spelling: str = field(repr=False)
    authors: set[str] = field(default_factory=set)
    person: bytes = b""
    """For a first or last name, the digest of the full name, whose number it shares."""


class Vault(Repository):
    def numbered(
        self,
        address: Address,
        fill: Callable[[Callable[[str], Numbering]], Filled],
        *,
        keep: bool = True,
        by_model: bool = False,
    ) -> Filled:
        """Runs `fill`, which asks for each author's numbering, twice: first to learn its values, to store them at once.

        A value that is hidden for good leaves only keyed hashes, and so does one that nobody needs to `keep`.
        What is written `by_model` never changes whether a value that the chat has can be restored.
        """
        noted: list[tuple[str, Finding, str]] = []

        def note(user_id: str, finding: Finding, spelling: str) -> int:
            noted.append((user_id, finding, spelling))
            return 0

        filled = fill(lambda user_id: partial(note, user_id))
        if not noted:
            return filled
        uses: dict[bytes, _Use] = {}
        # Full names come first, so that each is kept as it was written.
        for user_id, finding, spelling in sorted(noted, key=lambda each: bool(each[1].part)):
            for digest, use in self._uses(address, finding, spelling):
                uses.setdefault(digest, use).authors.add(user_id)
        numbers = self._save(address, uses, keep=keep, by_model=by_model)
        return fill(lambda _: lambda finding, _: numbers[self._digest(address, finding)])

    def values(self, address: Address, placeholders: Iterable[tuple[str, int]]) -> dict[tuple[str, int], str]:
        """The spelling of those that can be restored at this address."""
        numbers: defaultdict[str, set[int]] = defaultdict(set)
        for kind, number in placeholders:
            numbers[kind].add(number)
        return {
            (kind, row.number): json.loads(self.keys.decrypt(row.sealed))[0]
            for kind, wanted in numbers.items()
            for row in self._in_batches(_BY_NUMBER, "_number", wanted, **chat_of(address), _type=kind)
            if row.sealed and (row.private_threads is None or id_list([address.thread_id]) in row.private_threads)
        }

    def last_numbers(self, address: Address) -> LastNumbers:
        return {row.value: row.last for row in self._run(_LAST_NUMBERS, chat_of(address)).rows}

    def reserve(self, address: Address, placeholders: Collection[tuple[str, int]]) -> None:
        """Keeps the numbers of those that stand for nothing from being given to a value, which they would then show."""
        if not placeholders:
            return
        last_numbers = self.last_numbers(address)
        highest: dict[str, int] = {}
        for kind, number in sorted(placeholders):
            last = max(last_numbers.get(each, 0) for each in _numbered_together(kind))
            if last < number <= last + RESERVED_AHEAD:
                highest[kind] = number
        chat = {"channel": address.channel, "chat_id": address.chat_id}
        for kind, number in highest.items():
            self.db.execute(vault.insert(), chat | {"type": kind, "number": number, "shape": None})

    def known(self, address: Address) -> Known:
        """For gates that run within this transaction."""
        return known_values(self.keys, address, self.shapes(address), self.with_fingerprints)

    def shapes(self, address: Address) -> frozenset[Shape]:
        stored = [row.value for row in self._run(_SHAPES, chat_of(address)).rows]
        if _UNINDEXED in stored:
            self._index_old_rows(address)
            return self.shapes(address)
        return frozenset(map(parse_shape, stored))

    def with_fingerprints(self, fingerprints: list[bytes]) -> Sequence[Row[Any]]:
        return list(self._in_batches(_BY_FINGERPRINT, "_fingerprint", fingerprints))

    def _uses(self, address: Address, finding: Finding, spelling: str) -> Iterator[tuple[bytes, _Use]]:
        """The rows that a finding needs, by digest. A full name has a row for its first and its last name too."""
        digest = self._digest(address, finding)
        if finding.digest or finding.type != "PERSON":
            yield digest, _Use(replace(finding, type=finding.placeholder_type) if finding.part else finding, spelling)
            return
        full_name = finding.value if finding.part else spelling
        yield digest, _Use(finding, full_name)
        spellings = name_parts(full_name)
        for part, name in name_parts(finding.value).items():
            use = _Use(replace(finding, type=part, value=name), spellings.get(part, name), person=digest)
            yield _hashed(self.keys, address, Key(part, finding.value)), use

    def _save(self, address: Address, uses: dict[bytes, _Use], *, keep: bool, by_model: bool) -> dict[bytes, int]:
        """Returns the number of each value."""
        stored = {row.digest: row for row in self._in_batches(_BY_DIGEST, "_digest", uses)}
        numbers = {digest: row.number for digest, row in stored.items()}
        last_numbers: dict[str, int] = {}
        added = []
        updated = []
        for digest, use in uses.items():
            kind = use.finding.type
            if row := stored.get(digest):
                updated.append(self._used_again(address, row, use, keep=keep, by_model=by_model))
                continue
            numbers[digest] = numbers[use.person] if use.person else self._next_number(address, kind, last_numbers)
            if use.person in stored:
                # Retention may have erased this name while the full name was still in use.
                self.db.execute(_DELETE_BLANK, chat_of(address) | {"_type": kind, "_number": numbers[digest]})
            added.append(
                {
                    "channel": address.channel,
                    "chat_id": address.chat_id,
                    "type": kind,
                    "number": numbers[digest],
                    "digest": digest,
                    "sealed": self._encrypted(use) if keep else None,
                    "user_ids": id_list(use.authors),
                    "private_threads": _private_threads("", address),
                    **self._index_columns(address, kind, use.finding.value),
                }
            )
        if added:
            self.db.execute(vault.insert(), added)
        if updated:
            self.db.execute(_UPDATE, updated)
        return numbers

    def _next_number(self, address: Address, kind: str, last_numbers: dict[str, int]) -> int:
        kinds = _numbered_together(kind)
        if kinds[0] not in last_numbers:
            highest = (self.db.scalar(_LAST_NUMBER, chat_of(address) | {"_type": each}) or 0 for each in kinds)
            last_numbers[kinds[0]] = max(highest)
        last_numbers[kinds[0]] += 1
        return last_numbers[kinds[0]]

    def _used_again(self, address: Address, row: Row[Any], use: _Use, *, keep: bool, by_model: bool) -> dict[str, Any]:
        sealed = row.sealed
        if not by_model:
            if use.finding.treatment != "placeholder":
                sealed = None
            elif keep and not sealed:
                sealed = self._encrypted(use)
        index = {"fingerprint": row.fingerprint, "shape": row.shape}
        if row.shape == _UNINDEXED or parse_shape(row.shape).kind == "exact":
            index = self._index_columns(address, row.type, use.finding.value)
        new_authors = id_list(each for each in use.authors if id_list([each]) not in row.user_ids)
        changes = {"used_at": now(), "user_ids": row.user_ids + new_authors, "sealed": sealed}
        changes["private_threads"] = _private_threads(row.private_threads, address)
        return {"_digest": row.digest, **changes, **index}

    def _encrypted(self, use: _Use) -> bytes | None:
        if use.finding.treatment != "placeholder":
            return None
        return self.keys.encrypt(json.dumps([use.spelling, use.finding.value]).encode())

    def _index_old_rows(self, address: Address) -> None:
        """A value of which only the hash was kept cannot be folded, so its fingerprint is that of its exact text."""
        unindexed = (*in_chat(vault, address), vault.c.shape == _UNINDEXED)
        self.db.execute(vault.update().where(*unindexed, vault.c.digest.is_(None)).values(shape=None))
        changes = []
        for row in self.db.execute(select(vault).where(*unindexed)).all():
            if row.sealed:
                index = self._index_columns(address, row.type, json.loads(self.keys.decrypt(row.sealed))[1])
            else:
                index = {"fingerprint": row.digest, "shape": str(exact_shape(row.type))}
            changes.append({"_digest": row.digest, **index})
        if changes:
            self.db.execute(_UPDATE, changes)

    def _index_columns(self, address: Address, kind: str, value: str) -> dict[str, Any]:
        key, shape = index_entry(kind, value)
        return {"fingerprint": _hashed(self.keys, address, key), "shape": str(shape)}

    def _in_batches(
        self, query: Select[*tuple[Any, ...]], name: str, wanted: Collection[Any], **others: str
    ) -> Iterator[Row[Any]]:
        items = list(wanted)
        for start in range(0, len(items), _AT_A_TIME):
            yield from self.db.execute(query, {name: items[start : start + _AT_A_TIME], **others})

    def _digest(self, address: Address, finding: Finding) -> bytes:
        return finding.digest or _hashed(self.keys, address, Key(finding.type, finding.value))


def _private_threads(so_far: str | None, written_at: Address) -> str | None:
    """None once the value has been written where the whole chat can read it."""
    if so_far is None or PRIVATE_THREAD not in written_at.route:
        return None
    thread = id_list([written_at.thread_id])
    return so_far if thread in so_far else so_far + thread


def known_values(keys: Keys, address: Address, shapes: frozenset[Shape], find_rows: FindRows) -> Known:
    """Hashing happens in the caller's thread, so that `find_rows` alone needs a transaction."""

    def look_up(wanted: Collection[Key]) -> dict[Key, list[KnownValue]]:
        by_fingerprint = {_hashed(keys, address, key): key for key in wanted}
        found: defaultdict[Key, list[KnownValue]] = defaultdict(list)
        try:
            rows = find_rows(list(by_fingerprint))
        except Exception as error:
            raise LookUpError(error) from None
        for row in rows:
            if row.digest:
                key = by_fingerprint[row.fingerprint]
                found[key].append(KnownValue(row.type, parse_shape(row.shape), key.text, row.digest))
        return found

    return Known(shapes, look_up)


def _numbered_together(kind: str) -> list[str]:
    """People and their first and last names share their numbers."""
    return sorted({"PERSON", *NAME_PARTS}) if kind == "PERSON" or kind in NAME_PARTS else [kind]


def _hashed(keys: Keys, address: Address, key: Key) -> bytes:
    return keys.digest(address.channel, address.chat_id, *key)
