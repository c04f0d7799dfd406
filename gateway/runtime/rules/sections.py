"""The sections of the project's file that the console edits. Each has a history, and is shared between daemons."""

from dataclasses import dataclass

from gates.redaction.settings import RedactSettings
from gates.rules.settings import Example, Rule
from gateway.config.chats import ChatSettings
from gateway.config.layers import RULES as RULES_KEY


@dataclass(frozen=True)
class Section:
    name: str
    """Stored with each version."""
    key: tuple[str, ...]
    noun: str
    """In the plural, after "the"."""
    own_keys: tuple[str, ...]
    """A comment that sets one of these is the section's own, and cannot be another table's token."""

    @property
    def is_rules(self) -> bool:
        """The rules are a list, in which order counts. Every other section is a table."""
        return self.key == RULES_KEY


RULES = Section("rules", RULES_KEY, "rules", (*Rule.model_fields, *Example.model_fields, "kind", "size"))
REDACT = Section("redact", ("gates", "redact"), "settings of what is hidden", tuple(RedactSettings.model_fields))
CHATS = Section("chats", ("chats",), "chats' settings", tuple(ChatSettings.model_fields))
REVOKED = Section("revoked", ("revoked",), "revoked people", ("users",))
SECTIONS = (REDACT, CHATS, REVOKED, RULES)
"""A section may name what one before it defines."""
