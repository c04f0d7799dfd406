"""Marks a reply as failed, and says so to those who would otherwise wait for it."""

import logging

from gateway.config.model import Config
from gateway.domain.notices import delivery, messaging
from gateway.domain.outbound import OutboundMessage
from gateway.outbound.pacing import chat_of
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.outbox import Reply

_REPORTS = {each.key for each in (delivery.UNDELIVERED, delivery.UNDELIVERED_ALERT, delivery.NOTICE_UNDELIVERED_ALERT)}
log = logging.getLogger(__name__)


def give_up(tx: Transaction, config: Config, reply: Reply, reason: str) -> None:
    if tx.outbox.get(reply.id) is None:  # erased meanwhile
        return
    channel = reply.address.channel
    tx.traces.delivery(vars(tx.outbox.mark_failed(reply, reason)), channel)
    if reply.notice_key == messaging.FROM.key and reply.message_id and (asked := tx.verdicts.get(reply.message_id)):
        conversation_id = tx.conversations.open(asked.address)
        home = tx.conversations.address(conversation_id)
        tx.outbox.enqueue(OutboundMessage(conversation_id, home, messaging.NOT_DELIVERED(), about=asked.id))
    if reply.kind == "answer" or (reply.call_id and reply.message_id):
        notice = delivery.UNDELIVERED()
        tx.outbox.enqueue(OutboundMessage(reply.conversation_id, reply.address, notice, about=reply.message_id))
        alert = delivery.UNDELIVERED_ALERT(channel=channel, reason=reason, message_id=reply.message_id or 0)
        alert_admins(tx, config, alert)
    elif _admins_should_hear(config, reply):
        alert_admins(tx, config, delivery.NOTICE_UNDELIVERED_ALERT(channel=channel, reason=reason))
    else:
        tx.on_commit(lambda: log.error("A reply on %s could not be delivered: %s.", channel, reason))


def _admins_should_hear(config: Config, notice: Reply) -> bool:
    """A failed report is not reported in turn, which could go on for ever.

    Nor is a notice that was refused at once, since any stranger can cause one by blocking the bot.
    """
    is_to_admins = config.admin_chat is not None and chat_of(config.admin_chat) == notice.chat
    if is_to_admins or notice.notice_key in _REPORTS:
        return False
    return notice.kind == "news" or notice.has_failed_before
