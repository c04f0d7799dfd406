import pytest

from adapters.files.ocr import _in_reading_order, _Piece


def piece(text, left=0, top=0):
    box = (left, top, left + 10 * len(text), top + 20)
    return _Piece(text, box, [None if each == " " else box for each in text])


@pytest.mark.parametrize(
    ("seen", "read"),
    [
        ("to amy .lin@example .com today", "to amy.lin@example.com today"),
        ("to amy@example com today", "to amy@example.com today"),
        ("DB_PASSW0RD=x API_T0KEN=y", "DB_PASSWORD=x API_TOKEN=y"),
        ("ask @amy.lin about 2 @ 3.50", "ask @amy.lin about 2 @ 3.50"),
        ("amy@example.com. Then call", "amy@example.com. Then call"),
    ],
)
def test_slips_that_would_hide_a_value_from_the_gates_are_repaired(seen, read):
    contents = _in_reading_order([piece(seen)], [])
    assert contents.text == read
    assert len(contents.layout.characters) == len(read)


def test_cells_stand_in_rows_and_an_illegible_line_is_reported():
    pieces = [piece("b", 200, 2), piece("c", 0, 40), piece("a")]
    contents = _in_reading_order(pieces, [(0, 80, 200, 100)])
    assert (contents.text, contents.left_out) == ("a\tb\nc", ("illegible",))
