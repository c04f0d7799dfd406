"""Tells admins about something that needs their attention."""

import logging

from gateway.config.model import Config
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.store.database import Transaction

log = logging.getLogger(__name__)


def alert_admins(tx: Transaction, config: Config, notice: Notice, *, about_user: str = "") -> None:
    """Logs the notice, keeps it for the console, and posts it in any `notify` chat. It must hold no message text.

    `about_user` is the `channel:user_id` of a person whom it names, so that it is erased with them.
    """
    tx.on_commit(lambda: log.warning(notice.text))
    if not about_user:
        tx.alerts.add(notice.key, notice.text)
    if chat := config.admin_chat:
        tx.outbox.enqueue(OutboundMessage(tx.conversations.open(chat), chat, notice, about_user=about_user))
