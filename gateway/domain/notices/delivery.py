"""Notices about replies that did not reach their chat."""

from gateway.domain.notices.catalogue import sentence

UNDELIVERED = sentence(
    "delivery.undelivered", "I had an answer for you, but it could not be delivered here. Please ask again."
)
UNDELIVERED_ALERT = sentence(
    "delivery.undelivered_alert",
    "A reply on {channel} could not be delivered: {reason}. See: gatehouse explain {message_id}",
)
NOTICE_UNDELIVERED_ALERT = sentence(
    "delivery.notice_undelivered_alert", "A notice on {channel} could not be delivered: {reason}."
)
