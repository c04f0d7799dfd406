import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.markup.document import plain, utf16_length
from adapters.markup.parse import parse
from adapters.markup.split import split
from adapters.markup.tables import Table, blocks_of, tables_as_text

STOCK = "Stock:\n\n| Item | Count |\n|---|--:|\n| 雨傘 | 12 |\n| Tea<br>Mint | |\n| | 7 |\n\nThat is all."


def cells(document):
    tables = [block for block in blocks_of(document) if isinstance(block, Table)]
    return [[[plain(cell) for cell in row] for row in table.rows] for table in tables]


def test_every_cell_keeps_its_column():
    assert cells(parse(STOCK)) == [[["Item", "Count"], ["雨傘", "12"], ["Tea; Mint", ""], ["", "7"]]]
    assert cells(parse("a|b\n-|-\n`x|y`|1\\|2|extra\n\nc|d\n-|-")) == [
        [["a", "b", ""], ["x|y", "1|2", "extra"]],
        [["c", "d"]],
    ]


def test_a_narrow_table_is_aligned_by_the_width_of_its_characters():
    _, code, _ = tables_as_text(parse(STOCK), "aligned")
    assert "block" in code.styles
    assert code.text.splitlines() == [
        "Item       Count",
        "---------  -----",
        "雨傘          12",
        "Tea; Mint",
        "               7",
    ]


@pytest.mark.parametrize(("form", "item"), [("labelled", "雨傘"), ("aligned", "wide " * 12 + "item")])
def test_otherwise_each_value_follows_its_heading(form, item):
    assert plain(tables_as_text(parse(STOCK.replace("雨傘", item)), form)) == (
        f"Stock:\n\nItem: {item}\nCount: 12\n\nItem: Tea; Mint\n\nCount: 7\n\nThat is all."
    )


@given(st.lists(st.lists(st.sampled_from(["", "a", "語語", "x y"]), min_size=2, max_size=2), max_size=40))
def test_a_split_table_repeats_its_heading_and_keeps_its_rows(rows):
    rows = [[*row, str(number)] for number, row in enumerate(rows)]
    markdown = "| A | B | C |\n|-|-|-|\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)
    parts = split(parse(markdown), 70, plain)
    tables = [table for part in parts for table in cells(part)]
    assert all(utf16_length(plain(part)) <= 70 for part in parts)
    assert [table[0] for table in tables] == [["A", "B", "C"]] * len(parts)
    assert [row for table in tables for row in table[1:]] == rows
