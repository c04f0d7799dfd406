"""The parts of a caller's message, as text and attachments."""

import json
from collections.abc import Sequence
from typing import Literal

from a2a.types import Part
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidParamsError
from google.protobuf.json_format import MessageToDict

from adapters.message import Attachment

MAX_PARTS = 100
_KINDS: dict[str, Literal["audio", "image"]] = {"audio": "audio", "image": "image"}


def read_parts(parts: Sequence[Part], modes: Sequence[str]) -> tuple[str, tuple[Attachment, ...]]:
    if len(parts) > MAX_PARTS:
        raise InvalidParamsError(f"A message may have {MAX_PARTS} parts. Send fewer.")
    texts = []
    files = []
    for part in parts:
        usual = "application/json" if part.HasField("data") else "text/plain"
        media_type = part.media_type.partition(";")[0].strip().lower() or usual
        family = media_type.partition("/")[0]
        if not {media_type, f"{family}/*", "*/*"} & {*modes}:
            raise ContentTypeNotSupportedError(f"A part's media type is not read. Send {', '.join(modes)}.")
        match part.WhichOneof("content"):
            case "text":
                texts.append(part.text.replace("\r\n", "\n"))
            case "data":
                texts.append(_as_json(part))
            case "raw":
                kind = _KINDS.get(family) or "file"
                files.append(Attachment(kind=kind, name=part.filename, size=len(part.raw), content=part.raw))
            case "url":
                raise ContentTypeNotSupportedError("A file is never fetched from a URL. Send its bytes.")
            case _:
                raise InvalidParamsError("A part is empty. Give it text, data or raw bytes.")
    if not ((text := "\n\n".join(texts).strip()) or files):
        raise InvalidParamsError("The message is empty. Send some text, or a file.")
    return text, tuple(files)


def _as_json(part: Part) -> str:
    """The protocol has only floats. A whole one is written as the caller wrote it, so that the gates know a card."""

    def number(written: str) -> int | float:
        return int(value) if (value := float(written)).is_integer() and abs(value) < 1e21 else value

    try:
        return json.dumps(json.loads(json.dumps(MessageToDict(part.data)), parse_float=number), ensure_ascii=False)
    except ValueError:
        raise InvalidParamsError("A data part is not JSON. Leave out infinite numbers.") from None
