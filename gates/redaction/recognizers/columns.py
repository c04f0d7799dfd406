"""Cells of a CSV file or a table whose heading says what they hold, however far above it stands."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.cards import CARD_WORDS, passes_luhn
from gates.redaction.recognizers.digits import only_digits
from gates.redaction.recognizers.national_ids import SSN_WORDS
from gates.redaction.recognizers.password_words import KEY_WORDS, PASSWORD_WORDS, is_stand_in
from gates.redaction.recognizers.phone_plans import PhonePlans
from gates.redaction.recognizers.phone_words import PHONE_WORDS
from gates.redaction.recognizers.recognizer import Recognizer, Result

_REMARK = r" \([\w %$/-]{1,30}\)"
_HEADING = re.compile(
    rf"[\w .-]{{0,30}}?(?:(?P<PHONE_NUMBER>{PHONE_WORDS})|(?P<US_SSN>{SSN_WORDS})"
    rf"|(?P<CREDIT_CARD>{CARD_WORDS})|(?P<SECRET>{PASSWORD_WORDS}|{KEY_WORDS}))"
    r"(?:[ _-]?(?:number|num|no\.?|#|\d|號碼?|号码?))?" + f"(?:{_REMARK})?",
    re.IGNORECASE,
)
_HINT = re.compile(f"{PHONE_WORDS}|{SSN_WORDS}|{CARD_WORDS}|{PASSWORD_WORDS}|{KEY_WORDS}", re.IGNORECASE)
_CELLS = {
    delimiter: re.compile(rf'(?: *"(?P<quoted>(?:[^"]|"")*+)" *|(?P<bare>[^{delimiter}]*+))(?:[{delimiter}]|\Z)')
    for delimiter in "\t|;,"
}
_NUMBER = re.compile(r"'?[\d ()+./-]+")
_CODE = re.compile(r"[=(){}\[\]:]|\A(?:\t|  |(?=.*, ).*[,;]\s*\Z)")
_LINE = re.compile(r"(?P<gap>[\r\n]*+)(?P<text>[^\r\n]++)")
# Within a table, a quoted cell may hold line breaks.
_ROW = re.compile(r'(?P<gap>[\r\n]*+)(?P<text>(?:(?<![^\t|;,\r\n])"(?:[^"]|"")*+"(?![^\t|;,\r\n])|[^\r\n])++)')


class ColumnRecognizer(Recognizer):
    def __init__(self, phones: PhonePlans) -> None:
        super().__init__("CREDIT_CARD", "PHONE_NUMBER", "SECRET", "US_SSN")
        self._phones = phones

    def results(self, text: str) -> Iterator[Result]:
        if "\n" not in text and "\r" not in text:
            return
        delimiter, types, position = "", list[str | None](), 0
        while line := (_ROW if types else _LINE).match(text, position):
            row, offset, position = line["text"], line.start("text"), line.end()
            if not (types and (delimiter in row or (len(types) == 1 and _NUMBER.fullmatch(row)))):
                delimiter, types = _headings(row)
                continue
            cells = list(_cells(row, delimiter))
            found = [
                Result(entity, offset + start, offset + start + len(cell), value)
                for entity, (start, cell) in zip(types, cells, strict=False)
                if entity and (value := self._value(entity, cell, fits=len(cells) == len(types)))
            ]
            yield from found
            # A cell may well say "mobile", so only after a blank line can another table begin.
            if not found and line["gap"].count("\n") > 1 and (table := _headings(row))[1]:
                delimiter, types = table

    def _value(self, entity: str, cell: str, fits: bool) -> str | None:
        if entity == "SECRET":
            return cell if fits and len(cell) >= 4 and " " not in cell and not is_stand_in(cell) else None
        digits = only_digits(cell) if _NUMBER.fullmatch(cell) else ""
        if entity == "PHONE_NUMBER":
            return self._phones.canonical(cell) if 7 <= len(digits) <= 15 else None
        if entity == "US_SSN":
            return digits if len(digits) in (8, 9) else None  # A spreadsheet drops the leading zero.
        return digits if 12 <= len(digits) <= 19 and passes_luhn(digits) else None


def _cells(line: str, delimiter: str) -> Iterator[tuple[int, str]]:
    """Each cell's text and where it starts, which the csv module does not tell."""
    for match in _CELLS[delimiter].finditer(line):
        group = "bare" if match["quoted"] is None else "quoted"
        yield match.end(group) - len(match[group].lstrip()), match[group].strip()
        if not match[0].endswith(delimiter):
            return


def _headings(line: str) -> tuple[str, list[str | None]]:
    """The delimiter and each column's type, if this line is a row of headings that names any."""
    delimiter = next((delimiter for delimiter in _CELLS if delimiter in line), ",")
    if (delimiter not in line and len(line) > 80) or not _HINT.search(line):
        return "", []
    types = [match.lastgroup if (match := _HEADING.fullmatch(cell)) else None for _, cell in _cells(line, delimiter)]
    # Any word could be a password, so those need what is surely a table, and not a list of arguments.
    if len(types) == 1 or _CODE.search(re.sub(_REMARK, "", line)):
        types = [None if entity == "SECRET" else entity for entity in types]
    return delimiter, types if any(types) else []
