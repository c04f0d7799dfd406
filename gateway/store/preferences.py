"""What people have asked to have follow them into every chat of a platform."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Row, select

from gateway.store.repository import Repository, given
from gateway.store.schema.personal import preferences

Kind = Literal["language", "timezone", "note", "echo", "speak"]
_OF_USER = select(preferences).where(*given(preferences.c.channel, preferences.c.user_id)).order_by(preferences.c.id)


@dataclass(frozen=True)
class Preference:
    id: int
    kind: Kind
    value: str
    """It holds no private value, and no placeholder either, since those belong to one chat."""


@dataclass(frozen=True)
class Profile:
    """All of one person's preferences."""

    preferences: tuple[Preference, ...] = ()

    @property
    def language(self) -> str:
        return "".join(self._values("language"))

    @property
    def timezone(self) -> str:
        return "".join(self._values("timezone"))

    @property
    def notes(self) -> list[str]:
        return self._values("note")

    def choice(self, kind: Literal["echo", "speak"]) -> bool | None:
        """What they chose with `/voice`, if they have."""
        return next((each == "on" for each in self._values(kind)), None)

    def _values(self, kind: Kind) -> list[str]:
        return [each.value for each in self.preferences if each.kind == kind]


class Preferences(Repository):
    def of(self, channel: str, user_id: str) -> Profile:
        rows = self._run(_OF_USER, {"_channel": channel, "_user_id": user_id}).rows
        return Profile(tuple(Preference(row.id, row.kind, row.value) for row in rows))

    def keep(self, channel: str, user_id: str, kind: Kind, value: str, message_id: int) -> None:
        """A person has one language and one time zone. It is erased with `message_id`, which asked for it."""
        same = [preferences.c.channel == channel, preferences.c.user_id == user_id, preferences.c.kind == kind]
        if kind == "note":
            same.append(preferences.c.value == value)
        self._delete(preferences, *same)
        row = {"channel": channel, "user_id": user_id, "kind": kind, "value": value, "message_id": message_id}
        self._insert(preferences, row)

    def remove(self, channel: str, user_id: str, preference_id: int) -> bool:
        theirs = (preferences.c.channel == channel, preferences.c.user_id == user_id)
        removal = preferences.delete().where(*theirs, preferences.c.id == preference_id).returning(preferences)
        if row := self.db.execute(removal).first():
            self._record_erasure("preference", self._digest(row))
        return row is not None

    def remove_recorded(self, digests: Collection[bytes]) -> None:
        """Repeats, in a backup, the removals with these records."""
        for row in self.db.execute(select(preferences)).all():
            if self._digest(row) in digests:
                self._delete(preferences, preferences.c.id == row.id)

    def _digest(self, row: Row[Any]) -> bytes:
        """Not by its id: a backup may hold the language that the removed one had replaced."""
        return self.keys.digest(row.channel, row.user_id, row.kind, row.value if row.kind == "note" else "")
