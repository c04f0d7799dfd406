"""Cells of a CSV file or a table whose heading says what they hold, however far above it stands.

Blank lines, subheadings and remarks between rows do not end a table. Only a new row of headings does.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from gates.redaction.name_shapes import name_at
from gates.redaction.recognizers.cards import CARD_WORDS, passes_luhn
from gates.redaction.recognizers.digits import only_digits
from gates.redaction.recognizers.fields import (
    MAX_HEADING,
    NAME,
    PARTY,
    THING,
    Value,
    field_of,
    heads_things,
    private_parts,
)
from gates.redaction.recognizers.national_ids import SSN_WORDS
from gates.redaction.recognizers.password_words import (
    AMBIGUOUS_PASSWORD_WORDS,
    KEY_WORDS,
    PASSWORD_WORDS,
    is_dummy,
    is_ordinary,
)
from gates.redaction.recognizers.phone_plans import PhonePlans
from gates.redaction.recognizers.phone_words import PHONE_WORDS
from gates.redaction.recognizers.recognizer import Recognizer, Result

MAX_TABLES = 8
"""How many tables of different shapes are remembered at once."""

_SECRETS = ("PASSWORD", "KEY")
"""Both are found as SECRET, but only a password may be several words."""
_NUMBERS = ("CREDIT_CARD", "PHONE_NUMBER", "US_SSN")
_SECRET_WORDS = f"{PASSWORD_WORDS}|{AMBIGUOUS_PASSWORD_WORDS}|{KEY_WORDS}"
_REMARK = r" [(\[][\w %$€£/+.-]{1,30}[)\]]"
_HEADING = re.compile(
    rf"[*_]{{0,2}}[\w .'/-]{{0,30}}?(?:(?P<PHONE_NUMBER>{PHONE_WORDS})|(?P<US_SSN>{SSN_WORDS})"
    rf"|(?P<CREDIT_CARD>{CARD_WORDS})|(?P<PASSWORD>{PASSWORD_WORDS})"
    rf"|(?P<KEY>{AMBIGUOUS_PASSWORD_WORDS}|{KEY_WORDS}))"
    r"(?:\.?[ _-]?(?:numbers?|num|n[or]\.?|nummer|#|\d|號碼?|号码?|番号|번호))?"
    + rf"(?:{_REMARK}|\(\w{{1,30}}\))?[.:*_]{{0,3}}",
    re.IGNORECASE,
)
_HINT = re.compile(f"{PHONE_WORDS}|{SSN_WORDS}|{CARD_WORDS}|{_SECRET_WORDS}", re.IGNORECASE)
_CELLS = {
    delimiter: re.compile(rf'(?: *"(?P<quoted>(?>[^"]|"")*+)" *|(?P<bare>{bare}*+))(?:[{delimiter}]|\Z)')
    # Markdown writes a bar within a cell as \|.
    for delimiter, bare in {"\t": r"[^\t]", "|": r"(?>\\\||[^|])", ";": "[^;]", ",": "[^,]"}.items()
}
_NUMBER_CELL = re.compile(r"'?[\d ()+./-]+")
_QUANTITY_CELL = re.compile(r"[1-9]\d{6,18}\.00?|\d{1,3}(?:,\d{3}){2,6}(?:\.00?)?|\d\.\d{6,18}[eE]\+?[01]?\d")
_NUMBER_WITHIN = re.compile(r"(?<!\w)[(+]{0,2}\d(?>[ ()./-]{0,2}\d)*+(?![a-wyzA-WYZ])")
_NO_VALUE = re.compile(r"\W*(?:n/?a|none|null|nan|unknown|tbd|無|无|なし)?\W*", re.IGNORECASE)
_FIGURE = re.compile(r"\d{5}|\d{3}\D{1,2}\d{3}")
_CODE = re.compile(r"[=(){}\[\]]|:(?![\t;,\"]|\Z)|\A(?:\t\S*,|  |(?=.*, ).*[,;]\s*\Z)")
_LINE = re.compile(r"(?P<gap>[\r\n]*+)(?P<text>[^\r\n]++)")
# Within a table, a quoted cell may hold line breaks.
_ROW = re.compile(r'(?P<gap>[\r\n]*+)(?P<text>(?>(?<![^\t|;,\r\n])"(?>[^"]|"")*+"(?![^\t|;,\r\n])|[^\r\n])++)')
_MARKDOWN_RULE = re.compile(r"\r?\n *\|? *:?-++:? *\|[ :|-]*+(?![^\r\n])")
_BLANK_LINE = re.compile(r"\n\r?\n|\r\r")


@dataclass(frozen=True, slots=True)
class _Cell:
    start: int
    text: str


@dataclass(frozen=True, slots=True)
class _Table:
    delimiter: str
    types: tuple[str | None, ...]
    """For each column, the type of value or the field that its heading names."""
    spaced: bool
    """Its headings have a space after the delimiter, as a sentence has."""
    has_emails: bool = False
    fields: defaultdict[int, list[Value]] = field(default_factory=lambda: defaultdict(list))
    """The cells under headings for names, addresses and the like, by column. A column is judged as a whole."""


class ColumnRecognizer(Recognizer):
    def __init__(self, phones: PhonePlans) -> None:
        super().__init__("CREDIT_CARD", "PHONE_NUMBER", "SECRET", "US_SSN")
        self._phones = phones

    def results(self, text: str) -> Iterator[Result]:
        if "\n" not in text and "\r" not in text:
            return
        filled: list[_Table] = []
        yield from self._rows(text, filled)
        for table in filled:
            is_personal = table.has_emails or any(each not in (None, PARTY, THING) for each in table.types)
            for column, values in table.fields.items():
                yield from private_parts(table.types[column] or "", values, text, is_personal=is_personal)

    def _rows(self, text: str, filled: list[_Table]) -> Iterator[Result]:
        """Adds the tables that have `fields` to `filled`."""
        tables: list[_Table] = []  # the latest first
        position = 0
        after_a_row = False
        while line := (_ROW if tables else _LINE).match(text, position):
            position = line.end()
            row = line["text"]
            after_a_break = not after_a_row or _BLANK_LINE.search(line["gap"]) is not None
            table, cells = _table_of(row, tables)
            if "|" in row and _MARKDOWN_RULE.match(text, position) and (new := _markdown_table(row)):
                tables = [new, *(each for each in tables if each.delimiter != "|")][:MAX_TABLES]
                after_a_row = True
            elif new := _new_table(row, table, cells, after_a_break):
                # A single column has no delimiter to tell its rows by, so it lasts only while numbers follow.
                tables = [new, *(each for each in tables if len(each.types) > 1)][:MAX_TABLES]
                after_a_row = True
            elif table:
                was_empty = not table.fields
                yield from self._values(table, row, cells, line.start("text"))
                if was_empty and table.fields:
                    filled.append(table)
                after_a_row = any(cell.text for cell in cells)
            else:
                after_a_row = False
                if not _NO_VALUE.fullmatch(row[:40]):
                    tables = [each for each in tables if len(each.types) > 1]

    def _values(self, table: _Table, row: str, cells: list[_Cell], offset: int) -> Iterator[Result]:
        is_sentence = table.delimiter in ",;" and not table.spaced and _is_spaced(row, table.delimiter)
        # In a row with too many cells, or in a sentence, only a cell that is a number and nothing else counts.
        fits = len(cells) <= len(table.types) and not is_sentence
        for column, (entity, cell) in enumerate(zip(table.types, cells, strict=False)):
            start = offset + cell.start
            if entity in _SECRETS:
                is_one_value = entity == "PASSWORD" or " " not in cell.text
                if is_one_value and _is_password(cell.text, table, whole_row=len(cells) == len(table.types), fits=fits):
                    yield Result("SECRET", start, start + len(cell.text), cell.text)
            elif entity and entity not in _NUMBERS:
                if fits and (len(cells) == len(table.types) or not table.spaced):
                    table.fields[column].append(Value(start, cell.text))
            elif entity and (number := _as_typed(cell.text)) and (value := self._number(entity, number)):
                yield Result(entity, start, start + len(cell.text), value)
            elif entity and fits:
                for match in _NUMBER_WITHIN.finditer(cell.text):
                    if value := self._number(entity, match[0]):
                        yield Result(entity, start + match.start(), start + match.end(), value)

    def _number(self, entity: str, written: str) -> str | None:
        """The canonical value, if the number could be one of this type."""
        digits = only_digits(written)
        if entity == "PHONE_NUMBER":
            return self._phones.canonical(written) if 7 <= len(digits) <= 15 else None
        if entity == "US_SSN":
            return digits if len(digits) in (8, 9) else None  # A spreadsheet drops the leading zero.
        return digits if 12 <= len(digits) <= 19 and passes_luhn(digits) else None


def _as_typed(cell: str) -> str | None:
    """The number that fills a cell, without what a spreadsheet adds when it takes the number for a quantity."""
    if _QUANTITY_CELL.fullmatch(cell):
        return f"{Decimal(cell.replace(',', '')):.0f}"
    return cell if _NUMBER_CELL.fullmatch(cell) else None


def _is_password(cell: str, table: _Table, *, whole_row: bool, fits: bool) -> bool:
    if len(cell) < 4 or is_dummy(cell):
        return False
    if " " in cell:
        is_surely_a_table = table.delimiter in "\t|" or not table.spaced
        return fits and whole_row and is_surely_a_table and not all(map(is_ordinary, cell.split()))
    if fits:
        return whole_row or not table.spaced or not cell.isalpha()
    return whole_row and not cell.rstrip(".!?").isalpha()


def _is_spaced(row: str, delimiter: str) -> bool:
    return row.count(delimiter) == row.count(f"{delimiter} ")


def _table_of(row: str, tables: list[_Table]) -> tuple[_Table | None, list[_Cell]]:
    """The latest table with as many columns as the row has cells, or else the latest with its delimiter."""
    fallback: tuple[_Table | None, list[_Cell]] = (None, [])
    cells_by_delimiter: dict[str, list[_Cell]] = {}
    for table in tables:
        is_row = _fills_a_column(row, table.types[0]) if len(table.types) == 1 else table.delimiter in row
        if is_row:
            if table.delimiter not in cells_by_delimiter:
                cells_by_delimiter[table.delimiter] = list(_cells(row, table.delimiter))
            cells = cells_by_delimiter[table.delimiter]
            if len(cells) == len(table.types):
                return table, cells
            if fallback[0] is None and any(table.types):
                fallback = (table, cells)
    return fallback


def _fills_a_column(row: str, entity: str | None) -> bool:
    value = row.strip(' "')
    if entity in _NUMBERS or entity is None:
        return _as_typed(value) is not None
    return any(private_parts(entity, [Value(0, value)], value, is_personal=False))


def _markdown_table(row: str) -> _Table | None:
    """The table under the row above a Markdown rule. None for a title or a row of data, which some put there."""
    if table := _headings(row):
        return table
    cells = list(_cells(row, "|"))
    are_headings = all(cell.text for cell in cells[1:-1]) and not _FIGURE.search(row)
    return _Table("|", (None,) * len(cells), spaced=False) if are_headings else None


def _new_table(row: str, table: _Table | None, cells: list[_Cell], after_a_break: bool) -> _Table | None:
    """The table that this row's headings begin, if it is not a row of `table`."""
    if table is None:
        return _headings(row)
    if not any(table.types):
        return _headings(row) if after_a_break else None
    if _FIGURE.search(row):
        return None
    if len(cells) != len(table.types):
        if after_a_break and not any(character.isdigit() for character in row):
            # Headings that name nothing private still keep their rows from being taken for the earlier table's.
            plain = _Table(table.delimiter, (None,) * len(cells), spaced=False)
            return _headings(row) or (plain if all(cell.text for cell in cells[1:-1]) and _is_filled(row) else None)
        return _headings(row) if len(cells) > len(table.types) else None
    # A cell may well say "mobile" or "password1", so a row of this shape is taken for data where it could be that.
    private = [cell.text for entity, cell in zip(table.types, cells, strict=True) if entity not in (None, THING)]
    if after_a_break and not any(map(_is_data, private)):
        return _headings(row)
    return None


