"""Why a text was not delivered, in our own words: Twilio's quote the recipient's number."""

FAILED_STATUSES = ("failed", "undelivered", "canceled")
TEMPLATES_ONLY = 572006
UNREGISTERED = (30032, 30034)
_REASONS = {
    21211: "the recipient's number is not valid",
    21408: "the recipient's country is not enabled in the account's geo permissions",
    21606: "from_number is not a number of this account that can send SMS",
    21608: "a trial account can only write to verified numbers",
    30002: "the Twilio account is suspended",
    30003: "the recipient's phone cannot be reached",
    30004: "the recipient's carrier has blocked the message",
    30005: "the recipient's number is unknown or out of service",
    30006: "the recipient's number is a landline, or its carrier cannot be reached",
    30007: "the message was filtered by Twilio or the carrier",
    30032: "the toll-free from_number has not been verified",
    30034: "from_number is not registered for A2P 10DLC, which US carriers require",
    TEMPLATES_ONLY: "a trial account sends only Twilio's templates, so it must be upgraded",
}


def reason_for(code: int | None) -> str:
    reason = _REASONS.get(code or 0, "the message was refused")
    return f"{reason} (Twilio error {code})" if code else reason
