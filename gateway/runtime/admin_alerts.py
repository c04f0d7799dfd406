"""Tells admins what needs them."""

import logging

from gateway.config.model import Config
from gateway.store.database import Transaction

log = logging.getLogger(__name__)


def alert_admins(tx: Transaction, config: Config, news: str) -> None:
    """In the log, and in the `notify` chat if there is one. `news` holds no message text."""
    tx.on_commit(lambda: log.warning(news))
    if chat := config.admin_chat:
        tx.outbox.tell(tx.conversations.open(chat), chat, news)
