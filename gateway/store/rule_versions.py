"""The history of the rules, or of another section. It is encrypted, since a rule may name what it keeps out."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from sqlalchemy import ColumnElement, Row, func, select

from gateway.common.clock import now
from gateway.store.repository import Repository
from gateway.store.schema.rules import rule_versions as versions

KEPT = 100
RECOGNISED = 10_000
"""Past `KEPT` only a digest stays, by which a file with old rules is known to be stale."""

_NEWEST_FIRST = select(versions).where(versions.c.sealed.is_not(None)).order_by(versions.c.number.desc())
_CURRENT = select(versions.c.number).where(~versions.c.aside).order_by(versions.c.number.desc()).limit(1)


@dataclass(frozen=True)
class Version:
    number: int
    made_at: datetime
    author: str
    aside: bool
    """It was never in force, and is kept so that it is not lost."""
    undo_to: int | None
    text: str
    change: str


@dataclass(frozen=True)
class RuleVersions(Repository):
    section: str = "rules"

    def of(self, section: str) -> Self:
        return replace(self, section=section)

    def add(self, text: str, author: str, change: str, *, undo_to: int | None, aside: bool = False) -> Version:
        number = (self.db.scalar(select(func.max(versions.c.number)).where(self._here)) or 0) + 1
        row: dict[str, Any] = {"number": number, "made_at": now(), "author": author, "aside": aside, "undo_to": undo_to}
        encrypted = self.keys.encrypt(json.dumps([text, change]).encode())
        self.db.execute(
            versions.insert(), {**row, "section": self.section, "digest": self._digest(text), "sealed": encrypted}
        )
        replaced = self._here & (versions.c.number != self.current_number())
        old = (versions.c.number <= number - KEPT, versions.c.sealed.is_not(None), replaced)
        self.db.execute(versions.update().where(*old).values(sealed=None, author=""))
        self.db.execute(versions.delete().where(versions.c.number <= number - RECOGNISED, replaced))
        return Version(**row, text=text, change=change)

    def current_number(self) -> int | None:
        number: int | None = self.db.scalar(_CURRENT.where(self._here))
        return number

    def current(self) -> Version | None:
        return self.get(self.current_number())

    def get(self, number: int | None) -> Version | None:
        row = self.db.execute(_NEWEST_FIRST.where(self._here, versions.c.number == number)).first()
        return self._version(row) if row else None

    def newest_first(self) -> list[Version]:
        return [self._version(row) for row in self.db.execute(_NEWEST_FIRST.where(self._here))]

    def number_of(self, text: str) -> int | None:
        """Of the latest version that had this text."""
        latest = select(func.max(versions.c.number)).where(self._here, versions.c.digest == self._digest(text))
        number: int | None = self.db.scalar(latest)
        return number

    @property
    def _here(self) -> ColumnElement[bool]:
        return versions.c.section == self.section

    def _digest(self, text: str) -> bytes:
        return self.keys.digest("rules", text)

    def _version(self, row: Row[Any]) -> Version:
        text, change = json.loads(self.keys.decrypt(row.sealed))
        return Version(row.number, row.made_at, row.author, row.aside, row.undo_to, text, change)
