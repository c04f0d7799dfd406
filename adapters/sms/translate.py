"""Incoming texts, from a webhook or from the log, and which of them are messages for the agent."""

import mimetypes
import re
from collections.abc import Mapping
from datetime import datetime

from cachetools import LRUCache

from adapters.adapter import Host
from adapters.download import kind_of
from adapters.message import Address, Attachment, Malformed, Message, Sender, Undelivered
from adapters.sms.failures import FAILED_STATUSES, reason_for
from adapters.sms.payloads import Media, Text

OPT_OUT = frozenset({"STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT"})
OPT_IN = frozenset({"START", "UNSTOP"})
HELP = frozenset({"HELP", "INFO"})
MAX_MEDIA = 10
MEDIA_TYPES = mimetypes.MimeTypes()


def read_form(form: Mapping[str, str], own_number: str, now: datetime) -> Text | Malformed | None:
    """None for a status callback. A webhook tells no time, so `now` is by the clock of Twilio's log."""
    if form.get("MessageStatus", form.get("SmsStatus", "received")) not in ("received", "receiving"):
        return None
    try:
        if form["To"] != own_number:
            return Malformed(channel="sms", reason="a message was sent to another number than from_number")
        media = [
            Media(sid=form[f"MediaUrl{n}"].rpartition("/")[2], content_type=form.get(f"MediaContentType{n}", ""))
            for n in range(min(int(form.get("NumMedia", "0")), MAX_MEDIA))
        ]
        return Text(
            sid=form["MessageSid"],
            number=form["From"],
            body=form.get("Body", ""),
            sent_at=now,
            media=media,
            opt_out_type=form.get("OptOutType", ""),
        )
    except (KeyError, ValueError):
        return Malformed(channel="sms", reason="a webhook lacks a field, or has one of the wrong form")


def read_failure(form: Mapping[str, str], host: Host) -> Undelivered | None:
    """None for anything but a status callback that says that a text did not arrive."""
    if form.get("MessageStatus") not in FAILED_STATUSES or not (form.get("To") and form.get("MessageSid")):
        return None
    code = form.get("ErrorCode", "")
    reason = reason_for(int(code) if code.isdecimal() else None)
    return Undelivered(channel="sms", chat_id=host.pseudonym(form["To"]), message_id=form["MessageSid"], reason=reason)


class Translator:
    """Offers texts to the host as messages, except the keywords that Twilio acts on. It tracks who has opted out."""

    def __init__(self, own_number: str) -> None:
        self._own_number = own_number
        self._was_keyword: LRUCache[str, bool] = LRUCache(20_000)
        self._opted_out: LRUCache[str, bool] = LRUCache(10_000)

    def has_offered(self, sid: str) -> bool:
        return sid in self._was_keyword

    def note_opt_out(self, number: str) -> None:
        self._opted_out[number] = True

    async def offer(self, host: Host, text: Text) -> None:
        keyword = self._was_keyword[text.sid] if self.has_offered(text.sid) else self._take_keyword(text)
        if not keyword and text.number != self._own_number and (text.body or text.media):
            await host.accept(_message(text, host.pseudonym(text.number)))
        self._was_keyword[text.sid] = keyword

    def _take_keyword(self, text: Text) -> bool:
        """Twilio acts on these words and answers them itself."""
        word = (text.opt_out_type or text.body).strip().upper()
        if word in OPT_OUT:
            self.note_opt_out(text.number)
            return True
        # YES opts in only someone who is out. From anyone else it is the answer to a question.
        if word in OPT_IN or (word == "YES" and text.number in self._opted_out):
            self._opted_out.pop(text.number, None)
            return True
        return word in HELP


def _message(text: Text, pseudonym: str) -> Message:
    route = {"number": text.number, "asked_at": str(int(text.sent_at.timestamp()))}
    # Short codes and brand names are machines, which could answer the bot's answers for ever.
    is_bot = not re.fullmatch(r"\+[0-9]+", text.number)
    return Message(
        key=text.sid,
        id=text.sid,
        address=Address(channel="sms", chat_id=pseudonym, direct=True, route=route),
        sender=Sender(id=pseudonym, private_id=text.number, is_bot=is_bot),
        text=text.body,
        sent_at=text.sent_at,
        attachments=tuple(_attachment(text.sid, media) for media in text.media),
    )


def _attachment(message_sid: str, media: Media) -> Attachment:
    media_type = media.content_type.partition(";")[0].strip().lower()
    kind = kind_of(media_type)
    name = kind + (MEDIA_TYPES.guess_extension(media_type) or "")
    return Attachment(kind=kind, name=name, reference={"message": message_sid, "media": media.sid})
