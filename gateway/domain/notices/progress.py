"""What a chat is shown of work under way, and of how a request for approval ended."""

from gateway.domain.notices.catalogue import sentence

RUNNING = sentence("progress.running", "Running {tools}…")

APPROVED = sentence("progress.approved", "Approved by {by}.")
DENIED = sentence("progress.denied", "Denied by {by}.")
EXPIRED = sentence("progress.expired", "Expired: nobody answered in time.")
WITHDRAWN = sentence("progress.withdrawn", "Withdrawn: it will not run.")
