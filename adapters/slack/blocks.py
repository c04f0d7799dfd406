"""A message in Block Kit: Markdown, tables, plans and buttons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from adapters.adapter import Outgoing, Step
from adapters.buttons import Buttons, buttons_for
from adapters.markup.commonmark import to_commonmark
from adapters.markup.document import Document, Span, plain
from adapters.markup.lines import ZERO_WIDTH_SPACE
from adapters.markup.split import split
from adapters.markup.tables import Table, blocks_of, labelled, tables_as_text
from adapters.slack.api import Json
from adapters.slack.render import to_mrkdwn

SECTION_LIMIT = 3000
TEXT_BYTES = 4000
"""What an edit takes as `text`. Blocks hold more."""
TABLE_ROWS = 100
TABLE_COLUMNS = 20
TASK_TITLE_LENGTH = 250
FEEDBACK_ACTION = "gatehouse:feedback"
BAD = "bad"
TASK_STATES = {"pending": "pending", "running": "in_progress", "done": "complete", "failed": "error"}

_PING = re.compile(r"<(?=!(?:here|channel|everyone|subteam)|@[UW])|(?<!\w)@(?=(?:here|channel|everyone)\b)")
_CELL_STYLES = ("bold", "italic", "strike", "code")


@dataclass(frozen=True)
class Layout:
    text: str
    """The whole message in mrkdwn. Beside blocks, Slack uses it only for notifications."""
    blocks: list[Json]
    plain_blocks: list[Json]
    """The same in the oldest kinds of block, for when Slack refuses `blocks`."""

    def arguments(self, blocks: list[Json]) -> Json:
        text = self.text.encode()[:TEXT_BYTES].decode(errors="ignore") if blocks else self.text
        return {"text": text, "blocks": blocks}


def layout_of(outgoing: Outgoing, *, feedback: bool) -> Layout:
    as_text = tables_as_text(outgoing.part, "aligned")
    text = to_mrkdwn(as_text)
    plain_blocks = _sections(as_text) if outgoing.approval or len(text.encode()) > TEXT_BYTES else []
    if outgoing.approval:
        plain_blocks.append(_actions(buttons_for(outgoing.approval)))
    if outgoing.plan:
        title = plain(outgoing.part).partition("\n")[0].rstrip(":：")
        return Layout(text, [_plan(title, outgoing.plan)], plain_blocks)
    if outgoing.approval or (outgoing.kind == "notice" and not plain_blocks):
        return Layout(text, plain_blocks, plain_blocks)
    return Layout(text, [*_content(outgoing.part), *closing_blocks(outgoing, feedback=feedback)], plain_blocks)


def closing_blocks(outgoing: Outgoing, *, feedback: bool) -> list[Json]:
    """The feedback buttons, under an answer's last part."""
    if not (feedback and outgoing.kind == "answer" and not outgoing.following):
        return []
    buttons = {
        "type": "feedback_buttons",
        "action_id": FEEDBACK_ACTION,
        "positive_button": {"text": _plain_text("👍"), "value": "good", "accessibility_label": "Good answer"},
        "negative_button": {"text": _plain_text("👎"), "value": BAD, "accessibility_label": "Bad answer"},
    }
    return [{"type": "context_actions", "elements": [buttons]}]


def to_markdown(part: Document) -> str:
    """Only a span that names a user notifies. Code cannot be escaped, so any other mention is broken up."""
    inert = tuple(replace(span, text=_PING.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", span.text)) for span in part)
    return to_commonmark(inert, lambda span: f"<@{span.mention}>")


def _content(part: Document) -> Iterator[Json]:
    for block in blocks_of(part):
        if isinstance(block, Table) and len(block.aligns) <= TABLE_COLUMNS:
            yield from _tables(block)
        elif markdown := to_markdown(labelled(block) if isinstance(block, Table) else block):
            yield {"type": "markdown", "text": markdown}


def _tables(table: Table) -> Iterator[Json]:
    heading, *rows = ([_cell(cell) for cell in row] for row in table.rows)
    settings = [{"align": align, "is_wrapped": True} for align in table.aligns]
    for start in range(0, len(rows) or 1, TABLE_ROWS - 1):
        yield {"type": "table", "column_settings": settings, "rows": [heading, *rows[start : start + TABLE_ROWS - 1]]}


def _cell(cell: Document) -> Json:
    if not any(span.styles or span.link or span.mention for span in cell):
        return {"type": "raw_text", "text": plain(cell) or " "}  # Slack refuses an empty text
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(map(_element, cell))}]}


def _element(span: Span) -> Json:
    if span.mention:
        return {"type": "user", "user_id": span.mention}
    element: Json = {"type": "link", "url": span.link} if span.link else {"type": "text"}
    if style := {name: True for name in _CELL_STYLES if name in span.styles}:
        element["style"] = style
    return element | {"text": span.text}


def _plan(title: str, steps: Sequence[Step]) -> Json:
    tasks = [
        {
            "type": "task_card",
            "task_id": step.id,
            "title": step.title[:TASK_TITLE_LENGTH] or "…",
            "status": TASK_STATES[step.state],
        }
        for step in steps
    ]
    return {"type": "plan", "title": title, "tasks": tasks}


def _sections(part: Document) -> list[Json]:
    # Without `verbatim`, a plain "@here" would notify. Without `expand`, the end would hide behind "see more".
    return [
        {"type": "section", "expand": True, "text": {"type": "mrkdwn", "verbatim": True, "text": to_mrkdwn(piece)}}
        for piece in split(part, SECTION_LIMIT, to_mrkdwn)
    ]


def _actions(buttons: Buttons) -> Json:
    elements = [{"type": "button", "action_id": data, "text": _plain_text(label)} for label, data in buttons.items()]
    return {"type": "actions", "elements": elements}


def _plain_text(text: str) -> Json:
    return {"type": "plain_text", "text": text}
