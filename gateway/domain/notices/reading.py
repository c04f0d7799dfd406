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
PICTURES_LEFT_OUT = sentence("reading.pictures_left_out", "I left out some pictures of attachment {number}.")
ILLEGIBLE_LEFT_OUT = sentence(
    "reading.illegible_left_out", "I left out some writing in attachment {number}, which I could not make out."
)
CHARTS_LEFT_OUT = sentence("reading.charts_left_out", "I left out the charts of attachment {number}.")
HIDDEN_SHEETS_LEFT_OUT = sentence(
    "reading.hidden_sheets_left_out", "I left out the hidden sheets of attachment {number}."
)
MARGINS_LEFT_OUT = sentence(
    "reading.margins_left_out",
    "Attachment {number} has an old format, so I left out any comments, text boxes, headers and footers that it has.",
)
ATTACHMENTS_LEFT_OUT = sentence(
    "reading.attachments_left_out", "I left out some files that are enclosed in attachment {number}."
)
ONLY_BEGINNING_READ = sentence(
    "reading.only_beginning_read", "Attachment {number} is long, and I read only its beginning."
)
OVERLONG_ROW = sentence(
    "reading.overlong_row",
    "Row {row} of attachment {number} has more cells than there are headings, so its values may be in the wrong "
    "columns. A cell that holds the separator needs quotation marks.",
)
DECIMAL_MARK_IN_DOUBT = sentence(
    "reading.decimal_mark_in_doubt",
    'In the column "{column}", I cannot tell whether {example} has decimals or thousands, so I kept the column as '
    "text. Tell me which it is.",
)
DATE_ORDER_IN_DOUBT = sentence(
    "reading.date_order_in_doubt",
    'In the column "{column}", I cannot tell whether {example} begins with the day or the month, so I kept the column '
    "as text. Tell me which it is.",
)
MIXED_UNITS = sentence(
    "reading.mixed_units",
    'The column "{column}" mixes units, as in {example}, so I kept it as text. Tell me how to convert them.',
)
STRAY_TEXT = sentence(
    "reading.stray_text",
    'The column "{column}" holds mostly numbers or dates, but also text such as "{example}", which I cannot count in.',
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
NO_IMAGES = sentence("reading.no_images", "images are switched off here")
NO_TEXT_IN_IMAGE = sentence("reading.no_text_in_image", "I read only the text in a picture, and found none")
NO_SPEECH = sentence("reading.no_speech", "no speech heard")
NOT_ALLOWED = sentence("reading.not_allowed", "what it holds is not allowed here")
OWN_FAULT = sentence("reading.own_fault", "something went wrong on my side, and an admin will find it in the log")
