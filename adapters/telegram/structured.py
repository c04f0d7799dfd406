"""Telegram's messages that are neither text nor a file, as text that keeps their structure."""

from typing import Any

# The fields of a rich message that a reader sees, in reading order.
RICH_BLOCKS = ("summary", "label", "blocks", "items", "buttons", "caption", "credit")
RICH_INLINE = ("text", "expression", "alternative_text", "button")
RICH_TARGETS = ("url", "email_address", "phone_number")
RICH_MEDIA = ("photo", "video", "animation", "audio", "voice_note", "document")
MAX_SPAN = 20
NOT_SHOWN_TO_BOTS = {
    "story": "story",
    "paid_media": "paid media",
    "giveaway": "giveaway",
    "giveaway_winners": "giveaway's winners",
}


def rich_text(node: Any, separator: str = "") -> str:
    if isinstance(node, list):
        return separator.join(rich_text(each, " | " if separator else "") for each in node)
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    text = "".join(rich_text(node.get(name)) for name in RICH_INLINE)
    text += "".join(f" ({node[name]})" for name in RICH_TARGETS if node.get(name, text) != text)
    match node:
        case {"cells": list(rows)}:
            text = _table(rows)
        case {"type": "pre"}:
            text = f"```\n{text}\n```"
        case {"location": {"latitude": latitude, "longitude": longitude}}:
            text = f"[map: {latitude}, {longitude}]"
        case {"type": kind} if kind in RICH_MEDIA:
            text = f"[{kind}, which cannot be read inside a rich message]"
        case {"has_checkbox": True}:
            text = "[x]" if node.get("is_checked") else "[ ]"
    blocks = (
        rich_text(node.get(name), "" if name in ("summary", "caption", "credit") else "\n") for name in RICH_BLOCKS
    )
    return (" " if "label" in node else "\n").join(filter(None, (text, *blocks)))


def described(fields: dict[str, Any]) -> str:
    """Nothing for a service message, nor for a kind that is yet to be invented, which looks just like one."""
    match fields:
        case {"sticker": dict(sticker)}:
            return f"[sticker {sticker['emoji']}]" if "emoji" in sticker else "[sticker]"
        case {"poll": {"question": question, "options": list(options), **rest}}:
            heading = f"[{'closed poll' if rest.get('is_closed') else 'poll'}] {question}"
            return "\n".join(filter(None, [heading, rich_text(rest.get("description")), *map(_option, options)]))
        case {"checklist": {"title": title, "tasks": list(tasks)}}:
            return "\n".join([f"[checklist] {title}", *map(_task, tasks)])
        case {"venue": {"title": title, "address": address}}:
            return f"[place: {title}, {address}]"
        case {"location": {"latitude": latitude, "longitude": longitude}}:
            return f"[location: {latitude}, {longitude}]"
        case {"contact": {"first_name": first_name, "phone_number": number, **rest}}:
            name = f"{first_name} {rest.get('last_name', '')}".strip()
            return f"[contact]\nname: {name}\nphone: {number}"
        case {"dice": {"emoji": emoji, "value": value}}:
            return f"[{emoji} shows {value}]"
        case {"game": {"title": title, "description": description}}:
            return f"[game] {title}\n{description}"
        case {"invoice": {"title": title, "description": description, "currency": currency, "total_amount": amount}}:
            return f"[invoice] {title}\n{description}\ntotal: {amount}, in the smallest unit of {currency}"
    return next((f"[{name}, which bots cannot read]" for kind, name in NOT_SHOWN_TO_BOTS.items() if kind in fields), "")


def buttons(fields: dict[str, Any]) -> str:
    """Those under another bot's post."""
    match fields:
        case {"reply_markup": {"inline_keyboard": list(rows)}} if rows:
            return f"[buttons: {rich_text(rows, ' | ')}]"
    return ""


def _option(option: Any) -> str:
    match option:
        case {"text": text, "voter_count": int(votes)}:
            return f"- {text} (votes: {votes})"
    return f"- {rich_text(option)}"


def _task(task: Any) -> str:
    is_done = isinstance(task, dict) and task.get("completion_date")
    return f"- [{'x' if is_done else ' '}] {rich_text(task)}"


def _table(rows: list[Any]) -> str:
    """In Markdown, with every cell under its heading, since a heading tells the gates what its column holds."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row if isinstance(row, list) else ():
            while column in grid[number]:
                column += 1
            columns = range(column, column + _span(cell, "colspan"))
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(columns, ""))
            grid[number][column] = " ".join(rich_text(cell).split()).replace("|", "\\|")
    width = max((max(row, default=0) + 1 for row in grid), default=0)
    lines = [f"| {' | '.join(row.get(column, '') for column in range(width))} |" for row in grid]
    return "\n".join([*lines[:1], "|" + " --- |" * width, *lines[1:]]) if lines else ""


def _span(cell: Any, name: str) -> int:
    span = cell.get(name) if isinstance(cell, dict) else None
    return min(max(span, 1), MAX_SPAN) if isinstance(span, int) else 1
