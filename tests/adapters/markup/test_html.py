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
    assert (
        to_html(parse("> **a** `<b>`")) == "<blockquote><p><strong>a</strong> <code>&lt;b&gt;</code></p></blockquote>"
    )
    page = Page(to_html(parse("[a](mailto:jo@example.com), (https://example.com/a_(b)?c&d).")))
    targets = [value for name, value in page.attributes if name == "href"]
    assert targets == ["mailto:jo@example.com", "https://example.com/a_(b)?c&d"]


def test_another_scheme_is_shown_as_text():
    assert to_html((Span("a", link="javascript:alert(1)"),)) == "<p>a (javascript:alert(1))</p>"


def test_headings_lists_and_tables_are_real():
    assert to_html(parse("# a\n\n3. b\n   c\n   - d\n4. e\n\nf\n\n| g | h |\n|---|--:|\n| | <i> |")) == (
        '<h3><strong>a</strong></h3><ol><li value="3"><p>b<br>c</p><ul><li><p>d</p></li></ul></li>'
        '<li value="4"><p>e</p></li></ol><p>f</p><div class="table"><table>'
        '<thead><tr><th><strong>g</strong></th><th class="right"><strong>h</strong></th></tr></thead>'
        '<tbody><tr><td></td><td class="right">&lt;i&gt;</td></tr></tbody></table></div>'
    )


PIECES = [*"\"'<>&*` \n", "<script>", "<img src=x>", "[a](", "![a](", ")", "https://a.example/", "data:", "```", "on=x"]
PIECES += ["\n- ", "\n1. ", "\n# ", "|", "\n-|-\n"]
TAGS = "a blockquote br code div em h3 h4 li ol p pre s strong table tbody td th thead tr ul"


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_text_never_becomes_a_tag_or_an_attribute(markdown):
    document = parse(markdown)
    page = Page(to_html(document))
    words = "".join(span.text for span in document if span.role not in ("marker", "border"))
    assert "".join(page.text.split()) == "".join(words.split())
    assert page.tags <= set(TAGS.split())
    for name, value in page.attributes:
        assert name in ("target", "rel", "class", "value") or (name == "href" and value.startswith("https://"))
