import pytest

from adapters.discord.render import to_markdown
from adapters.markup.document import Span, plain, utf16_length
from adapters.markup.parse import parse
from adapters.markup.split import split
from adapters.telegram.render import to_entities


def texts(markdown, limit, render=plain):
    return [render(part) for part in split(parse(markdown), limit, render)]


def test_balloons_are_counted_in_utf16_units_and_never_halved():
    assert texts("🎈" * 3000, 4096, lambda part: to_entities(part)[0]) == ["🎈" * 2048, "🎈" * 952]


def test_each_part_of_a_code_block_opens_and_closes_its_fence():
    lines = [f"    value_{number:03} = compute({number:03})" for number in range(175)]
    parts = texts("\n".join(["```python", *lines, "```"]), 2000, to_markdown)
    assert len(parts) == 3
    assert all(len(part) <= 2000 and part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == lines


@pytest.mark.parametrize(
    ("markdown", "parts"),
    [
        ("one two three\n\nfour\nfive six", ["one two three", "four\nfive six"]),
        ("one two three\nfour five six", ["one two three", "four five six"]),
        ("one two three four five six", ["one two three four", "five six"]),
        ("see https://a.example/b now", ["see", "https://a.example/b", "now"]),
        ("请看这里：https://a.example/b", ["请看这里：", "https://a.example/b"]),
        ("see [a b](http://a.bc/d)", ["see", "a b (http://a.bc/d)"]),
        ("👩‍👩‍👧" * 3, ["👩‍👩‍👧" * 2, "👩‍👩‍👧"]),
        ("a" + "🇫🇷" * 5, ["a" + "🇫🇷" * 4, "🇫🇷"]),
    ],
)
def test_where_cuts_fall(markdown, parts):
    assert texts(markdown, 20) == parts


def test_a_link_longer_than_a_message_is_cut_as_text():
    target = "https://example.com/" + "a" * 100
    assert target in "".join(texts(f"[here]({target})", 40))


def test_a_link_that_fits_a_message_is_never_cut():
    parts = texts("[a b](https://a.example/x_y)cccccc [](https://a.example/x_y)" + "d" * 30, 30)
    assert parts[0].startswith("a b (https://a.example/x_y)")
    assert "".join(parts).count("https://a.example/x_y") == 2


def test_blank_text_makes_no_part():
    assert split((Span(" \n"),), 10, plain) == []
    assert [plain(part) for part in split((Span("a" + " \n" * 50 + "b"),), 10, plain)] == ["a", "b"]


def test_a_limit_too_small_for_the_markup_is_an_error():
    with pytest.raises(ValueError, match="too small"):
        split(parse("```\ncode\n```"), 8, to_markdown)


@pytest.mark.parametrize(("words", "most"), [(100, 1), (5000, 6)])
def test_the_text_is_rendered_a_bounded_number_of_times(words, most):
    rendered = []

    def render(part):
        rendered.append(utf16_length(to_markdown(part)))
        return to_markdown(part)

    document = parse("a<b " * words)
    split(document, 2000, render)
    assert sum(rendered) <= most * len(to_markdown(document))
