"""Picks out a web page's main text. It parses a stranger's HTML, so it runs in a child process."""

from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag

from adapters.files.html import read_html

_UNSEEN = "script, style, template, noscript, svg, iframe, dialog, [aria-hidden=true]"
_AROUND_THE_TEXT = (
    "nav, aside, footer, button, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], "
    "[role=search], [role=dialog], [id*=cookie-banner i], [class*=cookie-banner i]"
)


def main_text(content: bytes, charset: str | None, url: str) -> str:
    """As Markdown under the page's title. Links are written whole, so that they can be followed."""
    page = BeautifulSoup(content, "html.parser", from_encoding=charset)
    title = " ".join(page.title.extract().get_text().split()) if page.title else ""
    for each in page.select(f"head, {_UNSEEN}, {_AROUND_THE_TEXT}"):
        # Without its closing tag, which is optional, the head holds the body.
        if not (each.name == "head" and each.find(["body", "p", "div"])):
            each.extract()
    main = _main_part(page)
    for link in main.select("a[href]"):
        with suppress(ValueError):
            link["href"] = urljoin(url, str(link["href"]))
    text = read_html(str(main)).text
    return f"{title}\n\n{text}".strip() if text else ""


def _main_part(page: BeautifulSoup) -> Tag:
    """What the page marks as its content, unless that is a small part of it, as a teaser is."""
    length = len(page.get_text(strip=True))
    for selector, share in (("article", 0.6), ("main, [role=main]", 0.2)):
        marked = page.select(selector, limit=20)
        largest = max(marked, key=lambda each: len(each.get_text(strip=True)), default=None)
        if largest and len(largest.get_text(strip=True)) >= length * share:
            return largest
    for header in page.select("body > header"):
        header.extract()
    return page
