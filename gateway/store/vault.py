"""The values behind placeholders. Within a chat one value has one number, and a number never has a second value."""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import func, select

from adapters.message import Address
from gates.redaction.finding import Finding
from gateway.store.section import Section, id_list
from gateway.store.tables import now, vault

MOST_RECENT = 1000


class Vault(Section):
    def number(self, address: Address, user_id: str, finding: Finding, spelling: str, *, keep: bool = True) -> int:
        """A value that is hidden for good leaves only its keyed hash, and so does one that nobody needs to `keep`."""
        digest = self.keys.digest(address.channel, address.chat_id, finding.type, finding.value)
        restorable = finding.treatment == "placeholder"
        sealed = self.keys.seal(json.dumps([spelling, finding.value]).encode()) if restorable and keep else None
        sender = id_list([user_id])
        if row := self.db.execute(select(vault).where(vault.c.digest == digest)).first():
            user_ids = row.user_ids if sender in row.user_ids else row.user_ids + sender
            values = {"used_at": now(), "user_ids": user_ids, "sealed": (row.sealed or sealed) if restorable else None}
            self.db.execute(vault.update().where(vault.c.digest == digest), values)
            return int(row.number)
        last = self.db.scalar(select(func.max(vault.c.number)).where(*_in(address), vault.c.type == finding.type))
        place = {"channel": address.channel, "chat_id": address.chat_id, "type": finding.type}
        number = int(last or 0) + 1
        self.db.execute(
            vault.insert(), place | {"number": number, "digest": digest, "sealed": sealed, "user_ids": sender}
        )
        return number

    def values(self, address: Address, placeholders: Iterable[tuple[str, int]]) -> dict[tuple[str, int], str]:
        """The spelling of those that can be restored in this chat."""
        query = select(vault.c.sealed).where(*_in(address))
        rows = {
            (kind, number): self.db.scalar(query.where(vault.c.type == kind, vault.c.number == number))
            for kind, number in set(placeholders)
        }
        return {name: json.loads(self.keys.unseal(sealed))[0] for name, sealed in rows.items() if sealed}

    def known(self, address: Address) -> dict[str, Finding]:
        """The values that replies in this chat may have shown, by their spelling."""
        query = select(vault.c.type, vault.c.sealed).where(*_in(address), vault.c.sealed.is_not(None))
        rows = self.db.execute(query.order_by(vault.c.used_at.desc()).limit(MOST_RECENT))
        opened = ((row.type, *json.loads(self.keys.unseal(row.sealed))) for row in rows)
        return {
            spelling: Finding(type=kind, start=0, end=len(spelling), value=value, treatment="placeholder")
            for kind, spelling, value in opened
        }


def _in(address: Address) -> tuple[Any, ...]:
    return vault.c.channel == address.channel, vault.c.chat_id == address.chat_id
