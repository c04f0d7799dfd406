"""Reads what was posted: text, as it is or in JSON; one file as the whole body; or a form with text and files."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote

from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from adapters.message import Attachment, Sender
from gateway.config.model import Config
from gateway.web.refusal import RefusalError, body_chunks, read_body

MAX_TEXT_BYTES = 2_000_000
MAX_FILES = 10
SMALLEST_FORM_LIMIT = 100_000_000
# Browsers and phones have no type for many of these.
AUDIO_SUFFIXES = (
    ".3gp",
    ".aac",
    ".amr",
    ".caf",
    ".flac",
    ".m4a",
    ".mp3",
    ".mp4",
    ".oga",
    ".ogg",
    ".opus",
    ".wav",
    ".webm",
)
_TEXT = ("", "text/plain", "application/x-www-form-urlencoded")  # the last is what `curl -d` claims
_FORM_FIX = f'Send the fields "text" and "conversation", and at most {MAX_FILES} files.'
_LANGUAGE = re.compile(r"\s*([a-zA-Z]{2,3}(?:-[a-zA-Z0-9]{2,8}){0,2})\b")
_TIMEZONE = re.compile(r"[A-Za-z_]{1,20}(?:/[\w+-]{1,20}){0,2}", re.ASCII)


class _Json(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    text: str
    conversation: str | None = None


class _TooLarge(BaseModel, frozen=True):
    """A file that the chat page did not upload. Its sender and the model are told, as of any file over the limit."""

    name: str
    type: str
    size: int = Field(gt=0, lt=2**53)


class _FormParser(MultiPartParser):
    spool_max_size = 2**62  # Past this size, a file would be written to the disk in the clear.


@dataclass(frozen=True)
class Posted:
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    conversation: str = ""


def size_limits(config: Config) -> dict[str, int]:
    """In bytes: of a recording, of any other file, and of a whole form."""
    audio = config.voice.max_bytes
    file = config.files.max_megabytes * 10**6
    return {"audio": audio, "file": file, "form": max(SMALLEST_FORM_LIMIT, max(audio, file) + 2 * MAX_TEXT_BYTES)}


def sender_of(request: Request, user_id: str) -> Sender:
    language = _LANGUAGE.match(request.headers.get("accept-language", ""))
    timezone = _TIMEZONE.fullmatch(request.headers.get("time-zone", ""))
    return Sender(id=user_id, language=language[1] if language else "", timezone=timezone[0] if timezone else "")


async def read_posted(request: Request, config: Config) -> Posted:
    media_type = _essence(request.headers.get("content-type", ""))
    name = unquote(request.headers.get("file-name", ""))
    limits = size_limits(config)
    if media_type.startswith("multipart/"):
        posted = await _from_form(request, limits)
    elif not name and media_type in (*_TEXT, "application/json"):
        body = await read_body(request, MAX_TEXT_BYTES)
        sent = _from_json(body) if media_type == "application/json" else _from_text(body)
        posted = Posted(text=sent.text, conversation=sent.conversation or "")
    else:
        kind = _kind(media_type, name)
        body = await read_body(request, limits.get(kind, limits["file"]))
        posted = Posted(attachments=(Attachment(kind=kind, name=name, size=len(body), content=body),) if body else ())
    text = posted.text.replace("\r\n", "\n").strip()
    if not (text or posted.attachments):
        raise RefusalError(400, "The message is empty.", "Send some text, or a file that holds something.")
    return Posted(text, posted.attachments, posted.conversation or request.query_params.get("conversation", ""))


async def _from_form(request: Request, limits: dict[str, int]) -> Posted:
    chunks = body_chunks(request, limits["form"])
    parser = _FormParser(
        request.headers, chunks, max_files=MAX_FILES, max_fields=MAX_FILES + 2, max_part_size=MAX_TEXT_BYTES
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise RefusalError(400, f"The form cannot be read: {error.message}", _FORM_FIX) from None
    finally:
        await chunks.aclose()
    words: dict[str, str] = {}
    files = []
    try:
        for field, value in form.multi_items():
            if isinstance(value, UploadFile):
                files.append(_attachment(value.filename or "", value.content_type or "", await value.read(), limits))
            elif field == "too_large":
                left = _TooLarge.model_validate_json(value)
                files.append(Attachment(kind=_kind(left.type, left.name), name=left.name, size=left.size))
            elif field in ("text", "conversation") and field not in words:
                words[field] = value
            else:
                raise ValueError(field)
    except ValueError:
        raise RefusalError(400, "The form has a field that is unknown, repeated or malformed.", _FORM_FIX) from None
    finally:
        await form.close()
    return Posted(attachments=tuple(each for each in files if each.size or each.name), **words)


def _attachment(name: str, media_type: str, content: bytes, limits: dict[str, int]) -> Attachment:
    """Of a file over the limit only the size is kept, so that it does not cost the others their answer."""
    kind = _kind(_essence(media_type), name)
    fits = len(content) <= limits.get(kind, limits["file"])
    return Attachment(kind=kind, name=name, size=len(content), content=content if fits else None)


def _essence(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _kind(media_type: str, name: str) -> Literal["audio", "image", "file"]:
    unnamed_bytes = not name and media_type in ("application/octet-stream", "application/ogg")
    has_audio_suffix = PurePosixPath(name.lower()).suffix in AUDIO_SUFFIXES
    if media_type.startswith(("audio/", "video/")) or has_audio_suffix or unnamed_bytes:
        return "audio"
    return "image" if media_type.startswith("image/") else "file"


def _from_json(body: bytes) -> _Json:
    try:
        return _Json.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        fix = 'Send {"text": "..."}, with no other key but "conversation".'
        raise RefusalError(400, "The body is not JSON of the right shape.", fix) from None


def _from_text(body: bytes) -> _Json:
    try:
        return _Json(text=body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        fix = "Send text as UTF-8. For a recording, add the header Content-Type: audio/*."
        raise RefusalError(400, "The body is not UTF-8 text.", fix) from None
