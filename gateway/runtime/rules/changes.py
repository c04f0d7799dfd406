"""Compares texts of rules, and merges two edits rule by rule: a merge by lines fails when both add at the end."""

import difflib

from gateway.config.layers import RULES
from gateway.config.lines import line_in_toml
from gateway.runtime.rules.draft import tables_of
from gateway.runtime.rules.text import kinds_of, lines_of

_MAX_NAMES_LISTED = 5


def summary(old: str, new: str) -> str:
    """Such as "added spam; removed links"."""
    was, now = ({_name(table): table for table in tables_of(text)} for text in (old, new))
    groups = {
        "added": [name for name in now if name not in was],
        "changed": [name for name in now if name in was and was[name] != now[name]],
        "removed": [name for name in was if name not in now],
    }
    parts = [f"{verb} {_some(names)}" for verb, names in groups.items() if names]
    if [name for name in was if name in now] != [name for name in now if name in was]:
        parts.append("changed the order")
    return "; ".join(parts) or ("changed comments or layout" if old != new else "no rules")


def differences(old: str, new: str) -> list[str]:
    """The lines of a unified diff, without its heading."""
    return list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[2:]


def merged(base: str, ours: str, theirs: str) -> str:
    """A rule that both have changed appears twice, so the result cannot be saved until somebody has chosen one."""
    was, mine, other = map(_blocks, (base, ours, theirs))
    reordered = [name for name in was if name in mine] != [name for name in mine if name in was]
    order, others = (list(mine), list(other)) if reordered else (list(other), list(mine))
    for index, name in enumerate(others):
        if name not in order:
            following = next((each for each in others[index:] if each in order), None)
            order.insert(len(order) if following is None else order.index(following), name)
    blocks: list[str] = []
    for name in order:
        changed = [block for block in (other.get(name), mine.get(name)) if block != was.get(name)]
        blocks += dict.fromkeys(filter(None, changed or [was[name]]))
    return "\n".join(blocks)


def _blocks(text: str) -> dict[str, str]:
    """Each rule by its name, with the comments above it."""
    lines = lines_of(text)
    kinds = kinds_of(text)
    tables = tables_of(text)
    starts = [(line_in_toml(text, (*RULES, index)) or 1) - 1 for index in range(1, len(tables))]
    for index, start in enumerate(starts):
        while kinds[start - 1] == "comment":
            starts[index] = start = start - 1
    blocks: dict[str, str] = {}
    for table, start, stop in zip(tables or [{}], [0, *starts], [*starts, len(lines)], strict=True):
        if block := "".join(lines[start:stop]).strip():
            name = _name(table)
            blocks[name] = f"{blocks[name]}\n{block}\n" if name in blocks else f"{block}\n"
    return blocks


def _name(table: object) -> str:
    return str(table.get("name", "")) if isinstance(table, dict) else ""


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MAX_NAMES_LISTED]) + (
        f" and {len(names) - _MAX_NAMES_LISTED} more" if len(names) > _MAX_NAMES_LISTED else ""
    )
