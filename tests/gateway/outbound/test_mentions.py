import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from adapters.markup.document import Span, plain
from adapters.markup.parse import parse
from gateway.outbound.mentions import with_mentions

PEOPLE = {"ben miller": "U2", "ben": "U2", "小明": "U3"}


@pytest.mark.parametrize(
    ("text", "mentioned"),
    [
        ("**@Ben Miller**, and @ben.", ["@Ben Miller", "@ben"]),
        ("請@小明看一下", ["@小明"]),
        ("@Benjamin, @ben-team, amy@ben.example and example.com/@ben", []),
        ("`@Ben` or [@Ben](https://example.com)", []),
    ],
)
def test_only_a_whole_name_in_ordinary_text_becomes_a_mention(text, mentioned):
    assert [span.text for span in with_mentions(parse(text), PEOPLE) if span.mention] == mentioned


@seed(1)
@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["@", "Ben", " Miller", "小明", " ", ".", "here", "İ", "\n"])).map("".join))
def test_mentions_never_change_the_text(text):
    assert plain(with_mentions((Span(text),), PEOPLE)) == text
