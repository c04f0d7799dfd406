import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.redaction.view import View, normalised

ODD = st.sampled_from(
    ["\u200b", "ﬁ", "１", "e\u0301", "%40", "%E4%B8%AD", "\\n", "&amp;", "\ud800", "\x1b[0m", "中", " "]
)
ODD_TEXT = st.lists(ODD | st.characters(), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("ａｉｒ\u200bｄｒｏｐ\U000e0041", "airdrop"),
        ("cafe\u0301 “x” a–b\u00a0c", 'café "x" a-b c'),
        ("٤१4\ufe0f\u20e3", "414"),
        ("a%40b %E4%B8%AD \\u0041 &#x41; 100%", "a@b 中 A A 100%"),
        ("10² ½ ™", "10² ½ ™"),
        ("\ud800\\ud800\0", "\ufffd\ufffd"),
    ],
)
def test_a_text_has_one_spelling(text, plain):
    assert normalised(text) == plain


@given(ODD_TEXT, ODD_TEXT)
def test_a_span_maps_back_whatever_surrounds_it(before, after):
    text = f"{before} Ｑ\u200b%51Q-Q {after}"
    view = View(text)
    start = len(normalised(f"{before} "))
    assert view.text[start : start + 5] == "QQQ-Q"
    assert view.original_span(start, start + 5) == (len(before) + 1, len(text) - len(after) - 1)
