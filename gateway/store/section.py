"""What the groups of queries share."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection

from gateway.keys import Keys


@dataclass(frozen=True)
class Section:
    """The queries on one group of tables, within one transaction."""

    db: Connection
    keys: Keys

    def _seal_route(self, route: Mapping[str, str]) -> bytes | None:
        return self.keys.seal(json.dumps(dict(route)).encode()) if route else None

    def _unseal_route(self, sealed: bytes | None) -> dict[str, str]:
        return dict(json.loads(self.keys.unseal(sealed))) if sealed else {}


def id_list(user_ids: Iterable[str]) -> str:
    """The value of a `user_ids` column, which names whose words a row holds so that they can be erased."""
    return "".join(f"<{each}>" for each in sorted(set(user_ids)))


def names(column: ColumnElement[Any], user_id: str) -> ColumnElement[bool]:
    return column.contains(id_list([user_id]), autoescape=True)
