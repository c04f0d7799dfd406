"""Reads and changes a section that is a table, and merges two edits of one, setting by setting."""

import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any

from gateway.config.files import value_at
from gateway.runtime.rules.sections import Section

Table = dict[str, Any]
Key = tuple[str, ...]
_EMPTY_BY_DEFAULT = {"allow", "allow_patterns", "entities", "patterns", "words", "users"}


@dataclass(frozen=True)
class Conflict:
    """Something that two edits have changed in different ways. Each side is empty if it was removed there."""

    name: str
    ours: str
    theirs: str


def table_in(text: str, section: Section) -> Table:
    return table if isinstance(table := value_at(tomllib.loads(text), section.key), dict) else {}


def with_table(text: str, section: Section, table: Mapping[str, Any]) -> str:
    """The section's text with these settings. Comments and the spelling of what is unchanged stay."""
    import tomlkit

    if table == table_in(text, section):
        return text
    if not table:
        return ""
    nested: Any = table
    for part in reversed(section.key):
        nested = {part: nested}
    document = tomlkit.parse(text)
    assign(document, nested)
    changed = tomlkit.dumps(document)
    # The library can misplace a key that is added to a table whose parts lie apart.
    return (changed if _reads_as(changed, nested) else tomlkit.dumps(nested)).strip() + "\n"


def settings_in(table: Mapping[str, Any], key: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from settings_in(value, (*key, name))
        else:
            yield (*key, name), value


def merged_tables(
    base: Table, ours: Table, theirs: Table, choices: Mapping[Conflict, bool]
) -> tuple[Table, list[Conflict]]:
    """Returns the conflicts too that `choices` does not settle. There True takes ours."""
    was, mine, other = (dict(settings_in(each)) for each in (base, ours, theirs))
    result: Table = {}
    conflicts = []
    for key in other | mine:
        old, our, their = (each.get(key) for each in (was, mine, other))
        value = their if our == old else our
        if old not in (our, their) and our != their:
            default: list[Any] | None = [] if key[0] in _EMPTY_BY_DEFAULT else None
            lists = [default if each is None else each for each in (old, our, their)]
            conflict = Conflict(".".join(key), _spelled(our), _spelled(their))
            if all(isinstance(each, list) for each in lists):
                value = _merged_lists(*lists)
            elif conflict in choices:
                value = our if choices[conflict] else their
            else:
                conflicts.append(conflict)
        if value is not None:
            place = result
            for part in key[:-1]:
                place = place.setdefault(part, {})
            place[key[-1]] = value
    return result, conflicts


def _merged_lists(base: Any, ours: Any, theirs: Any) -> list[Any]:
    kept = [each for each in theirs if each in ours or each not in base]
    return kept + [each for each in ours if each not in base and each not in theirs]


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "(none)"
    return "" if value is None else str(value)


def assign(document: MutableMapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Gives a table of tomlkit's these keys and no others, and touches none that is already right."""
    for name in [name for name in document if name not in wanted]:
        del document[name]
    for name, value in wanted.items():
        if isinstance(value, dict) and isinstance(document.get(name), MutableMapping):
            assign(document[name], value)
        elif document.get(name) != value:
            document[name] = value


def _reads_as(text: str, table: Table) -> bool:
    try:
        return tomllib.loads(text) == table
    except tomllib.TOMLDecodeError:
        return False
