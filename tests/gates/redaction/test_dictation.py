import pytest

from tests.gates.redaction.marked import check, default_detector, lines

DICTATED = {
    "EMAIL_ADDRESS": """
        My email is «john dot smith at example dot com».
        It's «john.smith at example.com», thanks.
        Send it to «amy underscore lee at gmail.com» please.
        My email address is «John Smith at acme.co.uk».
        That's «J-O-H-N 99 at outlook.com».
        Use «j o h n at big corp dot io» for now.
        Email me at «amy at example.org».
        My email is «johnsmithatexample.com».
        My email is «john.smith.example.com».
        My email address is «Maria and sample.com».
        Her email is «AmyRat example.org», I think.
        You can email me at «www.amyatexample.com».
        Send it to «amy.lee.gmail.com».
        It goes to «amy.lee-at-example.com».
        It's «jane doe at acme dot xyz».
        Write to «info at example.com».
        My email is «me at janedoe.com».
        Write to «bob at gmail».
        Ask «Amy, at example, dot com».
        我的信箱是«amy小老鼠example點com»謝謝
    """,
    "PHONE_NUMBER": """
        Call me on «four one five, five five five, zero one two one».
        It's «415, 555, 0121».
        It's «4-1-5-5-5-5-0-1-2-1», okay?
        It's «4155550121».
        My number is «oh seven nine double one, one two three, four five six».
        Area code «415, 555-0121».
        «Plus 44, 20, 7946, 0958».
        Call «five five five, twelve thirty-four».
        My number is «4,155,550,121».
        我的電話是«零九一二三四五六七八»
        手机号是«幺三八零零幺三八零零零»。
        打«0912、345、678»給我
    """,
    "CREDIT_CARD": """
        My card is «4111, 1111, 1111, 1112».
        It's «4111-1111-1111-111», expiry twelve twenty seven.
        «four one one one one one one one one one one one one one one one»
        «4,111,111,111,111,111»
        The card is «forty-one eleven, eleven eleven, um, eleven eleven, eleven eleven».
        The card is «4111. 1111. 11 for 1. 1111».
        卡號是«四一一一 一一一一 一一一一 一一一一»
    """,
    "US_SSN": "My social is «five three six, twenty two, eighty seven twenty six».\nMy SSN is «536, 22, 8726».",
    "TW_NATIONAL_ID": "身分證字號是«A一二三四五六七八九»\nIt is «A, 123, 456, 780».",
    "IBAN_CODE": """
        The IBAN is «DE 89, 3704, 0044, 0532, 0130, 01».
        Pay «G B 82 WEST 1234, 5698, 7654, 33» today.
    """,
    "SECRET": "My password is «blue tiger 42». Thanks.\nThe PIN is «four eight two one».",
}
ORDINARY = """
    Let's meet at noon at the office.
    Look at example.com for the docs.
    The docs are available at example dot com.
    Find us at example.com, or go to docs.example.com.
    We met at example.com.
    We need 15, 22, 37, 48, 51 and 60.
    She worked at a dot com.
    I sent an email about example.com.
    The email is from example.com, and our mail is hosted on example.org.
    Email is down, see status.example.com.
    Send them to www.example.com.
    One, two, three, four, five, six, seven, eight, nine, ten.
    We grew in 2019, 2020, 2021 and 2023.
    Revenue was 1,234,567,890 last year, or $12,345,678,901.
    Try 10, 20, 50, 100, 200, 500.
    The meeting is on 2026-12-25 at 10:30, room 415.
    The order number is 4155550121.
    Call me at five thirty or six.
    It went from 150,000 to 275,500.
    My password is not working, and the password is too long.
    我們三點一起開會，一共二十五個人。
"""


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind in DICTATED for case in lines(DICTATED[kind])])
def test_a_dictated_value_is_found(kind, case):
    check(case, kind, voice=True)


@pytest.mark.parametrize("text", lines(ORDINARY))
def test_ordinary_speech_is_untouched(text):
    check(text, voice=True)


def test_typed_text_is_not_read_so_loosely():
    check("4111, 1111, 1111, 1112 and amy at example.com")


@pytest.mark.parametrize(
    ("said", "typed"),
    [
        ("John dot Smith nine at example dot com", "john.smith9@example.com"),
        ("My email is amy at example.com", "amy@example.com"),
        ("four one five triple five oh one twenty-one", "415-555-0121"),
        ("零九一二三四五六七八", "0912-345-678"),
    ],
)
def test_a_dictated_value_agrees_with_the_typed_one(said, typed):
    [heard] = default_detector().find(said, voice=True)
    [read] = default_detector().find(typed)
    assert (heard.type, heard.value) == (read.type, read.value)
