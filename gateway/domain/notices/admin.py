"""Notices about what an admin has done."""

from gateway.domain.notices.catalogue import sentence

WELCOME = sentence(
    "admin.welcome", "You have been let in. What you wrote before was not kept, so please send it again."
)
PAIRING_DENIED = sentence("admin.pairing_denied", "An admin has declined your request to be let in.")
SCHEDULE_CANCELLED = sentence(
    "admin.schedule_cancelled", "An admin has cancelled a schedule that was made here ({timing})."
)
LOST_REQUEST = sentence(
    "admin.lost_request",
    "I have been restored from a backup, and lost a request that was still open here. Please send it again.",
)
LOST_SCHEDULE = sentence(
    "admin.lost_schedule",
    "I have been restored from a backup, and lost a schedule that was made here ({timing}). Please ask for it again.",
)
