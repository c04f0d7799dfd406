"""Compares texts of a section, and merges two edits: by rule or setting, since both often add at the end."""

import difflib
from collections.abc import Mapping

from gateway.config.lines import line_in_toml
from gateway.runtime.rules.draft import tables_of
from gateway.runtime.rules.sections import CHATS, RULES, Section
from gateway.runtime.rules.tables import Conflict, merged_tables, table_in, with_table
from gateway.runtime.rules.text import kinds_of, lines_of

_MAX_NAMES_LISTED = 5


def summary(old: str, new: str, section: Section = RULES) -> str:
    """Such as "added spam; removed links"."""
    was, now = (_by_name(text, section) for text in (old, new))
    groups = {
        "added": [name for name in now if name not in was],
        "changed": [name for name in now if name in was and was[name] != now[name]],
        "removed": [name for name in was if name not in now],
    }
    parts = [f"{verb} {_some(names)}" for verb, names in groups.items() if names]
    if section.is_rules and [name for name in was if name in now] != [name for name in now if name in was]:
        parts.append("changed the order")
    nothing = "no rules" if section.is_rules else "no settings" if section is CHATS else "the defaults"
    return "; ".join(parts) or ("changed comments or layout" if old != new else nothing)


def differences(old: str, new: str) -> list[str]:
    """The lines of a unified diff, without its heading."""
    return list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[2:]


def merged(
    base: str, ours: str, theirs: str, choices: Mapping[Conflict, bool], section: Section = RULES
) -> tuple[str, list[Conflict]]:
    """Both edits, and the conflicts that `choices` does not settle. There True takes ours."""
    if base == theirs:
        return ours, []
    if not section.is_rules:
        tables = (table_in(each, section) for each in (base, ours, theirs))
        table, conflicts = merged_tables(next(tables), next(tables), next(tables), choices)
        return with_table(theirs, section, table), conflicts
    was, mine, other = map(blocks_of, (base, ours, theirs))
    conflicts = []

    def settle(conflict: Conflict) -> bool:
        if conflict not in choices:
            conflicts.append(conflict)
        return choices.get(conflict, True)

    common = [[name for name in each if name in was and name in mine and name in other] for each in (was, mine, other)]
    in_our_order = common[1] != common[0]
    if in_our_order and common[2] not in common[:2]:
        in_our_order = settle(Conflict("the order", ", ".join(mine), ", ".join(other)))
    blocks = []
    for name in _interleaved(list(mine), list(other)) if in_our_order else _interleaved(list(other), list(mine)):
        old, our, their = (each.get(name, "") for each in (was, mine, other))
        takes_ours = our != old and (their in (old, our) or settle(Conflict(name, our, their)))
        blocks.append(our if takes_ours else their)
    return "\n".join(filter(None, blocks)), conflicts


def blocks_of(text: str) -> dict[str, str]:
    """Each rule by its name, with the comments above it."""
    lines = lines_of(text)
    kinds = kinds_of(text)
    tables = tables_of(text)
    starts = [(line_in_toml(text, (*RULES.key, index)) or 1) - 1 for index in range(1, len(tables))]
    for index, start in enumerate(starts):
        while kinds[start - 1] == "comment":
            starts[index] = start = start - 1
    blocks: dict[str, str] = {}
    for table, start, stop in zip(tables or [{}], [0, *starts], [*starts, len(lines)], strict=True):
        if block := "".join(lines[start:stop]).strip():
            name = name_of(table)
            blocks[name] = f"{blocks[name]}\n{block}\n" if name in blocks else f"{block}\n"
    return blocks


def name_of(table: object) -> str:
    """A rule that is made from a recipe need not have a name of its own."""
    return str(table.get("name", table.get("recipe", ""))) if isinstance(table, dict) else ""


def _interleaved(order: list[str], others: list[str]) -> list[str]:
    """Each of `others` that is new to `order` goes before the one that follows it there."""
    for index, name in enumerate(others):
        if name not in order:
            following = next((each for each in others[index:] if each in order), None)
            order.insert(len(order) if following is None else order.index(following), name)
    return order


def _by_name(text: str, section: Section) -> Mapping[str, object]:
    return {name_of(table): table for table in tables_of(text)} if section.is_rules else table_in(text, section)


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MAX_NAMES_LISTED]) + (
        f" and {len(names) - _MAX_NAMES_LISTED} more" if len(names) > _MAX_NAMES_LISTED else ""
    )
