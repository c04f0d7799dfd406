"""A reply that the platform took, and has since failed to deliver, is a failed reply like any other."""

from adapters.message import Address, Undelivered
from gateway.config.model import Config
from gateway.outbound.giving_up import give_up
from gateway.store.database import Transaction


def take_undelivered(tx: Transaction, config: Config, report: Undelivered) -> Address | None:
    """Returns the reply's address, unless it is unknown or has failed already."""
    reply = tx.outbox.take_back((report.channel, report.chat_id), report.message_id)
    if reply is None:
        return None
    give_up(tx, config, reply, report.reason)
    return reply.address
