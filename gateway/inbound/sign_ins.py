"""Ends a person's sign-in to an MCP server, one way or the other, and lets the turn that waits for it go on.

A link can be forwarded, so using it proves nothing. The browser that signed in is shown a code, and the account is
connected only when the person for whom the link was made types that code in chat.
"""

from adapters.message import Message
from gateway.domain.notices import accounts as notices
from gateway.domain.notices.catalogue import Notice
from gateway.store.accounts import UNDER_WAY, Account
from gateway.store.database import Transaction

MOST_WRONG_CODES = 5
_SIGNED_IN = "The sender has signed in, and the server's tools are available now. Go on with their request."
_NOT_SIGNED_IN = "The sender did not complete the sign-in. Say so, and do not try again unless they ask."


def take_code(tx: Transaction, message: Message, code: str) -> Notice:
    channel = message.address.channel
    theirs = tx.accounts.of(channel, message.sender.id)
    account = tx.accounts.with_secret("authorized", code.lower())
    if account is None or account not in theirs:
        if account:  # somebody else has the code, so nobody knows whose account it is
            give_up(tx, account)
        _count_wrong_code(tx, theirs)
        return notices.WRONG_CODE()
    for each in theirs:
        if each.server == account.server:
            _resume(tx, each, _SIGNED_IN, failed=False)
            if each != account:
                tx.accounts.discard(each)
    tx.accounts.connect(account)
    return notices.CONNECTED(server=account.server)


def disconnect(tx: Transaction, message: Message, server: str) -> Notice:
    """From that server, or without one from all."""
    theirs = tx.accounts.of(message.address.channel, message.sender.id)
    chosen = [each for each in theirs if server.casefold() in ("", each.server.casefold())]
    for account in chosen:
        give_up(tx, account)
        tx.accounts.record_disconnection(account)
    if not chosen:
        return notices.NOT_CONNECTED()
    return notices.DISCONNECTED(servers=", ".join(sorted({each.server for each in chosen})))


def expire(tx: Transaction) -> None:
    for account in tx.accounts.expired():
        give_up(tx, account)


def give_up(tx: Transaction, account: Account) -> None:
    """From now on its tokens serve nobody. A background job has them revoked, and deletes them."""
    _resume(tx, account, _NOT_SIGNED_IN, failed=True)
    tx.accounts.discard(account)


def _count_wrong_code(tx: Transaction, accounts: list[Account]) -> None:
    for account in accounts:
        if account.state in UNDER_WAY:
            tx.accounts.count_wrong_code(account)
            if account.wrong_codes + 1 >= MOST_WRONG_CODES:
                give_up(tx, account)


def _resume(tx: Transaction, account: Account, result: str, *, failed: bool) -> None:
    if account.call_id and (call := tx.calls.get(account.call_id)) and call.state == "waiting":
        tx.calls.finish(call, result, failed=failed)
        if not tx.calls.any_waiting(call.message_id):
            tx.inbox.move(call.message_id, "taken")
