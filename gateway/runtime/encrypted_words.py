"""Entries of `[gates.redact.words]` that are themselves private, and so stand in the configuration encrypted."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode

from cryptography.exceptions import InvalidTag

from gates.redaction.settings import RedactSettings
from gateway.common.errors import ConfigError
from gateway.common.keys import Keys
from gateway.config.model import Config
from gateway.config.problems import located
from gateway.runtime.chats import own_transaction

_PREFIX = "encrypted:"
_ENCRYPTED = re.compile(rf"{_PREFIX}[A-Za-z0-9_=-]{{36,}}")
_OTHER_DATABASE = (
    "an entry was encrypted by the console, and this database cannot read it: use the database that it was made with, "
    "or replace the entry with its value"
)


def encrypted_entry(keys: Keys, word: str) -> str:
    return _PREFIX + urlsafe_b64encode(keys.encrypt(word.encode())).decode()


def word_of(keys: Keys, entry: str) -> str:
    """An entry that is not encrypted, or not with these keys, is returned as it is."""
    if not _ENCRYPTED.fullmatch(entry):
        return entry
    try:
        return keys.decrypt(urlsafe_b64decode(entry.removeprefix(_PREFIX))).decode()
    except (InvalidTag, ValueError):
        return entry


def detector_settings(config: Config) -> RedactSettings:
    """With every word readable. It opens the database if one is encrypted, so call it from a worker thread."""
    redact = config.gates.redact
    if not _types_with_encrypted_words(redact):
        return redact
    with own_transaction(config) as tx:
        if tx:
            words = {kind: tuple(word_of(tx.keys, each) for each in listed) for kind, listed in redact.words.items()}
            redact = redact.model_copy(update={"words": words})
    if unreadable := _types_with_encrypted_words(redact):  # to go on would let those values through
        raise ConfigError(located(config.file, ("gates", "redact", "words", unreadable[0]), _OTHER_DATABASE))
    return redact


def _types_with_encrypted_words(redact: RedactSettings) -> list[str]:
    return [kind for kind, listed in redact.words.items() if any(map(_ENCRYPTED.fullmatch, listed))]
