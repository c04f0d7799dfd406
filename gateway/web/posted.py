"""Reads what was posted: text, as it is or in JSON, or one file as the whole body."""

import json
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote

from pydantic import BaseModel
from starlette.requests import Request

from adapters.message import Attachment
from gateway.config.model import Config
from gateway.web.refusal import RefusalError, read_body

MAX_TEXT_BYTES = 2_000_000
_TEXT = ("", "text/plain", "application/x-www-form-urlencoded")  # the last is what `curl -d` claims
# Browsers and phones have no type for many of these.
_AUDIO = {".3gp", ".aac", ".amr", ".caf", ".flac", ".m4a", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".wav", ".webm"}


class _Json(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    text: str
    conversation: str | None = None


@dataclass(frozen=True)
class Posted:
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    conversation: str = ""


async def read_posted(request: Request, config: Config) -> Posted:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    name = unquote(request.headers.get("file-name", ""))
    conversation = request.query_params.get("conversation", "")
    if media_type.startswith("multipart/"):
        raise RefusalError(415, "Forms are not read.", "Send the file as the whole body, as curl --data-binary does.")
    if not name and media_type in (*_TEXT, "application/json"):
        body = await read_body(request, MAX_TEXT_BYTES)
        sent = _from_json(body) if media_type == "application/json" else _from_text(body)
        posted = Posted(text=sent.text.replace("\r\n", "\n").strip(), conversation=sent.conversation or conversation)
    else:
        kind = _kind(media_type, name)
        limit = config.voice.max_bytes if kind == "audio" else config.files.max_megabytes * 10**6
        body = await read_body(request, limit)
        file = Attachment(kind=kind, name=name, size=len(body), content=body)
        posted = Posted(attachments=(file,) if body else (), conversation=conversation)
    if not (posted.text or posted.attachments):
        raise RefusalError(400, "The message is empty.", "Send some text, or a file that holds something.")
    return posted


def _kind(media_type: str, name: str) -> Literal["audio", "image", "file"]:
    unnamed_bytes = not name and media_type in ("application/octet-stream", "application/ogg")
    if media_type.startswith(("audio/", "video/")) or PurePosixPath(name.lower()).suffix in _AUDIO or unnamed_bytes:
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
