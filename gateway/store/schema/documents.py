"""The index of the team's documents. Paths, text and vectors are encrypted, and each word is a keyed hash.

A migration adds what searches `passages.terms`: on SQLite the FTS5 table `passage_words`, on PostgreSQL a GIN index.
"""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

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
