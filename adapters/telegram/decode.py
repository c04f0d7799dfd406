"""What a Telegram message shows, as plain text."""

from adapters.telegram.payloads import Content, Entity
from adapters.telegram.structured import buttons, described, rich_text


def readable(content: Content) -> str:
    fields = content.model_extra or {}
    kind = described(fields) or ("[GIF]" if content.animation else "")
    text = rich_text(content.rich_message) if content.rich_message else _spelled_out(content)
    return "\n".join(filter(None, (kind, text, buttons(fields))))


def covered(content: Content, entity: Entity) -> str:
    """The text under an entity, whose offsets count UTF-16 units."""
    return _slice(_units(content), entity.offset, entity.offset + entity.length)


def _units(content: Content) -> bytes:
    return content.text.encode("utf-16-le", "surrogatepass")  # JSON can spell half an emoji


def _slice(units: bytes, start: int, end: int) -> str:
    return units[2 * start : 2 * end].decode("utf-16-le", "replace")


def _spelled_out(content: Content) -> str:
    """With each hidden link target, and with an @ before the name of a mentioned person who has no username."""
    links = [each for each in content.entities if each.url]
    people = [each for each in content.entities if each.user]
    if not (links or people):
        return content.text
    units = _units(content)
    insertions = [(each.offset, "@") for each in people if _slice(units, each.offset, each.offset + 1) != "@"]
    # A link whose style changes midway arrives in pieces: its target follows the last.
    starts = {(each.offset, each.url) for each in links}
    for link in links:
        end = link.offset + link.length
        if (end, link.url) not in starts and _slice(units, link.offset, end) != link.url:
            insertions.append((end, f" ({link.url})"))
    pieces = []
    done = 0
    for position, inserted in sorted(insertions):
        pieces += [_slice(units, done, position), inserted]
        done = position
    return "".join(pieces) + _slice(units, done, len(units))
