import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.discord.render import to_markdown
from adapters.markup.commonmark import to_commonmark
from adapters.markup.document import Span, plain, utf16_length
from adapters.markup.parse import parse
from adapters.markup.split import split
from adapters.markup.tables import tables_as_text
from adapters.slack.render import to_mrkdwn
from adapters.telegram.render import MAX_ENTITIES, to_entities
from tests.platforms.readers import read_commonmark, read_discord, read_slack, visible


def read_telegram(part):
    text, entities = to_entities(part)
    units = text.encode("utf-16-le")
    for entity in reversed(entities):
        start = 2 * entity["offset"]
        end = 2 * (entity["offset"] + entity["length"])
        assert start < end <= 2 * utf16_length(text)
        if "url" in entity and entity["url"] != units[start:end].decode("utf-16-le"):
            units = units[:end] + f" ({entity['url']})".encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le")


DIALECTS = {
    "plain": (plain, plain),
    "slack": (to_mrkdwn, lambda part: read_slack(to_mrkdwn(part))),
    "discord": (to_markdown, lambda part: read_discord(to_markdown(part))),
    "telegram": (lambda part: to_entities(part)[0], read_telegram),
}
each_dialect = pytest.mark.parametrize(("render", "read"), DIALECTS.values(), ids=DIALECTS)

PIECES = [
    *"*_~`\\[]()<>|#&-:@!. \n\t",
    *["**", "__", "~~", "||", "```", "\n```\n", "\n\n", "\n> ", "\n- ", "\n1. ", "\n# ", "\n-|-\n", "    "],
    *["word", "a", "7", "é", "語", "🎈", "e\u0301", "@everyone", "<!here>", "<@1>", "&lt;", "[EMAIL_ADDRESS_1]"],
    *["https://a.example/", "b.example/", "](https://a.example/x_y)", "[label](https://a.example)", "**b**", "`c`"],
]
MARKDOWN = st.lists(st.sampled_from(PIECES) | st.sampled_from(PIECES) | st.text(max_size=3), max_size=60).map("".join)


def ink(text):
    return "".join(visible(text).split())


@given(MARKDOWN)
def test_parsing_keeps_every_letter_and_digit(markdown):
    # An entity stands for another character, and a fence's language is not shown.
    markdown = markdown.replace("&", "")
    document = parse(markdown)
    kept = plain(document) + "".join(span.language for span in document)
    lost = Counter(filter(str.isalnum, markdown)) - Counter(kept)
    assert not lost


@each_dialect
@given(MARKDOWN)
def test_the_reader_sees_exactly_the_documents_text(render, read, markdown):
    document = parse(markdown)
    assert visible(read(document)) == visible(plain(document))


@each_dialect
@given(MARKDOWN, st.integers(40, 120))
def test_splitting_loses_no_character_and_breaks_no_limit(render, read, markdown, limit):
    document = parse(markdown)
    document = tables_as_text(document, "labelled")  # or a repeated heading would count twice
    parts = split(document, limit, render)
    assert all(utf16_length(render(part)) <= limit and plain(part).strip() for part in parts)
    assert ink("".join(map(read, parts))) == ink(plain(document))


@each_dialect
def test_markup_left_open_is_shown(render, read):
    text = "Set max_wait if a < b && c > 2*d, see `run"
    assert read(parse(text)) == text


@each_dialect
def test_markup_in_a_restored_value_is_text(render, read):
    text = "> *a* _b_ ~c~ ~~d~~ `e` ||f|| [g](https://a.example) <@U1> &amp;\n# h\n```i```"
    assert read((Span(text),)) == text


@each_dialect
def test_a_bare_url_stays_intact(render, read):
    url = "https://example.com/_a_/~b~/c_(d)?e=*f*1"
    assert url in render(parse(f"see _this_ and **{url}**."))


@given(MARKDOWN)
def test_a_reader_of_standard_markdown_sees_the_documents_words(markdown):
    document = parse(markdown)
    words = "".join(span.text for span in document if span.role not in ("marker", "border"))
    assert ink(read_commonmark(to_commonmark(document), layout=False)) == ink(words)


def test_standard_markdown():
    markdown = (
        "## a\n\n1. **b** `c<`\n   - [d](https://a.example)\n\n> e\n\n```py\nf\n```\n\n| **g** |\n| --: |\n| 1\\|2 |"
    )
    assert to_commonmark(parse(markdown)) == markdown
    value = "# *a* _b_ ~~c~~ `d` [e](https://a.example) ![f](g) !https://a.example/x_y <b> &amp;\n1. h\n[i]: j\n---"
    assert read_commonmark(to_commonmark((Span(value),))) == value


def test_slack():
    markdown = "**a** *b* ~~c~~ `d<` [e](https://a.example/?x&y) snake_case_name\n> f\n```py\ng\n```"
    assert to_mrkdwn(parse(markdown)) == (
        "*a* _b_ ~c~ `d&lt;` <https://a.example/?x&amp;y|e> snake_case_name\n\n> f\n\n```\ng\n```"
    )


def test_discord():
    markdown = "**a** *b* ~~c~~ `d<` [e](https://a.example)\n> f\n```py\ng\n```"
    assert to_markdown(parse(markdown)) == "**a** *b* ~~c~~ `d<` [e](<https://a.example>)\n\n> f\n\n```py\ng\n```"


def test_telegram():
    assert to_entities(parse("🎈 **a *b*** [c](https://a.example)\n```py\nd\n```")) == (
        "🎈 a b c\n\nd",
        [
            {"type": "bold", "offset": 3, "length": 3},
            {"type": "italic", "offset": 5, "length": 1},
            {"type": "text_link", "offset": 7, "length": 1, "url": "https://a.example"},
            {"type": "pre", "offset": 10, "length": 1, "language": "py"},
        ],
    )


def test_telegram_spells_links_out_when_it_would_drop_them():
    text, entities = to_entities(parse("[a](https://a.example) " * (MAX_ENTITIES + 1) + "@amy_lee"))
    assert text.count("https://a.example") == MAX_ENTITIES + 1
    assert [entity["type"] for entity in entities] == ["code"]


def test_mentions_are_inert():
    document = parse("<!channel> <!subteam^S1> <@U1> <@12> <@&34> @everyone @here @amy_lee, jo@example.com")
    assert "<" not in to_mrkdwn(document)
    assert not re.search(r"@(everyone|here|&?\d)", to_markdown(document))
    text, entities = to_entities(document)
    as_code = {text[each["offset"] :][: each["length"]] for each in entities if each["type"] == "code"}
    assert "@amy_lee" in as_code
    assert "@example" not in as_code


def test_the_readers_do_see_markup():
    assert read_slack("*a* _b_ `c` <!here> <https://a.example|d>") == "a b c {ping !here} d (https://a.example)"
    assert read_discord("**a** _b_ ||c|| @here \\*") == "a b c {ping @here} *"
