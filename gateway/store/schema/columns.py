"""The column types and shorthands that the tables share."""

from datetime import UTC, datetime

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
)

from gateway.common.clock import now


class Moment(TypeDecorator[datetime]):
    """Stored in UTC, since SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def text(name: str) -> Column[str]:
    return Column(name, Text, nullable=False, default="")


def count(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, default=0)


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, default=False)


def moment(name: str) -> Column[datetime]:
    return Column(name, Moment, nullable=False, default=now)


def conversation() -> Column[int]:
    return Column("conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False)


metadata = MetaData(naming_convention={"fk": "%(table_name)s_%(column_0_name)s_fkey", "pk": "%(table_name)s_pkey"})
