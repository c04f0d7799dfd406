"""The index of the team's documents. Paths, text and vectors are encrypted, and each word is a keyed hash.

`passage_words` searches `passages.terms`: on SQLite an FTS5 table, on PostgreSQL a GIN index that a migration adds.
"""

from sqlalchemy import DDL, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text, event

from gateway.store.schema.columns import count, metadata, moment, text

FULL_TEXT = "passage_words"

collections = Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    count("files"),
    text("problem"),
    count("revision"),  # raised by each change, so that no daemon goes on with cached vectors
    moment("changed_at"),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    text("collection"),
    Column("digest", LargeBinary, nullable=False),
    text("version"),  # empty until all its passages are stored
    count("passages"),
    Column("sealed", LargeBinary, nullable=False),
    Column("vectors", LargeBinary),
    Index("documents_by_digest", "digest", unique=True),
    Index("documents_by_collection", "collection", "version", "passages"),
    sqlite_autoincrement=True,
)

passages = Table(
    "passages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("document_id", ForeignKey("documents.id", ondelete="CASCADE"), nullable=False),
    count("position"),
    text("terms"),
    Column("sealed", LargeBinary, nullable=False),
    Index("passages_by_document", "document_id", "position", unique=True),
    sqlite_autoincrement=True,
)

# The words are stored once, in `passages`. Triggers keep FTS5 in step, also when rows are copied or restored.
_FULL_TEXT_ON_SQLITE = (
    """CREATE VIRTUAL TABLE passage_words
        USING fts5(terms, content=passages, content_rowid=id, detail=none, columnsize=0)""",
    """CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_words (rowid, terms) VALUES (new.id, new.terms);
    END""",
    """CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
        INSERT INTO passage_words (passage_words, rowid, terms) VALUES ('delete', old.id, old.terms);
    END""",
)
for statement in _FULL_TEXT_ON_SQLITE:
    event.listen(passages, "after_create", DDL(statement).execute_if(dialect="sqlite"))  # type: ignore[no-untyped-call]
