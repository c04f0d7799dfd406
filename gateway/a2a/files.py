"""A file that an agent has returned, as an artifact. A value goes back in only where no program would act on it."""

import csv
import io
import json
import mimetypes
import re
from collections.abc import Callable

from a2a.types import Artifact, Part

from gates.redaction.placeholders import Values, placeholders_in
from gateway.agent.tools.a2a import File
from gateway.outbound.restoring import restore_text
from gateway.store.calls import Call
from gateway.store.database import Transaction

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
# A signed number or a phone number can do no harm.
_FORMULA = re.compile(r"(?![-+][\d\s().-]*\Z)\s*[=+@-]")


def returned(tx: Transaction, call: Call) -> Callable[[], Artifact]:
    """What it returns is to be called outside the transaction, and off the event loop."""
    file = File.model_validate(call.arguments)
    values = tx.vault.values(tx.conversations.address(call.conversation_id), placeholders_in(file.text or ""))
    return lambda: Artifact(artifact_id=f"file-{call.id}", name=file.name, parts=[_part(file, values)])


def _part(file: File, values: Values) -> Part:
    kind = mimetypes.guess_type(file.name)[0] or ""
    if file.text is None:
        return Part(url=str(file.url), filename=file.name, media_type=kind or "application/octet-stream")
    text = _FILLERS[file.suffix](file.text, values) if file.suffix in _FILLERS else file.text
    is_text = kind.startswith("text/") or kind.endswith(("json", "xml"))
    return Part(raw=text.encode(), filename=file.name, media_type=kind if is_text else "text/plain")


def _json(text: str, values: Values) -> str:
    escaped = {key: json.dumps(value, ensure_ascii=False)[1:-1] for key, value in values.items()}
    return _JSON_STRING.sub(lambda found: restore_text(found[0], escaped), text)


def _csv(text: str, values: Values) -> str:
    """A formula could send any other cell to a URL, so it is made text."""
    writer = csv.writer(written := io.StringIO())
    for row in csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")):
        cells = (restore_text(cell, values) for cell in row)
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return written.getvalue()


_FILLERS = {".txt": restore_text, ".json": _json, ".csv": _csv}
