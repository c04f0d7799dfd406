"""Why an attachment could not be fetched or read.

The adapters say that in English: they cannot import the catalogue, and a reason may come from a child process or from
somebody else's adapter. So these sentences alone are recognised by their wording, and a test keeps the two in step.
"""

import re
from string import Formatter

from gateway.domain.notices.catalogue import Notice, sentence
from gateway.domain.notices.reading import OWN_FAULT

_CLAUSES = {
    "unreadable.damaged": "it is damaged: export it again",
    "unreadable.encrypted": "it is encrypted: send a copy without a password",
    "unreadable.too_complex": "it takes too much time or memory to read: send the part that matters",
    "unreadable.unknown_kind": (
        "it is not a kind or an encoding that I can read: send a document, a picture, or text saved as UTF-8"
    ),
    "unreadable.archive": "it is an archive, or a format that I cannot read: send its files, or a PDF",
    "unreadable.empty": "it is empty",
    "unreadable.no_text": "it has no text that I can read",
    "unreadable.picture": "it is a picture, which is not read here",
    "unreadable.too_large": "it is too large: the limit is {limit} MB",
    "unreadable.too_long": "it is longer than {limit} characters: send the part that matters",
    "unreadable.too_many_pages": "it has more than {limit} pages: send the pages that matter",
    "unreadable.too_many_columns": "it has more than {limit} columns: send the columns that matter",
    "unreadable.too_many_pixels": "it has more than {limit} megapixels: send a smaller copy",
    "unreadable.too_many_parts": "it unpacks to more than {limit} MB or {parts} parts",
    "unreadable.too_many_enclosures": "the e-mail has too many attachments",
    "unreadable.open_quotation": "a quotation mark in row {row} is never closed: remove or double it",
    "unreadable.no_sound": "it has no sound track",
    "unreadable.unknown_audio": (
        "it is damaged, or not in a known audio format (Ogg, M4A, AAC, MP3, AMR, WebM, WAV, FLAC, MP4)"
    ),
    "unreadable.over_a_minute": "it is longer than the limit of 1 minute",
    "unreadable.too_many_minutes": "it is longer than the limit of {limit} minutes",
    "unreadable.own_notes_waiting": "{limit} of your voice notes are already waiting, which is the limit",
    "unreadable.notes_waiting": "{limit} voice notes are already waiting, which is the limit",
    "unreadable.own_recordings_waiting": "{limit} of your long recordings are waiting, which is the limit",
    "unreadable.recordings_waiting": "{limit} long recordings are waiting, which is the limit",
    "unreadable.interrupted": "its transcription was interrupted several times at the same place",
    "unreadable.taken_out": "it was taken out of the message",
    "unreadable.removed": "it was removed from its message",
    "unreadable.gone_from_telegram": "Telegram no longer has it",
    "unreadable.garbled_by_discord": "Discord's answer could not be read",
    "unreadable.no_slack_scope": "Slack sent its sign-in page instead: the app needs the scope files:read",
    "unreadable.not_at_line": "it is kept on a host that is not LINE's own",
    "unreadable.foreign_host": "it is kept on a host that is not the platform's own",
    "unreadable.no_files": "this channel has no files",
    "unreadable.bad_address": "its address is not valid",
    "unreadable.download_failed": "the download failed ({error})",
    "unreadable.download_refused": "the download was answered with status {status}",
    "unreadable.redirected": "the download was redirected too often",
}
_SENTENCES = [OWN_FAULT, *(sentence(key, clause) for key, clause in _CLAUSES.items())]


def translatable(clause: str) -> Notice | str:
    """The notice whose English is `clause`. One that the catalogue lacks is returned as it is."""
    for each in _SENTENCES:
        pieces = Formatter().parse(each.template)
        pattern = "".join(re.escape(words) + (rf"(?P<{name}>\S+)" if name else "") for words, name, _, _ in pieces)
        if found := re.fullmatch(pattern, clause):
            return each(**found.groupdict())
    return clause
