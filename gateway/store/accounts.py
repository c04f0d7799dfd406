"""People's own accounts on MCP servers: each step of a sign-in, and then the tokens, encrypted."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from hmac import compare_digest
from typing import Any, Literal

from sqlalchemy import select

from gateway.common.clock import now
from gateway.store.repository import Repository
from gateway.store.schema.personal import account_secrets, accounts

State = Literal["invited", "opened", "authorized", "connected", "discarded"]
"""`invited` has been sent its link, and `opened` is bound to the browser that used it. `authorized` has tokens, which
serve nobody until the person has typed the code from that browser. A `discarded` one waits for them to be revoked."""
UNDER_WAY = ("invited", "opened", "authorized")
_DISCARDED = {"state": "discarded", "secret": None, "expires_at": None, "call_id": None}
_FIELDS = ("id", "channel", "user_id", "server", "state", "wrong_codes", "call_id", "expires_at")


@dataclass(frozen=True, kw_only=True)
class Account:
    id: int
    channel: str
    user_id: str
    server: str
    state: State
    wrong_codes: int
    call_id: int | None
    """The tool call that waits for this sign-in."""
    expires_at: datetime | None


class Accounts(Repository):
    def invite(self, channel: str, user_id: str, server: str, call_id: int, link: str, within: timedelta) -> None:
        person = {"channel": channel, "user_id": user_id, "server": server}
        step = {"state": "invited", "secret": self._digest(link), "expires_at": now() + within}
        self._insert(accounts, person | step | {"call_id": call_id})

    def with_secret(self, state: State, secret: str) -> Account | None:
        """The sign-in whose link, browser or code this is, unless it has expired."""
        query = select(accounts).where(accounts.c.expires_at > now(), accounts.c.state == state)
        digest = self._digest(secret)
        return next((_account(row) for row in self.db.execute(query).all() if compare_digest(row.secret, digest)), None)

    def advance(self, account: Account, state: Literal["opened", "authorized"], secret: str) -> Account | None:
        """None if it has left the state that it was read in, which is why each secret works once."""
        return replace(account, state=state) if self._move(account, state=state, secret=self._digest(secret)) else None

    def connect(self, account: Account) -> None:
        self._move(account, state="connected", secret=None, expires_at=None, call_id=None)

    def discard(self, account: Account) -> None:
        self._move(account, **_DISCARDED)

    def disown(self, channel: str, user_id: str) -> int:
        """Discards a person's accounts, and leaves nothing that says whose they were. Returns how many there were."""
        theirs = accounts.update().where(accounts.c.channel == channel, accounts.c.user_id == user_id)
        return self.db.execute(theirs.values(channel="", user_id="", **_DISCARDED)).rowcount

    def count_wrong_code(self, account: Account) -> None:
        self._move(account, wrong_codes=accounts.c.wrong_codes + 1)

    def record_disconnection(self, account: Account) -> None:
        self._record_erasure("account", self.keys.digest(account.channel, account.user_id, account.server))

    def discard_recorded(self, digests: Collection[bytes]) -> None:
        """Repeats, in a backup, the disconnections with these records."""
        for account in self._find():
            if self.keys.digest(account.channel, account.user_id, account.server) in digests:
                self.discard(account)

    def remove(self, account_id: int) -> None:
        self._delete(accounts, accounts.c.id == account_id)

    def of(self, channel: str, user_id: str) -> list[Account]:
        return self._find(accounts.c.channel == channel, accounts.c.user_id == user_id, accounts.c.state != "discarded")

    def connected(self, channel: str, user_id: str) -> dict[str, Account]:
        """By server."""
        return {each.server: each for each in self.of(channel, user_id) if each.state == "connected"}

    def expired(self) -> list[Account]:
        return self._find(accounts.c.expires_at <= now())

    def discarded(self) -> list[Account]:
        return self._find(accounts.c.state == "discarded")

    def secret(self, account_id: int, key: str) -> str | None:
        query = select(account_secrets).where(account_secrets.c.account_id == account_id, account_secrets.c.key == key)
        row = self.db.execute(query).first()
        if row is None or (row.expires_at and row.expires_at <= now()):
            return None
        return self.keys.decrypt(row.encrypted).decode()

    def swap_secret(self, account_id: int, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        """Stores `value`, or with None deletes, if `expected` is what is stored. Raises `LookupError` once erased."""
        if not self._find(accounts.c.id == account_id):
            raise LookupError("The account has been erased.")
        if self.secret(account_id, key) != expected:
            return False
        self._delete(account_secrets, account_secrets.c.account_id == account_id, account_secrets.c.key == key)
        if value is not None:
            expires_at = None if ttl is None else now() + timedelta(seconds=ttl)
            row = {"account_id": account_id, "key": key, "encrypted": self.keys.encrypt(value.encode())}
            self.db.execute(account_secrets.insert(), row | {"expires_at": expires_at})
        return True

    def _move(self, account: Account, **values: Any) -> bool:
        unmoved = accounts.update().where(accounts.c.id == account.id, accounts.c.state == account.state)
        return bool(self.db.execute(unmoved.values(values)).rowcount)

    def _find(self, *conditions: Any) -> list[Account]:
        return [_account(row) for row in self.db.execute(select(accounts).where(*conditions).order_by(accounts.c.id))]

    def _digest(self, secret: str) -> bytes:
        return self.keys.digest("sign-in", secret)


def _account(row: Any) -> Account:
    return Account(**{name: getattr(row, name) for name in _FIELDS})
