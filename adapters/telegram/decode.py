"""What a Telegram message shows, as plain text."""

from typing import Any

from adapters.telegram.payloads import Content, Entity

# The fields of a rich message that a reader sees, in reading order.
RICH_BLOCKS = ("summary", "label", "blocks", "items", "buttons", "cells", "caption", "credit")
RICH_INLINE = ("text", "expression", "alternative_text", "button")
RICH_TARGETS = ("url", "email_address", "phone_number")


def readable(content: Content) -> str:
    if content.rich_message:
        return _rich(content.rich_message)
    return "\n".join(filter(None, (_described(content), _with_link_targets(content))))


def covered(content: Content, entity: Entity) -> str:
    """The text under an entity, whose offsets count UTF-16 units."""
    return _slice(_units(content), entity.offset, entity.offset + entity.length)


def _units(content: Content) -> bytes:
    return content.text.encode("utf-16-le", "surrogatepass")  # JSON can spell half an emoji


def _slice(units: bytes, start: int, end: int) -> str:
    return units[2 * start : 2 * end].decode("utf-16-le", "replace")


def _with_link_targets(content: Content) -> str:
    links = sorted((each.offset + each.length, each.offset, each.url) for each in content.entities if each.url)
    if not links:
        return content.text
    # A link whose style changes midway arrives in pieces: its target follows the last.
    starts = {(start, url) for _, start, url in links}
    units = _units(content)
    pieces = []
    done = 0
    for end, start, url in links:
        if (end, url) not in starts and _slice(units, start, end) != url:
            pieces += [_slice(units, done, end), f" ({url})"]
            done = end
    return "".join(pieces) + _slice(units, done, len(units))


def _rich(node: Any, separator: str = "") -> str:
    if isinstance(node, list):
        return separator.join(_rich(each, " | " if separator else "") for each in node)
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    text = "".join(_rich(node.get(name)) for name in RICH_INLINE)
    text += "".join(f" ({node[name]})" for name in RICH_TARGETS if node.get(name, text) != text)
    blocks = (_rich(node.get(name), "" if name in ("summary", "caption", "credit") else "\n") for name in RICH_BLOCKS)
    return (" " if "label" in node else "\n").join(filter(None, (text, *blocks)))


def _described(content: Content) -> str:
    """A few words for what is neither text nor a file. Service messages, and kinds yet to be invented, get none."""
    match content.model_extra:
        case {"sticker": dict(sticker)}:
            return f"[sticker {sticker['emoji']}]" if "emoji" in sticker else "[sticker]"
        case {"poll": {"question": question, "options": list(options)}}:
            return f"[poll: {question} Options: {_rich(options, '; ')}]"
        case {"checklist": {"title": title, "tasks": list(tasks)}}:
            return f"[checklist: {title}. Tasks: {_rich(tasks, '; ')}]"
        case {"venue": {"title": title, "address": address}}:
            return f"[place: {title}, {address}]"
        case {"location": {"latitude": latitude, "longitude": longitude}}:
            return f"[location: {latitude}, {longitude}]"
        case {"contact": {"first_name": first_name, "phone_number": number, **rest}}:
            name = f"{first_name} {rest.get('last_name', '')}".strip()
            return f"[contact: {name}, phone {number}]"
        case {"dice": {"emoji": emoji, "value": value}}:
            return f"[{emoji} shows {value}]"
    return "[GIF]" if content.animation else ""
