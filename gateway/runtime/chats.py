"""Binds the names that rules give to chats, such as `#finance`, to those chats' ids.

A name is the one in `[chats]`, or else the one that it was bound to before, or else the one that a chat has now.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from gates.chats import Chats
from gateway.common.errors import ConfigError
from gateway.config.model import Config
from gateway.config.origin import Key
from gateway.config.problems import located
from gateway.store.database import FILE_NAME, Store, Transaction
from gateway.store.read_only import reading


class UnknownChatError(ConfigError):
    def __init__(self, config: Config, index: int, key: str, problem: str) -> None:
        place: Key = ("gates", "rules", index, key)
        super().__init__(located(config.file, place, problem))
        self.rule = config.gates.rules[index].name
        self.key = key
        self.problem = problem


def chats_of(config: Config) -> Chats:
    """It reads the database if a rule needs that, so call it from a worker thread."""
    ids: dict[str, str] = {}
    for key, chat in config.chats.items():
        if chat.name:
            ids |= {chat.name: key, f"{key.partition(':')[0]}:{chat.name}": key}
    used = [
        (index, name, key)
        for index, rule in enumerate(config.gates.rules)
        if rule.enabled or rule.examples
        for name, key in rule.chat_names.items()
    ]
    if any(name not in ids for _, name, _ in used):
        with own_transaction(config) as tx:
            for index, name, key in used:
                found = [ids[name]] if name in ids else _ids_of(tx, name)
                if len(found) != 1:
                    raise UnknownChatError(config, index, key, _problem(name, found))
                ids[name] = found[0]
    settings = {key.casefold(): each for key, each in config.chats.items()}
    return Chats(settings, {name: ids[name] for _, name, _ in used})


@contextmanager
def own_transaction(config: Config) -> Iterator[Transaction | None]:
    """A connection of its own, since the gates are built before a daemon opens its store, and by commands."""
    if not (config.database or (config.data_folder / FILE_NAME).exists()):
        yield None
        return
    with Store(config.data_folder, config.database) as store, reading(store) as tx:
        yield tx


def _ids_of(tx: Transaction | None, name: str) -> list[str]:
    if tx is None:
        return []
    if bound := tx.chat_bindings.get(name):
        return [bound]
    channel, _, bare = name.partition("#")
    return [each.key for each in tx.directory.find("chat", bare, channel.rstrip(":"))]


def _problem(name: str, found: list[str]) -> str:
    if found:
        return f"several chats are named {name}: write the id of one, which is {' or '.join(found[:5])}"
    return (
        f"no chat named {name} has been seen: check the spelling, write to the bot there once, "
        'or use the chat\'s id, as in "slack:C0123"'
    )
