"""The base class of the repositories, and helpers for building their queries."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Insert, Table, bindparam, func

from adapters.message import Address
from gateway.common.clock import TOLERANCE, now
from gateway.common.keys import Keys
from gateway.domain.delegation import Delegation
from gateway.store import prepared
from gateway.store.schema.erasure import ErasureKind, erasures

_DELEGATION = TypeAdapter(Delegation)


@dataclass(frozen=True)
class Repository:
    """The queries on one group of tables, within one transaction."""

    db: Connection
    keys: Keys

    def _run(self, statement: prepared.Statement, values: prepared.Values) -> prepared.Ran:
        return prepared.run(self.db, statement, values)

    def _insert(self, table: Table, row: Mapping[str, Any]) -> int:
        return int(self._run(_insert_returning_id(table), row).rows[0].id)

    def _delete(self, table: Table, *conditions: Any) -> int:
        return self.db.execute(table.delete().where(*conditions)).rowcount

    def _record_erasure(self, kind: ErasureKind, digest: bytes) -> None:
        """So that the restore of an older backup can repeat it."""
        self.db.execute(erasures.insert(), {"kind": kind, "digest": digest})

    def _encrypt_delegation(self, delegation: Delegation | None) -> bytes | None:
        return self.keys.encrypt(_DELEGATION.dump_json(delegation)) if delegation else None

    def _decrypt_delegation(self, encrypted: bytes | None) -> Delegation | None:
        return _DELEGATION.validate_json(self.keys.decrypt(encrypted)) if encrypted else None

    def _encrypt_route(self, route: Mapping[str, str]) -> bytes | None:
        return self.keys.encrypt(json.dumps(dict(route)).encode()) if route else None

    def _decrypt_route(self, encrypted: bytes | None) -> dict[str, str]:
        return dict(json.loads(self.keys.decrypt(encrypted))) if encrypted else {}


@cache
def _insert_returning_id(table: Table) -> Insert:
    return table.insert().returning(table.c.id)


def given(*columns: ColumnElement[Any]) -> list[ColumnElement[bool]]:
    """Each column equals the parameter named `_column`.

    It is for statements on every message's way, which are built once: building one costs more than running it.
    """
    return [each == bindparam(f"_{each.key}") for each in columns]


def among(column: ColumnElement[Any]) -> ColumnElement[bool]:
    """Like `given`, for a list."""
    return column.in_(bindparam(f"_{column.key}", expanding=True))


def is_due(column: ColumnElement[Any], *, longest: float) -> ColumnElement[bool]:
    """In SQL, whether `clock.seconds_until` would say that the wait stored in this column is over."""
    moment = now()
    return (column <= moment) | (column > moment + timedelta(seconds=longest) + TOLERANCE)


def chat_of(address: Address) -> dict[str, str]:
    return {"_channel": address.channel, "_chat_id": address.chat_id}


def in_chat(table: Table, address: Address) -> tuple[ColumnElement[bool], ...]:
    return table.c.channel == address.channel, table.c.chat_id == address.chat_id


def id_list(user_ids: Iterable[str]) -> str:
    """The value of a `user_ids` column, which names whose words a row holds so that they can be erased."""
    return "".join(f"<{each}>" for each in sorted(set(user_ids)))


def ids_in(stored: str) -> frozenset[str]:
    """The inverse of `id_list`."""
    return frozenset(re.findall(r"<(.*?)>", stored))


def names(column: ColumnElement[Any], user_id: str) -> ColumnElement[bool]:
    """Not by LIKE, which on SQLite ignores case: an id in the wrong case would then be erased only in part."""
    return func.replace(column, id_list([user_id]), "") != column
