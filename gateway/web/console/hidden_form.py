"""Turns the fields of the page What is hidden into `[gates.redact]`, and that table into the fields' values."""

import re
from typing import Any

from gates.redaction.settings import RedactSettings
from gateway.common.keys import Keys
from gateway.config.variables import escaped
from gateway.runtime.encrypted_words import word_of
from gateway.runtime.rules.sections import REDACT
from gateway.runtime.rules.tables import Table, table_in, with_table
from gateway.web.console.forms import Form, as_typed, lines, prefixed, words

_DEFAULTS = RedactSettings()


def type_name(typed: str) -> str:
    return re.sub(r"[ -]+", "_", typed.strip()).upper()


def as_list(value: Any) -> list[str]:
    """The file may hold one item without brackets."""
    return [str(each) for each in value] if isinstance(value, list | tuple) else [] if value is None else [str(value)]


def readable(keys: Keys, entry: str) -> str:
    """An entry of `words`, as an admin would type it."""
    word = word_of(keys, entry)
    return as_typed(entry) if word == entry else word


def shown_settings(keys: Keys, text: str) -> dict[str, Any]:
    """The project's own values, in one spelling."""
    table = table_in(text, REDACT)

    def by_type(key: str) -> dict[str, Any]:
        listed = table.get(key)
        return {type_name(name): value for name, value in listed.items()} if isinstance(listed, dict) else {}

    return {
        "names": table.get("names") is True,
        "treat": {name: str(value).strip().lower() for name, value in by_type("treat").items()},
        "entities": [type_name(each) for each in as_list(table.get("entities"))],
        "phone_regions": as_list(table.get("phone_regions", _DEFAULTS.phone_regions)),
        **{key: [as_typed(each) for each in as_list(table.get(key))] for key in ("allow", "allow_patterns")},
        "words": {name: [readable(keys, each) for each in as_list(value)] for name, value in by_type("words").items()},
        "patterns": {name: list(map(as_typed, as_list(value))) for name, value in by_type("patterns").items()},
    }


def with_form(keys: Keys, form: Form, base: str) -> str:
    """Only what the admin has changed is written, so the rest keeps its spelling, and its default."""
    if "allow" not in form:
        return base
    shown = shown_settings(keys, base)
    table = table_in(base, REDACT)
    typed = _settings(form)
    gone = {*shown["entities"], *shown["words"], *shown["patterns"], *(["PERSON"] if shown["names"] else [])}
    gone -= {*typed["entities"], *typed["words"], *typed["patterns"], *_DEFAULTS.types}
    gone -= {"PERSON"} if typed["names"] else set()
    typed["treat"] = {
        name: value for name, value in (shown["treat"] | typed["treat"]).items() if value and name not in gone
    }
    saved_words = [each for listed in table.get("words", {}).values() for each in as_list(listed)]
    encrypted = {escaped(word).casefold(): each for each in saved_words if (word := word_of(keys, each)) != each}
    for key, value in typed.items():
        if key in ("words", "patterns"):
            value = {name: _unless_same(table.get(key, {}).get(name), each) for name, each in value.items()}
        elif key in ("allow", "allow_patterns"):
            value = _unless_same(table.get(key), value)
        if value != shown[key]:
            if key == "words":  # one that is encrypted stays so, under whichever type it is moved to
                value = {name: [encrypted.get(each.casefold(), each) for each in value[name]] for name in value}
            table[key] = value
            if not value and key != "phone_regions":  # which has a default that is not empty
                del table[key]
    return with_table(base, REDACT, table)


def _settings(form: Form) -> Table:
    settings: Table = {"names": "names" in form, "treat": prefixed(form, "treat")}
    settings["entities"] = list(dict.fromkeys(filter(None, [*prefixed(form, "entity"), form.get("new_entity")])))
    settings["phone_regions"] = re.findall(r"[^\s,;，、]+", words(form, "phone_regions"))
    settings |= {key: lines(form, key) for key in ("allow", "allow_patterns")}
    for key in ("words", "patterns"):
        lists = {name: lines(form, f"{key}:{name}") for name in prefixed(form, key)}
        new_type = type_name(form.get("new_type", "")) or "PRIVATE"
        lists[new_type] = lists.get(new_type, []) + lines(form, f"new_{key}")
        settings[key] = {name: each for name, each in lists.items() if each}
    return settings


def _unless_same(saved: Any, typed: list[str]) -> list[str]:
    """An item that reads a variable comes back from the page escaped, and must go on reading it."""
    unescaped = {each.replace("$${", "${"): each for each in typed}
    kept = {unescaped[each]: each for each in as_list(saved) if each in unescaped}
    return [kept.get(each, each) for each in typed]
