from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from adapters.markup.document import Span
from adapters.markup.html import to_html
from adapters.markup.parse import parse


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text = ""
        self.tags = set()
        self.attributes = []
        self.feed(html)
        self.close()

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs


def test_styles_and_links():
    assert to_html(parse("> **a** `<b>`")) == "<blockquote><strong>a</strong> <code>&lt;b&gt;</code></blockquote>"
    page = Page(to_html(parse("[a](mailto:jo@example.com), (https://example.com/a_(b)?c&d).")))
    targets = [value for name, value in page.attributes if name == "href"]
    assert targets == ["mailto:jo@example.com", "https://example.com/a_(b)?c&d"]


def test_another_scheme_is_shown_as_text():
    assert to_html((Span("a", link="javascript:alert(1)"),)) == "a (javascript:alert(1))"


PIECES = [*"\"'<>&*` \n", "<script>", "<img src=x>", "[a](", "![a](", ")", "https://a.example/", "data:", "```", "on=x"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_text_never_becomes_a_tag_or_an_attribute(markdown):
    document = parse(markdown)
    page = Page(to_html(document))
    assert page.text == "".join(span.text for span in document)
    assert page.tags <= {"a", "blockquote", "code", "em", "pre", "s", "strong"}
    for name, value in page.attributes:
        assert name in ("target", "rel", "class") or (name == "href" and value.startswith("https://"))
