"""Reads a web page as Markdown."""

import re

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from adapters.files.contents import Contents
from adapters.files.markdown import without_strikes_in_values

# Emphasis and escapes are left out, since a mark in the middle of a value would hide it from the gates.
_CONVERTER = MarkdownConverter(
    strip=["b", "strong", "i", "em"],
    heading_style="ATX",
    escape_asterisks=False,
    escape_underscores=False,
    table_infer_header=True,
    # A line break of the source is a space, as in a browser. Left in, it would split a number that has spaces.
    wrap=True,
    wrap_width=None,
)
_KEEPS_LINES = re.compile(r"white-space:\s*pre", re.IGNORECASE)


def read_html(source: str) -> Contents:
    page = BeautifulSoup(source, "html.parser")
    for unseen in page.select("script, style, template, [hidden], input[type=hidden], input[type=password]"):
        unseen.extract()
    for field in page.select("input"):
        field.replace_with(_filled_in(field))
    for choice in page.select("select:has(option[selected]) option:not([selected])"):
        choice.extract()
    pictures = page.select("img")
    has_silent_picture = any(not each.has_attr("alt") for each in pictures)
    for picture in pictures:
        picture.replace_with(f"(picture: {picture['alt']})" if picture.get("alt") else "")
    page.smooth()
    for block in page.find_all(["div", "p"], style=_KEEPS_LINES):
        if "\n" in block.get_text().strip():
            block.name = "pre"
    text = re.sub(r"\n\s*\n", "\n\n", _CONVERTER.convert_soup(page)).strip()
    text = without_strikes_in_values(text)
    return Contents(text=text, left_out=("pictures",) if has_silent_picture else ())


def _filled_in(field: Tag) -> str:
    if field.get("type") in ("checkbox", "radio"):
        return "[x] " if field.has_attr("checked") else "[ ] "
    return f" {field.get('value', '')} "
