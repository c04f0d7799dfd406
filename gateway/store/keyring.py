"""Keeps the encryption keys in the database, wrapped in the user's key."""

from sqlalchemy import Connection, select

from gateway.common.errors import ConfigError
from gateway.common.keys import VARIABLE, Keys, UserKey, long_enough
from gateway.store.repository import Repository
from gateway.store.schema.access import keyring


def unlock(db: Connection, user_key: UserKey) -> Keys:
    """Makes the keys of a new database. Those of an old one are never replaced, since its data would be lost."""
    wrappings = db.scalars(select(keyring.c.sealed)).all()
    secret = user_key.read()
    if not wrappings:
        keys = Keys()
        Keyring(db, keys).add(long_enough(secret or user_key.generate(), user_key.source))
        return keys
    if secret is None:
        raise ConfigError(
            f"The vault's key is missing. Set {VARIABLE} as it was, or put {user_key.file} back. Nothing was changed."
        )
    for wrapped in wrappings:
        if unwrapped := Keys.unwrap(wrapped, secret):
            return unwrapped
    fix = "Use the key that this database was made with."
    if user_key.from_environment and user_key.file.exists():
        fix = f"Unset it, or set it to the text of {user_key.file}."
    raise ConfigError(f"{user_key.source} is not the vault's key. {fix} Nothing was changed.")


class Keyring(Repository):
    def add(self, user_key: str) -> int:
        insert = keyring.insert().returning(keyring.c.id)
        return int(self.db.execute(insert, {"sealed": self.keys.wrap(user_key)}).scalar_one())

    def keep_only(self, wrapping_id: int) -> None:
        self.db.execute(keyring.delete().where(keyring.c.id != wrapping_id))
