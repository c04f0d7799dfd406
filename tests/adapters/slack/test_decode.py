import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.slack.decode import decode, mentioned_ids

MARKUP = st.lists(st.sampled_from([*"<>|&@#!^; a", "&lt;", "&amp;", "lt;", "U1", "tel:", "mailto:"])).map("".join)


def name_of(key):
    return {"U1": "Amy &lt;3", "C1": "general"}.get(key, "")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<@U1> <@U2|ben> <@U3>", "@Amy &lt;3 @ben @U3"),
        ("<#C1> <#C2|random>", "#general #random"),
        ("<!here> <!channel|channel> <!subteam^S1|@ops> <!subteam^S2>", "@here @channel @ops @S2"),
        ("<!date^1392734382^{date}|18 February>", "18 February"),
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("<https://example.org|https://example.com>", "https://example.com (https://example.org)"),
        ("<http://example.com|example.com>", "example.com"),
        ("<mailto:jo@example.com|jo@example.com>", "jo@example.com"),
        ("<mailto:jo@example.com|write to Jo>", "write to Jo (jo@example.com)"),
        ("<tel:4155550121|(415) 555-0121>", "(415) 555-0121"),
        ("<tel:+14155550121|the desk>", "the desk (+14155550121)"),
        ("&lt;@U1&gt; &amp;lt;", "<@U1> &lt;"),
    ],
)
def test_markup_reads_as_text(markup, text):
    assert decode(markup, name_of) == text


@given(st.text() | MARKUP)
def test_whatever_a_person_types_comes_back(typed):
    escaped = html.escape(typed, quote=False)
    assert (decode(escaped, name_of), mentioned_ids(escaped)) == (typed, [])


@given(MARKUP)
def test_a_label_cannot_hide_its_target(label):
    assert "https://example.com/x" in decode(f"<https://example.com/x|{html.escape(label)}>", name_of)
