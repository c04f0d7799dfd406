"""Loads the Presidio recognizers that an admin brings: a registry in Presidio's YAML format, or a class."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml  # type: ignore[import-untyped]
from presidio_analyzer import EntityRecognizer
from presidio_analyzer.recognizer_registry import RecognizerRegistryProvider
from pydantic import ValidationError

from gates.redaction.errors import RecognizerError
from gates.redaction.recognizers.presidio import adapted
from gates.redaction.recognizers.recognizer import Recognizer

_NEED_SPACY = ("SpacyRecognizer", "StanzaRecognizer", "TransformersRecognizer")
_TRIAL = "Jo Lee wrote on 1 May: see no. 12345."


def load_recognizers(source: str, folder: Path) -> tuple[Recognizer, ...]:
    """`source` is a YAML file, relative to `folder`, or `package.module:Class`. Raises ValueError.

    What has not changed is loaded once, so settings that are read again compare equal.
    """
    if not source.lower().endswith((".yaml", ".yml")):
        if not re.fullmatch(r"[\w.]+[:.]\w+", source):
            raise ValueError(f"{source!r} is neither a .yaml file nor a class such as my_package.ids:StaffRecognizer")
        return (_load_class(source),)
    file = folder / Path(source).expanduser()
    try:
        return _load_registry(file.read_bytes(), file)
    except OSError as error:
        raise ValueError(f"{file} cannot be read ({error.strerror}): give its path from this file's folder") from None


@lru_cache(maxsize=64)
def _load_class(path: str) -> Recognizer:
    try:
        found = resolve_name(path)
    except Exception as error:  # Importing runs anybody's code.
        raise ValueError(f"{path} cannot be imported ({_cause(error)}): install its package beside Gatehouse") from None
    if not (isinstance(found, type) and issubclass(found, EntityRecognizer)):
        raise ValueError(f"{path} is not a subclass of Presidio's EntityRecognizer")
    try:
        return _tried(found())  # type: ignore[call-arg]
    except Exception as error:
        raise ValueError(f"{path} cannot be used: {_cause(error)}") from None


@lru_cache(maxsize=64)
def _load_registry(text: bytes, file: Path) -> tuple[Recognizer, ...]:
    try:
        registry = yaml.safe_load(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"{file} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}") from None
    # An analyzer's whole configuration holds its registry under this key.
    registry = registry.get("recognizer_registry", registry) if isinstance(registry, dict) else None
    if not isinstance(registry, dict) or not isinstance(entries := registry.get("recognizers"), list):
        raise ValueError(f"{file} has no list named `recognizers`, as a Presidio registry has")
    recognizers: list[Recognizer] = []
    # One at a time, so that a mistake can be named.
    for position, entry in enumerate(entries, 1):
        try:
            recognizers += map(_tried, _from_entry(entry, registry))
        except Exception as error:  # Presidio raises many kinds.
            name = entry.get("name") if isinstance(entry, dict) else entry
            raise ValueError(f"{file}: the recognizer {name or f'number {position}'}: {_cause(error)}") from None
    return tuple(recognizers)


def _from_entry(entry: Any, registry: dict[str, Any]) -> Iterator[EntityRecognizer]:
    entry = {"name": entry, "type": "predefined"} if isinstance(entry, str) else entry
    if not isinstance(entry, dict):
        raise ValueError("it must be a table with a name")
    if not entry.get("enabled", True):
        return
    if entry.get("class_name", entry.get("name")) in _NEED_SPACY:
        raise ValueError("it needs an NLP engine: remove it, and set names = true")
    # A message's language is not known, so a recognizer runs whatever its language is.
    own = entry.get("supported_languages") or [entry.get("supported_language") or "en"]
    languages = [each["language"] if isinstance(each, dict) else each for each in own]
    alone = registry | {"recognizers": [entry], "supported_languages": languages}
    yield from RecognizerRegistryProvider(registry_configuration=alone).create_recognizer_registry().recognizers


def _tried(theirs: EntityRecognizer) -> Recognizer:
    """A recognizer that cannot run is refused now, instead of holding every message."""
    if not theirs.supported_entities:
        raise ValueError("it has no supported_entities")
    recognizer = adapted(theirs)
    try:
        list(recognizer.results(_TRIAL))
    except RecognizerError as error:
        raise ValueError(f"{error} on a sample text. Note that it is given no nlp_artifacts") from None
    return recognizer


def _cause(error: BaseException) -> str:
    invalid = next((each for each in (error, error.__context__) if isinstance(each, ValidationError)), None)
    if invalid:
        # Presidio tries each kind of recognizer in turn, and the kinds that were not meant complain too.
        errors = invalid.errors()
        first = next((each for each in errors if "Custom" in str(each["loc"])), errors[0])
        key = first["loc"][-1] if first["loc"] else ""
        message = first["msg"].removeprefix("Value error, ")
        return f"{key}: {message}" if isinstance(key, str) and key.isidentifier() and key.islower() else message
    text = str(error).partition("\n")[0]
    return text if isinstance(error, ValueError) else f"{type(error).__name__}: {text}"