def _is_data(cell: str) -> bool:
    name = name_at(cell, 0)
    return bool(_NO_VALUE.fullmatch(cell[:40]) or re.search(r"\d", cell) or (name and name.is_evident))


def _is_filled(row: str) -> bool:
    return row[0] not in "\t;," and row[-1] not in "\t;,"


def _cells(line: str, delimiter: str) -> Iterator[_Cell]:
    """Each cell's text and where it starts, which the csv module does not tell."""
    for match in _CELLS[delimiter].finditer(line):
        group = "bare" if match["quoted"] is None else "quoted"
        yield _Cell(match.end(group) - len(match[group].lstrip()), match[group].strip())
        if not match[0].endswith(delimiter):
            return


def _headings(line: str) -> _Table | None:
    """The table that this line begins, if it is a row of headings that names a private type."""
    delimiters = [delimiter for delimiter in _CELLS if delimiter in line]
    if not delimiters and len(line) > 80:
        return None
    # A heading may hold another delimiter, as "Surname, first name" does between semicolons.
    unquoted = re.sub(r'"[^"]*"', "", line)
    delimiter = next((each for each in delimiters if each in unquoted), ",")
    has_hint = _HINT.search(line) is not None
    types = [_type_of(cell.text, has_hint=has_hint) for cell in _cells(line, delimiter)]
    # Any word could be a password, so those need what is surely a table, and not a list of arguments.
    is_markdown = line.strip().startswith("|") and line.strip().endswith("|")
    if len(types) == 1 or (not is_markdown and _CODE.search(re.sub(_REMARK, "", line))):
        types = [None if entity in _SECRETS else entity for entity in types]
    if not is_markdown and _CODE.search(re.sub(_REMARK, "", line)):
        types = [None if entity in (NAME, PARTY) else entity for entity in types]
    headings = [cell.text for cell in _cells(line, delimiter)] if any(types) or "mail" in line.lower() else []
    has_emails = any("mail" in heading.lower() and len(heading) < 20 and "@" not in heading for heading in headings)
    if any(types) or has_emails:
        types = [
            each or (THING if heads_things(heading) else None) for each, heading in zip(types, headings, strict=True)
        ]
    return _Table(delimiter, tuple(types), _is_spaced(line, delimiter), has_emails) if any(types) else None


def _type_of(heading: str, *, has_hint: bool) -> str | None:
    is_short = len(heading) <= MAX_HEADING and heading.count(" ") < 5 and not heading.endswith(("!", "?"))
    named = field_of(heading) if is_short else None
    # "Name on card" and "ID card" hold no card, but "Contact phone" is no name.
    if named and named != PARTY:
        return named
    return match.lastgroup if has_hint and (match := _HEADING.fullmatch(heading)) else named
