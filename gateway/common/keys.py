"""The keys that encrypt and hash. The user's own key only wraps them, so it can change without touching the data."""

import hashlib
import hmac
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV

from gateway.common.errors import ConfigError
from gateway.common.private_files import write_private

VARIABLE = "GATEHOUSE_KEY"
MIN_LENGTH = 16
_SALT = 16
_NONCE = 12
_KEY = 32


@dataclass(frozen=True)
class Keys:
    material: bytes = field(default_factory=lambda: os.urandom(2 * _KEY), repr=False)

    def encrypt(self, content: bytes) -> bytes:
        return _encrypt(self.material[:_KEY], content)

    def decrypt(self, encrypted: bytes) -> bytes:
        return _decrypt(self.material[:_KEY], encrypted)

    def digest(self, *parts: str) -> bytes:
        """Keyed, since a plain hash of a card or phone number can be guessed."""
        return hmac.digest(self.material[_KEY:], "\0".join(parts).encode(errors="replace"), "sha256")

    def pseudonym(self, channel: str, private_id: str) -> str:
        """Letters only, so that nothing takes it for a number."""
        return "anon-" + "".join(chr(ord("a") + byte % 26) for byte in self.digest("id", channel, private_id)[:14])

    def wrap(self, user_key: str) -> bytes:
        salt = os.urandom(_SALT)
        return salt + _encrypt(_derive_key(user_key, salt), self.material)

    @classmethod
    def unwrap(cls, wrapped: bytes, user_key: str) -> Self | None:
        try:
            return cls(_decrypt(_derive_key(user_key, wrapped[:_SALT]), wrapped[_SALT:]))
        except InvalidTag:
            return None


@dataclass(frozen=True)
class UserKey:
    """`GATEHOUSE_KEY` if that is set, else a file beside the database."""

    file: Path

    @property
    def from_environment(self) -> bool:
        return bool(os.environ.get(VARIABLE, "").strip())

    @property
    def source(self) -> str:
        return VARIABLE if self.from_environment else str(self.file)

    def read(self) -> str | None:
        if self.from_environment:
            return os.environ[VARIABLE].strip()
        return self.file.read_text(errors="replace").strip() if self.file.exists() else None

    def generate(self) -> str:
        write_private(self.file, (key := new_key()) + "\n")
        return key


def new_key() -> str:
    return secrets.token_urlsafe(32)


def long_enough(user_key: str, source: str) -> str:
    if len(user_key) < MIN_LENGTH:
        raise ConfigError(f"{source} is shorter than {MIN_LENGTH} characters. Make one: openssl rand -base64 32")
    return user_key


def _derive_key(user_key: str, salt: bytes) -> bytes:
    return hashlib.scrypt(user_key.encode(errors="surrogateescape"), salt=salt, n=2**14, r=8, p=1, dklen=_KEY)


def _encrypt(key: bytes, content: bytes) -> bytes:
    nonce = os.urandom(_NONCE)
    return nonce + AESGCMSIV(key).encrypt(nonce, content, None)


def _decrypt(key: bytes, encrypted: bytes) -> bytes:
    return AESGCMSIV(key).decrypt(encrypted[:_NONCE], encrypted[_NONCE:], None)
