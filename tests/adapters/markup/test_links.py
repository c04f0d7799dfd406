import pytest

from adapters.markup.document import plain
from adapters.markup.links import URL, disarm_links, has_links
from adapters.markup.parse import parse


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
