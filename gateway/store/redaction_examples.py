"""Cases that an admin has marked as missed or as wrongly hidden. They are encrypted, and test each later change."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from sqlalchemy import select

from gateway.store.repository import Repository, id_list, names
from gateway.store.schema.evidence import redaction_examples as examples

KEPT = 200


@dataclass(frozen=True, kw_only=True, repr=False)
class RedactionExample:
    before: str = ""
    value: str
    after: str = ""
    """With `before`, the words around the value."""
    is_private: bool
    channel: str = ""

    @property
    def text(self) -> str:
        return self.before + self.value + self.after


class RedactionExamples(Repository):
    def add(self, example: RedactionExample, chat_id: str = "", authors: Iterable[str] = ()) -> None:
        """It takes the place of an earlier example of the same value, which may have said the opposite."""
        for example_id, earlier in self.all().items():
            if earlier.value.casefold() == example.value.casefold():
                self.remove(example_id)
        encrypted = self.keys.encrypt(json.dumps(asdict(example)).encode())
        row = {"channel": example.channel, "chat_id": chat_id, "user_ids": id_list(authors), "sealed": encrypted}
        self._insert(examples, row)
        newest = select(examples.c.id).order_by(examples.c.id.desc()).limit(KEPT).correlate(None)
        self._delete(examples, examples.c.id.not_in(newest))

    def all(self) -> dict[int, RedactionExample]:
        """By id, the newest first."""
        rows = self.db.execute(select(examples).order_by(examples.c.id.desc()))
        return {row.id: RedactionExample(**json.loads(self.keys.decrypt(row.sealed))) for row in rows}

    def remove(self, example_id: int) -> bool:
        return bool(self._delete(examples, examples.c.id == example_id))

    def forget_chat(self, channel: str, chat_id: str) -> None:
        self._delete(examples, examples.c.channel == channel, examples.c.chat_id == chat_id)

    def forget_user(self, channel: str, user_id: str) -> None:
        self._delete(examples, examples.c.channel == channel, names(examples.c.user_ids, user_id))
