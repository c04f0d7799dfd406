"""Writes and searches the index of the team's documents."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Row, and_, func, select, text, tuple_

from gateway.common.clock import now
from gateway.common.keys import Keys
from gateway.domain.documents import CollectionStatus, Document, Hit, Passage, PassageKey, PreparedDocument
from gateway.store.repository import Repository
from gateway.store.schema.documents import collections, documents, passages

_AT_ONCE = 500
_DOCUMENT = documents.c["id", "collection", "passages", "sealed"]
_IS_FINISHED = documents.c.version != ""
_MATCHING = {
    "sqlite": (" OR ", text("SELECT rowid FROM passage_words WHERE passage_words MATCH :terms LIMIT :most")),
    "postgresql": (
        " | ",
        text(
            "SELECT id FROM passages WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ CAST(:terms AS tsquery)"
            " LIMIT :most"
        ),
    ),
}


def term_of(keys: Keys, collection: str, word: str) -> str:
    """What the full-text index holds in place of a word."""
    return keys.digest("word", collection, word)[:6].hex()


def passage_rows(keys: Keys, collection: str, document: PreparedDocument, positions: range) -> list[dict[str, object]]:
    """For `add_passages`. Hashing takes a while, so it is done before the transaction."""
    return [
        {
            "position": position,
            "terms": " ".join(sorted(term_of(keys, collection, word) for word in document.words[position])),
            "sealed": keys.encrypt(_passage_type().dump_json(document.passages[position], exclude_defaults=True)),
        }
        for position in positions
        if position < len(document.passages)
    ]


class Documents(Repository):
    def collections(self) -> list[str]:
        return list(self.db.scalars(select(collections.c.name)))

    def drop_collection(self, name: str) -> None:
        self._delete(documents, documents.c.collection == name)
        self._delete(collections, collections.c.name == name)

    def note_scan(self, name: str, files: int | None, problem: str) -> None:
        values: dict[str, Any] = {"problem": problem, "changed_at": now()} | ({} if files is None else {"files": files})
        if not self.db.execute(collections.update().where(collections.c.name == name), values).rowcount:
            self.db.execute(collections.insert(), values | {"name": name})

    def versions(self, collection: str) -> dict[str, str]:
        """By path."""
        rows = self.db.execute(select(*_DOCUMENT, documents.c.version).where(documents.c.collection == collection))
        return {self._document(row).path: row.version for row in rows}

    def begin(self, collection: str, path: str, title: str, problem: str) -> int:
        encrypted = self.keys.encrypt(json.dumps({"path": path, "title": title, "problem": problem}).encode())
        return self._insert(
            documents, {"collection": collection, "digest": self._digest(collection, path), "sealed": encrypted}
        )

    def add_passages(self, document_id: int, rows: list[dict[str, object]]) -> None:
        self.db.execute(passages.insert(), [row | {"document_id": document_id} for row in rows])

    def finish(self, collection: str, document_id: int, version: str, document: PreparedDocument) -> None:
        values = {
            "version": version,
            "passages": len(document.passages),
            "vectors": self.keys.encrypt(document.vectors),
        }
        self.db.execute(documents.update().where(documents.c.id == document_id), values)
        self._note_change(collection)

    def remove(self, collection: str, path: str, most: int) -> bool:
        """Hides the document at once, and deletes up to `most` of its passages. True if there may be more."""
        here = documents.c.digest == self._digest(collection, path)
        if (document_id := self.db.scalar(select(documents.c.id).where(here))) is None:
            return False
        if self.db.execute(documents.update().where(here, _IS_FINISHED), {"version": "", "vectors": None}).rowcount:
            self._note_change(collection)
        some = select(passages.c.id).where(passages.c.document_id == document_id).limit(most).correlate(None)
        if self._delete(passages, passages.c.id.in_(some)) == most:
            return True
        self._delete(documents, here)
        return False

    def status(self, name: str, *, list_unreadable: bool = True) -> CollectionStatus:
        if (row := self.db.execute(select(collections).where(collections.c.name == name)).first()) is None:
            return CollectionStatus(name=name)
        done = (documents.c.collection == name, _IS_FINISHED)
        counts = select(func.count(), func.count().filter(documents.c.passages > 0), func.sum(documents.c.passages))
        finished, indexed, passage_count = self.db.execute(counts.where(*done)).one()
        failed = self.db.execute(select(*_DOCUMENT).where(*done, documents.c.passages == 0)) if list_unreadable else ()
        return CollectionStatus(
            name=name,
            indexed=indexed,
            waiting=max(row.files - finished, 0),
            passages=passage_count or 0,
            unreadable=sorted(map(self._document, failed), key=lambda each: each.path),
            problem=row.problem,
            changed_at=row.changed_at,
        )

    def revision(self, collection: str) -> int:
        return self.db.scalar(select(collections.c.revision).where(collections.c.name == collection)) or 0

    def finished_ids(self, collection: str) -> list[int]:
        return list(self.db.scalars(select(documents.c.id).where(documents.c.collection == collection, _IS_FINISHED)))

    def vectors(self, ids: Sequence[int]) -> Iterator[tuple[int, int, bytes]]:
        """Each document's id, its number of passages, and their vectors."""
        for first in range(0, len(ids), _AT_ONCE):
            wanted = documents.c.id.in_(ids[first : first + _AT_ONCE])
            for row in self.db.execute(select(*documents.c["id", "passages", "vectors"]).where(wanted)):
                yield row.id, row.passages, self.keys.decrypt(row.vectors)

    def matching(self, terms: Sequence[str], most: int) -> list[int]:
        """The ids of up to `most` passages that have any of the terms."""
        separator, query = _MATCHING[self.db.dialect.name]
        return list(self.db.scalars(query, {"terms": separator.join(terms), "most": most})) if terms else []

    def terms(self, ids: Sequence[int], keys: Sequence[PassageKey]) -> Iterator[tuple[str, PassageKey, set[str]]]:
        """The collection, key and terms of the passages with these ids or keys."""
        columns = select(documents.c.collection, *passages.c["document_id", "position", "terms"]).join_from(
            passages, documents
        )
        for wanted in (passages.c.id.in_(ids), _with_keys(keys)):
            for row in self.db.execute(columns.where(wanted)):
                yield row.collection, (row.document_id, row.position), set(row.terms.split())

    def hits(self, keys: Sequence[PassageKey]) -> list[Hit]:
        """In the order of the keys."""
        query = select(*_DOCUMENT, passages.c.position, passages.c.sealed.label("passage")).join_from(
            passages, documents
        )
        found = {}
        for row in self.db.execute(query.where(_with_keys(keys), _IS_FINISHED)):
            passage = _passage_type().validate_json(self.keys.decrypt(row.passage))
            found[row.id, row.position] = Hit(self._document(row), row.position, passage)
        return [found[key] for key in keys if key in found]

    def _note_change(self, collection: str) -> None:
        change = collections.update().where(collections.c.name == collection)
        self.db.execute(change.values(revision=collections.c.revision + 1, changed_at=now()))

    def _digest(self, collection: str, path: str) -> bytes:
        return self.keys.digest("document", collection, path)

    def _document(self, row: Row[*tuple[Any, ...]]) -> Document:
        details = json.loads(self.keys.decrypt(row.sealed))
        return Document(id=row.id, collection=row.collection, passages=row.passages, **details)


def _with_keys(keys: Sequence[PassageKey]) -> Any:
    """SQLite uses no index for a list of pairs, so each column is narrowed by itself too."""
    return and_(
        passages.c.document_id.in_({document_id for document_id, _ in keys}),
        passages.c.position.in_({position for _, position in keys}),
        tuple_(passages.c.document_id, passages.c.position).in_(keys),
    )


@cache
def _passage_type() -> TypeAdapter[Passage]:
    return TypeAdapter(Passage)
