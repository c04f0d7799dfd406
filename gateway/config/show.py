"""Lists each value in force and where it came from, with secrets masked."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import AnyUrl, BaseModel, SecretStr
from pydantic_core import to_jsonable_python

from gateway.agent.settings import USUAL_KEYS
from gateway.config.environment import where_set
from gateway.config.lines import line_of
from gateway.config.load import Traced
from gateway.config.origin import Key, dotted

MASK = "********"
_NAMES_A_SECRET = re.compile("key|token|secret|password|authorization", re.IGNORECASE)


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    layer: str
    file: str | None
    line: int | None
    variables: dict[str, str]
    """Where each variable that it read was set."""


def settings_in_force(traced: Traced) -> Iterator[Setting]:
    # Some settings take a key in other spellings than their own: `clientId`, `email address`.
    as_written = {_folded(key): key for key in (*traced.origins, *traced.variables)}
    for key, value, private in _leaves(traced.config, (), private=False):
        known = key if key in traced.origins else as_written.get(_folded(key), key)
        names = [name for at, read in traced.variables.items() if at[: len(known)] == known for name in read]
        origin = traced.origins.get(known)
        shown = MASK if value not in (None, (), "", {}) and (private or names or _is_secret(value)) else _plain(value)
        if key == ("model", "name") and not origin:
            names = [name for name in USUAL_KEYS if os.environ.get(name, "").strip()][:1]
        yield Setting(
            key=dotted(key),
            value=shown,
            layer=origin.layer if origin else "environment" if names else "default",
            file=str(origin.file) if origin else None,
            line=line_of(origin) if origin else None,
            variables={name: where_set(name) for name in names},
        )


def files_with_secrets(traced: Traced) -> list[Path]:
    """The files in which a token is written out. In a server's `env` and `headers`, the key's name decides."""
    return list(
        dict.fromkeys(
            origin.file
            for key, value, _ in _leaves(traced.config, (), private=False)
            if _is_secret(value) and key not in traced.variables and (origin := traced.origins.get(key))
            if key[-2:-1] not in (("env",), ("headers",)) or _NAMES_A_SECRET.search(str(key[-1]))
        )
    )


def _leaves(value: Any, key: Key, *, private: bool) -> Iterator[tuple[Key, Any, bool]]:
    """A field that is kept out of its model's repr is private."""
    if isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():  # iterating the model would yield cached properties too
            yield from _leaves(getattr(value, name), (*key, name), private=private or not field.repr)
    elif isinstance(value, Mapping) and value:
        for name, each in value.items():
            yield from _leaves(each, (*key, name), private=private)
    elif isinstance(value, tuple | list) and any(isinstance(each, BaseModel) for each in value):
        for index, each in enumerate(value):
            yield from _leaves(each, (*key, index), private=private)
    else:
        yield key, value, private


def _folded(key: Key) -> tuple[str, ...]:
    return tuple("".join(filter(str.isalnum, str(part))).lower() for part in key)


def _is_secret(value: Any) -> bool:
    if isinstance(value, tuple | list | frozenset):
        return any(map(_is_secret, value))
    if isinstance(value, AnyUrl):
        return bool(value.username or value.password or value.query)
    return isinstance(value, SecretStr)


def _plain(value: Any) -> Any:
    return sorted(map(str, value)) if isinstance(value, frozenset) else to_jsonable_python(value, fallback=str)
