"""Makes a file for the chat. Real values go in as they do in a reply, and only where no program acts on them."""

import csv
import io
import json
import mimetypes
import re
from collections.abc import Callable
from pathlib import PurePath

import anyio

from adapters.files.child import Limits, run_in_child
from adapters.files.contents import FileError
from adapters.files.tables.queries import Cell
from adapters.files.tables.values import as_number
from adapters.files.tables.writing import Rows, as_csv
from adapters.markup.commonmark import to_commonmark
from adapters.markup.parse import parse
from adapters.upload import OutboundFile
from gates.redaction.placeholders import PLACEHOLDER, Values, placeholders_in
from gateway.outbound.restoring import restore_document, restore_text

WRITING = Limits(queue="quick", seconds=120, megabytes=1024, exceeded="the sheet is too large", error=FileError)
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
TABLE_SUFFIXES = (".csv", ".xlsx")
_JSON_STRING = re.compile(r'"(?>[^"\\]|\\.)*+"?', re.DOTALL)
_MAY_BE_RESTORED = re.compile(r"[^\W\d_].*\d", re.DOTALL)
"""Every spelling of a placeholder has a word and then a number."""
# A spreadsheet would open these, and run what looks like a formula.
_UNSAFE_SUFFIXES = (".tsv", ".tab", ".xls", ".xlsm", ".ods", ".slk", ".dif", ".iqy", ".prn")
_BINARY_SUFFIXES = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".odt", ".png", ".jpg", ".jpeg", ".gif", ".zip")


def suffix_of(name: str) -> str:
    return PurePath(name.rstrip(". ")).suffix.lower()


def media_type_of(name: str) -> str:
    return XLSX if suffix_of(name) == ".xlsx" else mimetypes.guess_type(name)[0] or "application/octet-stream"


def restores_values(name: str) -> bool:
    """A page or a script could send a value to a URL, so those keep their placeholders."""
    return suffix_of(name) in (*_FILLERS, ".xlsx")


async def file_from_text(name: str, text: str, values: Values) -> OutboundFile:
    """The text of an `.xlsx` is CSV. Raises `FileError`."""
    suffix = suffix_of(name)
    if suffix in (*_UNSAFE_SUFFIXES, *_BINARY_SUFFIXES):
        raise FileError(f"a {suffix} file cannot be made: use .txt, .md, .csv or .xlsx")
    if suffix == ".xlsx":
        rows = await anyio.to_thread.run_sync(lambda: [list(map(_typed, row)) for row in _parsed_csv(text)])
        return await file_from_rows(name, rows, values)
    return await anyio.to_thread.run_sync(text_file, name, text, values)


def text_file(name: str, text: str, values: Values) -> OutboundFile:
    suffix = suffix_of(name)
    filled = _FILLERS[suffix](text, values) if suffix in _FILLERS else text
    kind = media_type_of(name)
    is_text = kind.startswith("text/") or kind.endswith(("json", "xml"))
    return OutboundFile(name, kind if is_text else "text/plain", _encoded(filled, suffix))


async def file_from_rows(name: str, rows: Rows, values: Values) -> OutboundFile:
    """For a name with one of `TABLE_SUFFIXES`. Raises `FileError`."""
    restored = await anyio.to_thread.run_sync(restored_rows, rows, values)
    if suffix_of(name) == ".csv":
        return OutboundFile(name, "text/csv", _encoded(await anyio.to_thread.run_sync(as_csv, restored), ".csv"))
    return OutboundFile(
        name, XLSX, await run_in_child("adapters.files.tables.writing:as_xlsx", bytes, WRITING, restored)
    )


def restored_rows(rows: Rows, values: Values) -> list[list[Cell]]:
    done: dict[str, str] = {}

    def restored(cell: Cell) -> Cell:
        if not isinstance(cell, str) or (not _MAY_BE_RESTORED.search(cell[:200]) and len(cell) <= 200):
            return cell
        # Alone in its cell, a value is part of no link.
        if whole := PLACEHOLDER.fullmatch(cell):
            return values.get((whole[1], int(whole[2])), cell)
        if cell not in done:
            done[cell] = restore_text(cell, values)
        return done[cell]

    return [list(map(restored, row)) for row in rows]


def _encoded(text: str, suffix: str) -> bytes:
    """Without a byte order mark, Excel reads a CSV file in the local code page."""
    return text.encode("utf-8-sig" if suffix == ".csv" and not text.isascii() else "utf-8", errors="replace")


def _parsed_csv(text: str) -> list[list[str]]:
    """A model may separate with semicolons or tabs. Left within one cell, what follows them would not be checked."""
    text = text.removeprefix("\ufeff")
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def _typed(cell: str) -> Cell:
    """Only a plain number becomes one, so that a postal code or a phone number stays as it was written."""
    number = as_number(cell, ".") if re.fullmatch(r"-?\d+(?:\.\d+)?", cell) else None
    return number.value if number else cell


def _json(text: str, values: Values) -> str:
    escaped = {key: json.dumps(value, ensure_ascii=False)[1:-1] for key, value in values.items()}
    return _JSON_STRING.sub(lambda found: restore_text(found[0], escaped), text)


def _csv(text: str, values: Values) -> str:
    return as_csv(restored_rows(_parsed_csv(text), values))


def _markdown(text: str, values: Values) -> str:
    """It is written anew only if it has values, which must not be read as markup."""
    if not any(each in values for each in placeholders_in(text)):
        return restore_text(text, {})
    return to_commonmark(restore_document(parse(text), values)) + "\n"


_FILLERS: dict[str, Callable[[str, Values], str]] = {
    ".txt": restore_text,
    ".md": _markdown,
    ".json": _json,
    ".csv": _csv,
}
