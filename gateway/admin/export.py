"""The whole record as CSV or JSON Lines, redacted, in pieces so that its size does not matter."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import datetime
from typing import Literal

from adapters.files.tables.formulas import without_formulas
from gateway.store.database import Store
from gateway.store.exporting import TABLES, Entry, Exporting
from gateway.store.read_only import reading

Format = Literal["csv", "jsonl"]


def export(store: Store, form: Format, since: datetime | None, until: datetime | None) -> Iterator[str]:
    """Each step reads the database, so take them in a worker thread."""
    if form == "csv":
        yield "\ufeff" + _as_csv([[each.name for each in fields(Entry)]])  # without the mark, Excel misreads UTF-8
    for table in TABLES:
        after: int | None = 0
        while after is not None:
            with reading(store) as tx:
                entries, after = Exporting(tx.verdicts.db, tx.keys).batch(table, after, since, until)
            rows = [vars(each) | {"time": f"{each.time:%Y-%m-%dT%H:%M:%SZ}"} for each in entries]
            if form == "csv":
                yield _as_csv(map(_cell, row.values()) for row in rows)
            else:
                yield "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _cell(value: object) -> object:
    return without_formulas(value) if isinstance(value, str) else value


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    """All text is quoted, so that a spreadsheet which splits at semicolons keeps it in one cell if it can."""
    written = io.StringIO()
    csv.writer(written, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return written.getvalue()
