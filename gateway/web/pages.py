"""The templates, which escape whatever they are given."""

from collections.abc import Mapping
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
    """It blocks, so that `render` will not."""
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)


def render(template: str, /, **values: Any) -> str:
    return TEMPLATES.get_template(template).render(values)


def marked(text: str, values: Mapping[str, str] | None = None) -> Markup:
    """The text with each placeholder, or the value that it stands for, marked."""
    pieces: list[str] = []
    done = 0
    for found in PLACEHOLDER.finditer(text):
        mark = Markup('<mark title="{0}">{1}</mark>').format(found[0], (values or {}).get(found[0], found[0]))
        pieces += [text[done : found.start()], mark]
        done = found.end()
    return Markup().join([*pieces, text[done:]])


TEMPLATES.filters["marked"] = marked
