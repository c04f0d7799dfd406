"""The tables, long documents and pictures of a conversation."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from sqlalchemy import Select, select

from adapters.files.tables.columns import Column
from gateway.domain.kept_file import FileEntry, KeptFile
from gateway.store.repository import Repository
from gateway.store.schema.files import kept_files
from gateway.store.schema.messages import conversations, inbox


class Files(Repository):
    def add(self, conversation_id: int, message_id: int, files: Iterable[KeptFile], call_id: int | None = None) -> None:
        for file in files:
            row = {
                "conversation_id": conversation_id,
                "message_id": message_id,
                "call_id": call_id,
                "kind": file.kind,
                "name": file.name,
                "columns": [asdict(each) for each in file.columns],
                "text": file.text,
                "encrypted_content": None if file.content is None else self.keys.encrypt(file.content),
            }
            self.db.execute(kept_files.insert(), row)

    def remove_attached(self, message_id: int) -> None:
        """For a message that was edited. What its turn's tools brought stays."""
        self._delete(kept_files, kept_files.c.message_id == message_id, kept_files.c.call_id.is_(None))

    def remove_answered(self, conversation_id: int) -> None:
        """For a conversation that starts afresh. Messages that still wait keep theirs."""
        here = kept_files.c.conversation_id.in_(_with_its_asides(conversation_id))
        self._delete(kept_files, here, kept_files.c.message_id.not_in(select(inbox.c.id)))

    def entries(self, conversation_id: int) -> list[FileEntry]:
        """The oldest first."""
        query = select(*kept_files.c["id", "kind", "name", "message_id", "call_id"]).order_by(kept_files.c.id)
        rows = self.db.execute(query.where(kept_files.c.conversation_id.in_(_with_its_asides(conversation_id))))
        return [FileEntry(*row) for row in rows]

    def get(self, file_id: int) -> KeptFile | None:
        if (row := self.db.execute(select(kept_files).where(kept_files.c.id == file_id)).first()) is None:
            return None
        return KeptFile(
            kind=row.kind,
            name=row.name,
            text=row.text,
            columns=tuple(Column(**each) for each in row.columns),
            content=row.encrypted_content and self.keys.decrypt(row.encrypted_content),
        )


def _with_its_asides(conversation_id: int) -> Select[Any]:
    """A subtask works in a conversation of its own at the same address, and shares its caller's files."""
    own = conversations.alias()
    same_address = (conversations.c[name] == own.c[name] for name in ("channel", "chat_id", "thread_id"))
    return select(conversations.c.id).where(own.c.id == conversation_id, *same_address)
