"""What an A2A caller reads when its task has ended and nothing else says why."""

from gateway.domain.notices.catalogue import sentence

REJECTED = sentence(
    "a2a.rejected", "The message was turned away. An admin sees why with: gatehouse explain {message_id}"
)
FAILED = sentence(
    "a2a.failed", "The work could not be finished. An admin sees why with: gatehouse explain {message_id}"
)
