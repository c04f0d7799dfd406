"""Notices about a message that the gates held or dropped."""

from gateway.domain.notices.catalogue import sentence

TOO_LONG = sentence(
    "admission.too_long",
    "That is too long for me: {size:,} characters; the limit is {limit:,}. Please send less.",
)
TOO_FAST = sentence(
    "admission.too_fast",
    "That was more than {limit} messages in a minute, so I am skipping the rest. "
    "Please wait a minute and send them again.",
)
PRIVATE_VALUE = sentence("admission.private_value", "I may not take a message that holds {types}.")
PAIRING_CODE = sentence(
    "admission.pairing_code",
    "I do not know you yet. To be let in, give an admin the code {code} within an hour. "
    "They approve it with: gatehouse pair approve {code}",
)
PAIRING_ALERT = sentence("admission.pairing_alert", "{user} asks to be let in. See: gatehouse pair")
HELD = sentence("admission.held", "Your message is waiting for an admin to look at it.")
HELD_ALERT = sentence(
    "admission.held_alert", "Message {message_id} on {channel} is held: {reason}. See: gatehouse held"
)
DISCARDED = sentence("admission.discarded", "An admin has looked at your held message, and it will not be answered.")
EXPIRED = sentence("admission.expired", "No admin looked at your held message in time, so it will not be answered.")
WORK_DROPPED = sentence("admission.work_dropped", "Work that was due here was dropped at the gates.")
WORK_DROPPED_ALERT = sentence(
    "admission.work_dropped_alert",
    "Scheduled or background work was dropped by {gate}. See: gatehouse explain {message_id}",
)
