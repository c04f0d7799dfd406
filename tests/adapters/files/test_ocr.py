import random
import re
import string

import pytest

from adapters.files.ocr import _in_reading_order, _Piece
from gates.verdict import Facts
from tests.gates.building import message, pipeline

BASE62 = string.ascii_letters + string.digits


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


@pytest.mark.parametrize(
    "line",
    [
        "commit 3f9a8c1d22e7b45f 9be04a7c1d3e5f60 merged",
        "550e8400-e29b-41d4-a716-446655440000 200 OK",
        "call getUserByIdOrName setUserByIdOrName now",
        "cus_NffrFeUfNV2Hib 4111 1111 1111 1111",
        "Password: x7!kqPw28 4111 1111 1111 1111",
        "token: aB3dE9fG2hJ4 536-22-8726",
        "token: aB3dE9fG2hJ4 expires on Friday",
        "token: aB3dE9fG2hJ4 or zY8xW7vU6",
        "The password is not valid v2.1",
        "API_KEY=aB3dE9fG2hJ4 DB_HOST=db1",
    ],
)
def test_what_only_stands_beside_a_key_or_looks_like_one_stays_apart(line):
    assert _in_reading_order([piece(line)], []).text == line


def test_no_run_of_a_key_is_left_wherever_ocr_splits_it():
    chance = random.Random(6)
    gates = pipeline()
    forms = [
        ("use ghp_{} today", 36, BASE62),
        ("sk-ant-api03-{}", 93, BASE62),
        ("export API_KEY={}", 32, "0123456789abcdef"),
        ("Authorization: Bearer {}", 40, BASE62),
        ('"token": "{}",', 30, BASE62),
        ("id AKIA{} here", 16, string.ascii_uppercase + "234567"),
    ]
    for form, length, alphabet in forms * 25:
        key = "".join(chance.choices(alphabet, k=length))
        first, second = sorted(chance.choices(range(1, length), k=2))
        line = form.format(" ".join([key[:first], *filter(None, [key[first:second], key[second:]])]))
        if re.search(r" (?:[A-Z]?[a-z]{4,}|[A-Z]{4,}|[0-9]+)$", line) and "today" not in form and "here" not in form:
            continue  # nothing tells such an end from a word or a number that follows the key
        read = _in_reading_order([piece(line)], []).text
        left = gates.screen(message(read), Facts(), "document").text.masked("#").replace(" ", "")
        assert not any(key[start : start + 6] in left for start in range(length - 5)), line


def test_a_key_that_wraps_or_has_lost_its_underscore_is_put_together():
    lines = [piece("ghp R2d2C3poBB8aT4aT7x", top=0), piece("W1ngY9wingT1eF6hter", top=30), piece("Done", top=60)]
    contents = _in_reading_order(lines, [])
    assert contents.text == "ghp_R2d2C3poBB8aT4aT7x" + "W1ngY9wingT1eF6hter\nDone"
    assert len(contents.layout.characters) == len(contents.text)
