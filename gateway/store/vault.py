"""The values behind placeholders. Within a chat one value has one number, and a number never has a second value."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Row, bindparam, func, select, tuple_

from adapters.message import Address
from gates.redaction.finding import Finding
from gates.redaction.placeholders import Numbering
from gates.verdict import Known
from gateway.common.clock import now
from gateway.store.repository import Repository, chat_of, given, id_list, in_chat
from gateway.store.schema.access import vault

MOST_RECENT = 1000
_AT_A_TIME = 2000  # SQLite limits a statement's parameters
Filled = TypeVar("Filled")
_Use = tuple[Finding, str, set[str]]
"""A value, its first spelling, and who wrote it."""
_USABLE = vault.c.sealed.is_not(None) | ((vault.c.type == "SECRET") & vault.c.digest.is_not(None))
_KNOWN = (
    select(vault.c.type, vault.c.sealed, vault.c.digest)
    .where(*given(vault.c.channel, vault.c.chat_id), _USABLE)
    .order_by(vault.c.used_at.desc())
    .limit(MOST_RECENT)
)


class Vault(Repository):
    def numbered(
        self, address: Address, fill: Callable[[Callable[[str], Numbering]], Filled], *, keep: bool = True
    ) -> Filled:
        """Runs `fill`, which asks for each author's numbering, twice: first to learn its values, to store them at once.

        A value that is hidden for good leaves only its keyed hash, and so does one that nobody needs to `keep`.
        """
        uses: dict[tuple[str, str], _Use] = {}

        def note(user_id: str, finding: Finding, spelling: str) -> int:
            uses.setdefault((finding.type, finding.value), (finding, spelling, set()))[2].add(user_id)
            return 0

        filled = fill(lambda user_id: partial(note, user_id))
        if not uses:
            return filled
        numbers = dict(zip(uses, self._store(address, list(uses.values()), keep), strict=True))
        return fill(lambda _: lambda finding, _: numbers[finding.type, finding.value])

    def values(self, address: Address, placeholders: Iterable[tuple[str, int]]) -> dict[tuple[str, int], str]:
        """The spelling of those that can be restored in this chat."""
        if not (wanted := list(set(placeholders))):
            return {}
        rows = self._where(tuple_(vault.c.type, vault.c.number), wanted, *in_chat(vault, address))
        return {(row.type, row.number): json.loads(self.keys.decrypt(row.sealed))[0] for row in rows if row.sealed}

    def known(self, address: Address) -> Known:
        rows = self._run(_KNOWN, chat_of(address)).rows
        opened = ((row.type, *json.loads(self.keys.decrypt(row.sealed))) for row in rows if row.sealed)
        secrets, digest = {row.digest for row in rows if not row.sealed}, partial(self._digest, address, "SECRET")
        values = {
            spelling: Finding(type=kind, start=0, end=len(spelling), value=value, treatment="placeholder")
            for kind, spelling, value in opened
        }
        return Known(values, (lambda word: digest(word) in secrets) if secrets else None)

    def _store(self, address: Address, uses: Sequence[_Use], keep: bool) -> list[int]:
        digests = [self._digest(address, finding.type, finding.value) for finding, _, _ in uses]
        stored = {row.digest: row for row in self._where(vault.c.digest, digests)}
        highest = select(vault.c.type, func.max(vault.c.number)).where(*in_chat(vault, address)).group_by(vault.c.type)
        last: dict[str, int] = dict(self.db.execute(highest).all()) if len(stored) < len(uses) else {}
        numbers, added, used = [], [], []
        for digest, (finding, spelling, authors) in zip(digests, uses, strict=True):
            restorable = finding.treatment == "placeholder"
            sealed = self.keys.encrypt(json.dumps([spelling, finding.value]).encode()) if restorable and keep else None
            if row := stored.get(digest):
                user_ids = row.user_ids + id_list(each for each in authors if id_list([each]) not in row.user_ids)
                sealed = (row.sealed or sealed) if restorable else None
                used.append({"which": digest, "used_at": now(), "user_ids": user_ids, "sealed": sealed})
                numbers.append(row.number)
            else:
                last[finding.type] = number = last.get(finding.type, 0) + 1
                place = {"channel": address.channel, "chat_id": address.chat_id, "type": finding.type, "number": number}
                added.append(place | {"digest": digest, "sealed": sealed, "user_ids": id_list(authors)})
                numbers.append(number)
        for statement, rows in (
            (vault.insert(), added),
            (vault.update().where(vault.c.digest == bindparam("which")), used),
        ):
            if rows:
                self.db.execute(statement, rows)
        return numbers

    def _where(self, column: Any, wanted: Sequence[Any], *conditions: Any) -> Iterator[Row[Any]]:
        for start in range(0, len(wanted), _AT_A_TIME):
            yield from self.db.execute(select(vault).where(column.in_(wanted[start : start + _AT_A_TIME]), *conditions))

    def _digest(self, address: Address, kind: str, value: str) -> bytes:
        return self.keys.digest(address.channel, address.chat_id, kind, value)
