"""Adds a version to a section's history."""

import socket
from contextlib import suppress
from pathlib import Path

from gateway.common.errors import ConfigError
from gateway.runtime.rules.changes import summary
from gateway.runtime.rules.file import SectionFile
from gateway.runtime.rules.sections import Section
from gateway.store.actions import Admin
from gateway.store.database import Transaction
from gateway.store.rule_versions import Version


def the_file() -> Admin:
    """Stands for whoever edits the files by hand, whose name nobody can know."""
    return Admin(f"the file on {socket.gethostname()}", "file")


def record(
    tx: Transaction,
    section: Section,
    text: str,
    by: Admin | None = None,
    *,
    aside: bool = False,
    undone: Version | None = None,
) -> Version:
    """Without `by` it was written in the file. `undone` is the version that an undo goes back to."""
    versions = tx.rule_versions.of(section.name)
    current = versions.current()
    if current and current.text == text:
        return current
    change = summary(current.text if current else "", text, section)
    # After an undo, the next goes further back instead of forward again.
    undo_to = undone.undo_to if undone else current.number if current else None
    by = by or the_file()
    made = versions.add(text, by.name, f"undo: {change}" if undone else change, undo_to=undo_to, aside=aside)
    if not aside and (
        current or not section.is_rules
    ):  # the rules get a first version at the first start, even if empty
        tx.actions.record(by, f"Changed the {section.noun} to version {made.number}", kind="configuration")
    return made


def is_worth_a_version(tx: Transaction, section: Section, text: str) -> bool:
    """A file that lacks a table says nothing about it, and must not set aside that of a daemon which starts later."""
    return section.is_rules or bool(text) or tx.rule_versions.of(section.name).current_number() is not None


def record_file(tx: Transaction, section: Section, file: Path | None, text: str) -> None:
    """Records the text only if the file still holds it. Otherwise it would be listed after a newer save."""
    with suppress(ConfigError):
        if is_worth_a_version(tx, section, text) and SectionFile(file, section).text == text:
            record(tx, section, text)
