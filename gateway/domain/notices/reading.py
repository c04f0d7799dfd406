"""Notices about what was read, and what was left out, of a message's files, recordings, quotes and thread."""

from gateway.domain.notices.catalogue import sentence

LINES = sentence("reading.lines", "{lines}")
HEARD = sentence("reading.heard", "I heard: {transcript}")
UNUSABLE_FILE = sentence("reading.unusable_file", "I could not use the file: {reason}.")
UNUSABLE_IMAGE = sentence("reading.unusable_image", "I could not use the image: {reason}.")
UNUSABLE_RECORDING = sentence("reading.unusable_recording", "I could not use the recording: {reason}.")
UNUSABLE_ATTACHMENT = sentence("reading.unusable_attachment", "I could not use attachment {number}: {reason}.")
TOO_MANY_ATTACHMENTS = sentence(
    "reading.too_many_attachments", "I could not use the rest: the limit is {limit} attachments in a message."
)
UNREAD_PAGES = sentence(
    "reading.unread_pages",
    "I left out these pages of attachment {number}, which have no text that I can read: {pages}.",
)
THREAD_SHORTENED = sentence(
    "reading.thread_shortened",
    "This thread is longer than I read. Earlier messages that I read: {read}. Left out: at least {left_out}.",
)
THREAD_UNREADABLE = sentence(
    "reading.thread_unreadable", "I could not read the earlier messages of this thread, so my answer leaves them out."
)
QUOTES_WITHHELD = sentence(
    "reading.quotes_withheld", "Earlier or quoted messages that I left out, because they are not allowed here: {count}."
)
QUOTES_CUT = sentence(
    "reading.quotes_cut", "Earlier or quoted messages of which I read only the first {limit:,} characters: {count}."
)

# Reasons, for the sentences above.
NO_IMAGES = sentence(
    "reading.no_images", "images cannot be checked for private details, so they are not shown to the model"
)
NO_SPEECH = sentence("reading.no_speech", "no speech heard")
NOT_ALLOWED = sentence("reading.not_allowed", "what it holds is not allowed here")
OWN_FAULT = sentence("reading.own_fault", "something went wrong on my side, and an admin will find it in the log")
