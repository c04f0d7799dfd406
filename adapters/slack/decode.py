"""Slack's markup, layout blocks and tables as readable text."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from typing import Any

REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
MARKUP = re.compile("|".join([REFERENCE.pattern, *ENTITIES]))
_SHOWN = ("title", "caption", "text", "url")

Table = list[list[str]]
"""Rows of cells, each cell in Slack's markup."""
Part = str | Table
"""A piece of a message: text in Slack's markup, or a table."""


def parts_of(blocks: list[Any]) -> Iterator[Part]:
    """What layout blocks show, in reading order."""
    pending: list[Any] = [blocks]
    while pending:
        match pending.pop():
            case list(children):
                pending += reversed(children)
            case {"type": "table" | "data_table", "rows": list(rows)}:
                yield [[_cell(cell) for cell in row] for row in rows if isinstance(row, list)]
            case {"type": "rich_text"} as rich_text:
                yield _rich_text(rich_text)
            case {"type": "context_actions"}:
                pass
            case {"type": "button", "text": {"text": str(label)}} as button:
                yield " ".join(filter(None, [f"[button: {label}]", str(button.get("url") or "")]))
            case {"type": "image", "alt_text": str(description)}:
                yield f"[image: {description}]"
            case {"task_id": _, "title": str(title), "status": str(status)} as task:
                yield f"{title} ({status.replace('_', ' ')})"
                pending += [task.get("output"), task.get("details")]
            case {"segments": list(points)}:
                yield [["label", "value"], *_points(points)]
            case {"name": str(name), "data": list(points)}:
                yield [["label", escape(name, quote=False)], *_points(points)]
            case dict(node):
                yield from (node[key] for key in _SHOWN if isinstance(node.get(key), str))
                # What a button stands beside comes before it, and a form's label before its field.
                pending += [node[key] for key in sorted(node, key=_reading_order)][::-1]


def _reading_order(key: str) -> int:
    return {"title": -2, "label": -2, "text": -1, "accessory": 1, "actions": 1}.get(key, 0)


def _points(points: list[Any]) -> Table:
    """A chart's values."""
    pairs = ((point.get("label", ""), point.get("value", "")) for point in points if isinstance(point, dict))
    return [[escape(str(each), quote=False) for each in pair] for pair in pairs]


def words_in(markup: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", markup))


def markup_of(parts: Iterable[Part]) -> str:
    """All the markup in the parts, to search for mentions."""
    return "\n".join(part if isinstance(part, str) else "\n".join(map(" ".join, part)) for part in parts)


def readable(parts: Iterable[Part], name_of: Callable[[str], str]) -> str:
    texts = (decode(part, name_of) if isinstance(part, str) else _markdown_table(part, name_of) for part in parts)
    return "\n".join(filter(None, texts)).strip()


def mentioned_ids(text: str) -> list[str]:
    """The users and channels that the text refers to."""
    return [target[1:] for target, _ in REFERENCE.findall(text) if target[0] in "@#"]


def decode(text: str, name_of: Callable[[str], str]) -> str:
    """Decodes markup in one pass, so that neither a name nor an escaped bracket is read as markup.

    `name_of` gives the name of a user or channel, or "" if it is unknown.
    """
    if "<" not in text and "&" not in text:
        return text

    def replace(match: re.Match[str]) -> str:
        return ENTITIES.get(match[0]) or _spell_out(_unescape(match[1]), _unescape(match[2] or ""), name_of)

    return MARKUP.sub(replace, text)


def _spell_out(target: str, label: str, name_of: Callable[[str], str]) -> str:
    sigil = target[0]
    rest = target[1:]
    if sigil in "@#":
        return sigil + (name_of(rest) or label or rest)
    if sigil == "!":  # everyone here, a user group or a date
        if rest.startswith("date^"):
            return label or rest
        return "@" + (label.removeprefix("@") or rest.removeprefix("subteam^"))
    address = target.removeprefix("mailto:").removeprefix("tel:")
    if not label:
        return address
    # Slack links an address, a host name or a phone number by itself. Those read as they were typed.
    as_typed = target in (label, f"mailto:{label}", f"http://{label}", "tel:" + re.sub(r"[^0-9+]", "", label))
    return label if as_typed or address == label else f"{label} ({address})"


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _cell(cell: Any) -> str:
    """An empty cell is null. A number may come without the text that is shown for it."""
    if not isinstance(cell, dict):
        return ""
    if "elements" in cell:
        return _rich_text(cell)
    shown = cell.get("text", cell.get("value"))
    return "" if shown is None else escape(str(shown), quote=False)


def _rich_text(root: Any) -> str:
    """A `rich_text` tree as markup. The pieces of a line are joined, since a change of style can split a value."""
    pieces: list[str] = []
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        if not isinstance(node, dict):
            continue
        # Plain text is tested first, because a pasted table has thousands of such nodes.
        if node.get("type") == "text":
            pieces.append(escape(str(node.get("text") or ""), quote=False))
        elif isinstance(children := node.get("elements"), list):
            if pieces and pieces[-1] != "\n":
                pieces.append("\n")
            pending += (_list_items(node) if node.get("type") == "rich_text_list" else children)[::-1]
        else:
            pieces.append(_inline(node))
    return "".join(pieces).strip()


def _list_items(node: dict[str, Any]) -> list[Any]:
    """Each item with its bullet or number in front."""
    indent = "    " * min(depth, 8) if isinstance(depth := node.get("indent"), int) else ""
    items = (item.get("elements") for item in node["elements"] if isinstance(item, dict))
    return [
        {
            "elements": [
                {"type": "text", "text": indent + (f"{number}. " if node.get("style") == "ordered" else "• ")},
                *item,
            ]
        }
        for number, item in enumerate(items, 1)
        if isinstance(item, list)
    ]


def _inline(element: dict[str, Any]) -> str:
    match element:
        case {"url": str(url), "type": "link"}:
            label = escape(str(element.get("text") or ""), quote=False)
            return f"<{escape(url, quote=False).replace('|', '%7C')}|{label}>" if url else label
        case {"text": str(text)} | {"fallback": str(text)} | {"value": str(text)}:
            return escape(text, quote=False)
        case {"user_id": str(user)}:
            return f"<@{user}>"
        case {"channel_id": str(channel)}:
            return f"<#{channel}>"
        case {"usergroup_id": str(group)} | {"range": str(group)}:
            return f"<!{group}>"
        case {"type": "emoji", "name": str(name)}:
            return f":{name}:"
    return ""


def _markdown_table(table: Table, name_of: Callable[[str], str]) -> str:
    """Keeps each row on one line and each cell in its column, which is how redaction knows a cell's heading."""
    if not table:
        return ""
    lines = []
    for row in table:
        cells = (decode(cell, name_of).replace("|", "\\|") for cell in row)
        lines.append(f"| {' | '.join('; '.join(cell.splitlines()) for cell in cells)} |")
    lines.insert(1, "|" + " --- |" * len(table[0]))
    return "\n" + "\n".join(lines) + "\n"
