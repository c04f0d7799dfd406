"""Notices about an answer, or a tool's result, that a rule held or dropped."""

from gateway.domain.notices.catalogue import sentence

HELD = sentence("replies.held", "My answer is waiting for an admin to look at it.")
WITHHELD = sentence("replies.withheld", "My answer was withheld, because it goes against a rule here.")
DISCARDED = sentence("replies.discarded", "An admin has looked at my answer, and it will not be sent.")
EXPIRED = sentence("replies.expired", "No admin looked at my answer in time, so it will not be sent.")
HELD_ALERT = sentence("replies.held_alert", "Reply {message_id} on {channel} is held: {reason}. See: gatehouse held")
RESULT_HELD_ALERT = sentence(
    "replies.result_held_alert",
    "A tool's result was kept from the model: {reason}. See: gatehouse explain {message_id}",
)
RESULT_WAITS = sentence("replies.result_waits", "An admin has to look at what a tool gave me. I will go on after that.")
RESULT_WAITS_ALERT = sentence(
    "replies.result_waits_alert", "A tool's result, {message_id}, is held: {reason}. See: gatehouse held"
)
