"""Finds the tables in rows of cells, as people lay them out: under titles, with gaps, totals and footnotes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from adapters.files.contents import Contents, Sheet, UnreadableFileError
from adapters.files.tables.values import looks_like_a_value

MAX_COLUMNS = 1000
SAMPLE_ROWS = 200
MAX_PREAMBLE = 12
_DELIMITERS = "\t;|,"
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_BREAKS = re.compile(r"[\t\n\r\v\f\x85\xa0\u2028\u2029]+")
_TOTAL = re.compile(
    r"(?:grand |sub-?)?totals?|sum|summe|gesamt(?:summe)?|zwischensumme|totale|totaal|total général|итого|"
    r"[合總总小][計计]|합계",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[][^\d@]{0,20}[)\]]|[$€£¥%]|EUR|USD|GBP|pcs|kg|km|mm?|-")
_YEAR = re.compile(r"(?:19|20)\d\d(?:-\d\d(?:-01)?)?")

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Row:
    number: int
    cells: list[str]
    after_a_gap: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_all_words(self) -> bool:
        return not any(map(looks_like_a_value, self.filled))


def read_csv(text: str) -> Contents:
    text = text.removesuffix("\x1a")  # the end mark of DOS programs
    if declared := _DECLARED_DELIMITER.match(text):
        delimiter = declared[1]
        text = text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text, each))
    rows = list(_reader(text, delimiter))
    # A quote that is never closed takes all later rows into one cell.
    if rows and rows[-1] and "\n" in rows[-1][-1].rstrip() and not text.rstrip().endswith('"'):
        raise UnreadableFileError(f"a quotation mark in row {len(rows):,} is never closed: remove or double it")
    return tables_in(rows, "", usual_decimal_point=delimiter == ",")


def _reader(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _fit(text: str, delimiter: str) -> float:
    """The share of rows to which the delimiter gives the same number of cells. Of equals, the rarer in prose wins."""
    rows = [row for row in islice(_reader(text[:200_000], delimiter), SAMPLE_ROWS) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    # In one column of decimal commas, the heading is the only row without a comma.
    has_headings = any(len(row) >= width and not all(map(looks_like_a_value, row)) for row in rows)
    return count / len(rows) if has_headings or len(rows[0]) == width else -1


def tables_in(cells: list[list[str]], name: str, *, usual_decimal_point: bool) -> Contents:
    """What has no rows under its headings comes back as text."""
    sheets = []
    texts = []
    for block in _blocks(_filled_rows(cells)):
        if sheet := _table(block, name, usual_decimal_point):
            sheets.append(sheet)
        else:
            texts.append(_as_text(block))
    return Contents(text="\n".join(filter(None, texts)), sheets=tuple(sheets))


def _filled_rows(cells: list[list[str]]) -> list[_Row]:
    rows: list[_Row] = []
    for number, row in enumerate(cells, 1):
        if any(cleaned := [_BREAKS.sub(" ", cell.strip()) if cell else "" for cell in row]):
            rows.append(_Row(number, cleaned, after_a_gap=bool(rows) and rows[-1].number < number - 1))
    return rows


def _blocks(rows: list[_Row]) -> Iterator[list[_Row]]:
    """A second table begins where, after a gap, headings stand under numbers or dates, or the width changes."""
    start = 0
    for index in range(2, len(rows) - 1):
        row = rows[index]
        if not (row.after_a_gap and index - start > 1 and _begins_a_table(rows, index, index - start)):
            continue
        # The same headings again, as on each page of a report, go on with the same table.
        if all(row.cells != earlier.cells for earlier in rows[start : min(start + 10, index)]):
            yield rows[start:index]
            start = index
    yield rows[start:]


def _begins_a_table(rows: list[_Row], index: int, rows_so_far: int) -> bool:
    above, *following = rows[index - 1 : index + 3]
    headings, *below = following[1:] if len(following[0].filled) == 1 else following  # it may have a title
    if len(headings.filled) < 2 or not headings.is_all_words or not below:
        return False
    # Lines such as `Exported, 1 May` stand above the headings of many exports.
    if len(above.filled) == 2 < len(headings.filled) and rows_so_far <= MAX_PREAMBLE:
        return False
    if len(headings.filled) == len(below[0].filled) not in (len(above.filled), len(rows[index - 2].filled)):
        return True
    if below[0].is_all_words:
        return False
    pairs = zip(above.cells, headings.cells, strict=False)
    replaced = [len(heading) > 1 and heading[0].isalpha() for value, heading in pairs if looks_like_a_value(value)]
    return bool(replaced) and all(replaced) and not re.fullmatch(r"(?i)n/?a|null|none|nan", headings.filled[-1])


def _table(rows: list[_Row], name: str, usual_decimal_point: bool) -> Sheet | None:
    if len(rows) < 2:
        return None
    start = _first_wide_row(rows)
    first = rows[start]
    end = _end_of_rows(rows, start)
    has_headings = start + 1 >= end or not _is_data(first, rows[start + 1])
    body = [row for row in rows[start + has_headings : end] if not has_headings or row.cells != first.cells]
    units = body[:1] if body and all(map(_UNIT.fullmatch, body[0].filled)) else []
    body = body[len(units) :]
    data = [row for row in body if not _is_total(row)]
    if not data:
        return None
    used = sorted({index for row in (first, *data) for index, cell in enumerate(row.cells) if cell})
    if len(used) > MAX_COLUMNS:
        raise UnreadableFileError(f"it has more than {MAX_COLUMNS:,} columns: send the columns that matter")
    headings = _cells_at(first.cells if has_headings else [], used)
    lines = ["\t".join(heading or f"column_{number}" for number, heading in enumerate(headings, 1))]
    lines += (
        ("\n" if row.after_a_gap and row.is_all_words else "") + "\t".join(_cells_at(row.cells, used)) for row in data
    )
    totals = [row for row in body if _is_total(row)] if len(data) < len(body) else []
    return Sheet(
        name=name,
        rows="\n".join(lines),
        above="\t".join(_cells_at(rows[start - 1].cells, used)).rstrip("\t") if start else "",
        remarks=_as_text([*rows[:start], *units, *totals, *rows[end:]]),
        usual_decimal_point=usual_decimal_point,
        overlong_row=next((row.number for row in data if any(row.cells[len(first.cells) :])), 0),
    )


def _first_wide_row(rows: list[_Row]) -> int:
    """The row of headings is the first that is as wide as most rows. Titles and notes above it are narrower."""
    widths = Counter(len(row.filled) for row in rows[:SAMPLE_ROWS] if len(row.filled) > 1 and not _is_comment(row))
    if sum(widths.values()) < 2:
        return max((index for index, row in enumerate(rows[:5]) if row.after_a_gap and row.is_all_words), default=0)
    usual = max(widths, key=lambda width: (widths[width], width))
    for index, row in enumerate(rows[:-1]):
        below = rows[index + 1]
        # The corner above a column of labels is often empty.
        is_wide = len(row.filled) >= usual - (not row.cells[0] and bool(below.cells[0])) and not _is_comment(row)
        is_preamble = below.is_all_words and (len(below.filled) > len(row.filled) or below.after_a_gap)
        if is_wide and not (is_preamble and not row.is_all_words):
            return index
        # Headings may be missing above some columns.
        heads_values = below.is_all_words and not all(each.is_all_words for each in rows[index + 2 : index + 5])
        if len(row.filled) > max(usual / 2, 1) and row.is_all_words and not (heads_values or below.after_a_gap):
            return index
    return 0


def _end_of_rows(rows: list[_Row], start: int) -> int:
    """Footnotes are rows of one cell at the end of a wider table, set off by a gap or a mark."""
    end = len(rows)
    if len(rows[start].filled) > 1:
        for index in range(len(rows) - 1, start, -1):
            row = rows[index]
            if len(row.filled) > 1 and not _is_comment(row):
                break
            is_note = _is_comment(row) or row.filled[0].startswith("*") or ": " in row.filled[0]
            if (row.after_a_gap or is_note or len(row.cells) == 1) and row.is_all_words:
                end = index
    return end


def _is_comment(row: _Row) -> bool:
    return row.cells[0].startswith("# ")


def _is_data(first: _Row, second: _Row) -> bool:
    """For a table without headings. Years and months may well be headings."""
    kinds = [list(map(looks_like_a_value, row.cells)) for row in (first, second)]
    values = [cell for cell in first.cells if looks_like_a_value(cell)]
    return kinds[0] == kinds[1] and not all(map(_YEAR.fullmatch, values))


def _is_total(row: _Row) -> bool:
    """A customer may be called Total, but then its row has other words too."""
    label, *others = row.filled
    is_label = _TOTAL.fullmatch(label.rstrip(":： ")) is not None
    return is_label and bool(others) and all(looks_like_a_value(each) and "@" not in each for each in others)


def _cells_at(cells: list[str], columns: list[int]) -> list[str]:
    return [cells[index] if index < len(cells) else "" for index in columns]


def _as_text(rows: list[_Row]) -> str:
    return "\n".join("\t".join(row.cells).rstrip("\t") for row in rows)
