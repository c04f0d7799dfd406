"""Adds a version to the rules' history."""

import socket
from contextlib import suppress
from pathlib import Path

from gateway.common.errors import ConfigError
from gateway.runtime.rules.changes import summary
from gateway.runtime.rules.file import RulesFile
from gateway.store.database import Transaction
from gateway.store.rule_versions import Version


def record(
    tx: Transaction, text: str, author: str = "", *, aside: bool = False, undone: Version | None = None
) -> Version:
    """Without an `author` it was written in the file. `undone` is the version that an undo goes back to."""
    current = tx.rule_versions.current()
    if current and current.text == text:
        return current
    change = summary(current.text if current else "", text)
    # After an undo, the next goes further back instead of forward again.
    undo_to = undone.undo_to if undone else current.number if current else None
    author = author or f"the file on {socket.gethostname()}"
    return tx.rule_versions.add(text, author, f"undo: {change}" if undone else change, undo_to=undo_to, aside=aside)


def record_file(tx: Transaction, file: Path | None, rules: str) -> None:
    """Records the rules only if the file still holds them. Otherwise they would be listed after a newer save."""
    with suppress(ConfigError):
        if RulesFile(file).rules == rules:
            record(tx, rules)
