"""The index of the team's documents, and which turns hold copies of other messages."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

# The words are stored once, in `passages`. Triggers keep FTS5 in step, also when rows are copied or restored.
_SQLITE = (
    """CREATE VIRTUAL TABLE passage_words
        USING fts5(terms, content=passages, content_rowid=id, detail=none, columnsize=0)""",
    """CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_words (rowid, terms) VALUES (new.id, new.terms);
    END""",
    """CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
        INSERT INTO passage_words (passage_words, rowid, terms) VALUES ('delete', old.id, old.terms);
    END""",
)
# Not by to_tsvector, whose parser would split a hash such as 12e45a into a number and a word.
_POSTGRESQL = ("CREATE INDEX passage_words ON passages USING gin (array_to_tsvector(string_to_array(terms, ' ')))",)


def upgrade() -> None:
    op.create_table(
        "collections",
        _required("name", sa.Text()),
        _required("files", sa.Integer()),
        _required("problem", sa.Text()),
        _required("revision", sa.Integer()),
        _required("changed_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("name", name=op.f("collections_pkey")),
    )
    op.create_table(
        "documents",
        _required("id", sa.Integer()),
        _required("collection", sa.Text()),
        _required("digest", sa.LargeBinary()),
        _required("version", sa.Text()),
        _required("passages", sa.Integer()),
        _required("sealed", sa.LargeBinary()),
        sa.Column("vectors", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name=op.f("documents_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("documents_by_digest", "documents", ["digest"], unique=True)
    op.create_index("documents_by_collection", "documents", ["collection", "version", "passages"])
    op.create_table(
        "passages",
        _required("id", sa.Integer()),
        _required("document_id", sa.Integer()),
        _required("position", sa.Integer()),
        _required("terms", sa.Text()),
        _required("sealed", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name=op.f("passages_pkey")),
        _deleted_with("documents", "passages", "document_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("passages_by_document", "passages", ["document_id", "position"], unique=True)
    for statement in _SQLITE if op.get_bind().dialect.name == "sqlite" else _POSTGRESQL:
        op.execute(statement)

    op.create_table(
        "copies",
        _required("id", sa.Integer()),
        _required("conversation_id", sa.Integer()),
        _required("message_id", sa.Integer()),
        _required("digest", sa.LargeBinary()),
        _required("is_quote", sa.Boolean()),
        sa.PrimaryKeyConstraint("id", name=op.f("copies_pkey")),
        _deleted_with("conversations", "copies", "conversation_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("copies_by_digest", "copies", ["digest"])
    op.create_index("copies_by_message", "copies", ["message_id"])
    op.create_index("copies_by_conversation", "copies", ["conversation_id"])
    op.create_table(
        "thread_gaps",
        sa.Column("conversation_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("conversation_id", name=op.f("thread_gaps_pkey")),
        _deleted_with("conversations", "thread_gaps", "conversation_id"),
    )


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _deleted_with(parent: str, table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=op.f(f"{table}_{column}_fkey"), ondelete="CASCADE")
