"""The templates, which escape whatever they are given."""

from collections.abc import Iterable, Mapping
from typing import Any

import jinja2
from markupsafe import Markup

from gates.redaction.placeholders import PLACEHOLDER

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gateway.web"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def load_templates() -> None:
    """Reads the templates that are rendered on the event loop. Call it from a worker thread.

    The console's are rendered in threads, so each can wait for its first use.
    """
    for name in TEMPLATES.list_templates(filter_func=lambda name: not name.startswith("console/")):
        TEMPLATES.get_template(name)


def render(template: str, /, **values: Any) -> str:
    return TEMPLATES.get_template(template).render(values)


def marked(text: str, values: Mapping[str, str] | None = None) -> Markup:
    """The text with each placeholder, or the value that it stands for, marked."""
    mark = Markup('<mark title="{}">{}</mark>')
    shown = values or {}
    found = PLACEHOLDER.finditer(text)
    return spliced(text, ((*each.span(), mark.format(each[0], shown.get(each[0], each[0]))) for each in found))


def spliced(text: str, marks: Iterable[tuple[int, int, Markup]]) -> Markup:
    """The text, escaped, with each mark in the place of what lies between its start and end."""
    pieces: list[str] = []
    done = 0
    for start, end, mark in marks:
        pieces += [text[done:start], mark]
        done = end
    return Markup().join([*pieces, text[done:]])


TEMPLATES.filters["marked"] = marked
