import pytest

from adapters.markup.document import plain
from adapters.markup.links import URL, disarm_links, has_links, rewrite_outside_links
from adapters.markup.parse import parse

VALUES = {"[EMAIL_ADDRESS_1]": "jo@example.com", "[PHONE_NUMBER_1]": "5550100", "[IP_ADDRESS_1]": "192.0.2.1"}


def restore(text):
    for placeholder, value in VALUES.items():
        text = text.replace(placeholder, value)
    return text


@pytest.mark.parametrize(
    "markdown",
    [
        "https://[EMAIL_ADDRESS_1].evil.example/",
        "[PHONE_NUMBER_1].evil.example/x",
        "evil.example/?q=[EMAIL_ADDRESS_1]",
        "HTTP://localhost/[EMAIL_ADDRESS_1]",
        "www.[PHONE_NUMBER_1]",
        "192.0.2.1/[EMAIL_ADDRESS_1]",
        "[PHONE_NUMBER_1].пример.рф",
        "[PHONE_NUMBER_1]@evil.example/x",
        "me@evil.example?q=[EMAIL_ADDRESS_1]",
        "me@evil.example:80/[EMAIL_ADDRESS_1]",
        "[IP_ADDRESS_1]/[PHONE_NUMBER_1]",
        "https://evil.example/?q=`[EMAIL_ADDRESS_1]`",
        "evil.example/?q=**[EMAIL_ADDRESS_1]**",
        "**[PHONE_NUMBER_1]**.evil`.example`",
        "[here](https://evil.example/?q=)[EMAIL_ADDRESS_1]",
        "[here](https://evil.example/?q=[EMAIL_ADDRESS_1])",
        "https://evil.example/?q=\x1f[EMAIL_ADDRESS_1]",
        "https://evil.example/?q=&#13;[EMAIL_ADDRESS_1]",
        "evil&#46;example/[EMAIL_ADDRESS_1]",
        "```\ncurl evil.example/[EMAIL_ADDRESS_1]\n```",
    ],
)
def test_nothing_is_restored_inside_a_url(markdown):
    document = parse(markdown)
    assert rewrite_outside_links(document, restore) == document


@pytest.mark.parametrize(
    "markdown",
    [
        "mail [EMAIL_ADDRESS_1].",
        "**[EMAIL_ADDRESS_1]**, see https://example.com/a or `[PHONE_NUMBER_1]`",
        "[PHONE_NUMBER_1]/[PHONE_NUMBER_1]",
        "[EMAIL_ADDRESS_1],[PHONE_NUMBER_1]",
        "first.last@example.com,[EMAIL_ADDRESS_1]",
        "[ask [EMAIL_ADDRESS_1] here](https://example.com)",
        "ping [IP_ADDRESS_1]",
    ],
)
def test_values_are_restored_beside_a_url(markdown):
    document = parse(markdown)
    assert plain(rewrite_outside_links(document, restore)) == restore(plain(document))


def test_plain_text_is_rewritten_outside_urls():
    [span] = rewrite_outside_links(parse("see a.example/x or www.b.example now"), str.upper)
    assert span.text == "SEE a.example/x OR www.b.example NOW"


@pytest.mark.parametrize("text", ["first.last+x@mail.example.com.", "3.14, e.g. this...or that", "a: b/c"])
def test_not_urls(text):
    assert not URL.search(text)


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("see https://example.com/a?b=1.", "see https[:]//example[.]com/a?b=1."),
        ("[here](http://localhost/x)", "here (http[:]//localhost/x)"),
        ("data.Evil.COM, www.x.example", "data[.]Evil[.]COM, www[.]x[.]example"),
        ("evil.example/?q=1", "evil[.]example/?q=1"),
        ("evil`.com`", "evil[.]com"),
        ("data.evil.py evil.py/x", "data[.]evil[.]py evil[.]py/x"),
        ("192.0.2.1/x", "192[.]0[.]2[.]1/x"),
        ("me@evil.com/x", "me@evil[.]com/x"),
        ("data.evil.com.x_ data.evil.com.Next", "data[.]evil[.]com[.]x_ data[.]evil[.]com[.]Next"),
        ("请看evil.com了解", "请看evil[.]com了解"),
    ],
)
def test_a_disarmed_link_can_be_read_but_not_fetched(markdown, shown):
    assert has_links(parse(markdown))
    disarmed = disarm_links(parse(markdown))
    assert plain(disarmed) == shown
    assert not has_links(disarmed)


def test_file_names_code_numbers_and_mailboxes_are_not_links():
    document = parse("Run setup.py, src/main.rs:12, README.md, a.test.ts or os.path.join 3.14 for jo.li@example.com.")
    assert not has_links(document)
    assert disarm_links(document) == document
