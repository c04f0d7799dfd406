"""The templates, which escape whatever they are given."""

from typing import Any

import jinja2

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
