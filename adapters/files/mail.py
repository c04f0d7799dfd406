"""Reads an e-mail: its main headers, its body, and the files attached to it."""

from collections.abc import Callable, Iterator
from email import message_from_bytes, policy
from email.message import MIMEPart
from typing import Any

from adapters.files.contents import Contents, LeftOut, Sheet, UnreadableFileError
from adapters.files.html import read_html
from adapters.files.text import decode

MAX_DEPTH = 3
MAX_ATTACHMENTS = 20
_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")


def read_mail(content: bytes, parse: Callable[[bytes, str], Contents], depth: int) -> Contents:
    mail = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
    body = mail.get_body(preferencelist=("html", "plain"))
    headers = "\n".join(f"{name}: {mail[name]}" for name in _HEADERS if mail[name])
    texts = [headers, _text_of(body) if body else ""]
    sheets: list[Sheet] = []
    left_out: list[LeftOut] = []
    for number, part in enumerate(each for each in _attached(mail) if each is not body):
        is_mail = part.get_content_type() == "message/rfc822"
        name = part.get_filename() or ("forwarded.eml" if is_mail else "unnamed")
        try:
            if depth >= MAX_DEPTH or number >= MAX_ATTACHMENTS:
                raise UnreadableFileError("the e-mail has too many attachments")
            payload: Any = part.get_content().as_bytes() if is_mail else part.get_payload(decode=True)
            inner = parse(payload, name)
        except UnreadableFileError as error:
            texts.append(f"## Attached: {name}\n\n(Not read, because {error}.)")
            left_out.append("attachments")
            continue
        texts.append(f"## Attached: {name}\n\n{inner.text}")
        sheets += inner.sheets
        left_out += inner.left_out
        if inner.unread_pages or (inner.layout and not inner.text):
            left_out.append("pictures")
    return Contents(text="\n\n".join(texts).strip(), sheets=tuple(sheets), left_out=tuple(dict.fromkeys(left_out)))


def _text_of(body: MIMEPart) -> str:
    payload: Any = body.get_payload(decode=True)
    text: str = body.get_content() if body.get_content_charset() else decode(payload)
    return read_html(text).text if body.get_content_subtype() == "html" else text.replace("\r\n", "\n")


def _attached(part: MIMEPart) -> Iterator[MIMEPart]:
    """Unlike `walk`, it does not go into a forwarded e-mail, and skips the body's other versions."""
    for each in part.iter_parts():
        if each.get_content_maintype() == "multipart":
            yield from _attached(each)
        elif part.get_content_subtype() != "alternative":
            yield each
