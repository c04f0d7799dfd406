"""Reads a task set or a baseline, in YAML or JSON, within limits and without running anything that it names."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import yaml  # type: ignore[import-untyped]

from gates.pipeline import sanitised
from gateway.common.errors import ConfigError
from gateway.common.saved_text import read_text

MAX_BYTES = 20_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 40
_YAML_FIX = "Use plain spaces, not tabs or no-break ones, remove any ``` line, and put text in quotes"
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep, or holds itself: flatten it"
# Only what reads back as it was typed, so that no, 007, 1.50 and 12:30 stay text.
_PLAIN = {
    "bool": "true|false",
    "null": "~|null|",
    "int": "0|-?[1-9][0-9]{0,29}",
    "float": r"-?(0|[1-9][0-9]{0,5})\.(0|[0-9]{0,3}[1-9])",
    "merge": "<<",
}


class _Loader(yaml.CSafeLoader):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"({form})\Z")) for tag, form in _PLAIN.items()]
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        _refuse_repeats(
            (key.value for key, _ in node.value if key.id == "scalar"), f"line {node.start_mark.line + 1}: "
        )
        return super().construct_mapping(node, deep)


def read_data(path: Path) -> Any:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise ConfigError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Split it.")
    text = read_text(path)
    try:
        if path.suffix.lower() == ".json":
            data = json.loads(text, object_pairs_hook=_object) if text.strip() else None
        else:
            data = _yaml(text)
        return _bounded(data, 0, Counter())
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}: not JSON: {error.msg}. Check the commas and quotes there; JSON has no comments"
    except yaml.MarkedYAMLError as error:
        problem = f"line {error.problem_mark.line + 1}: not YAML: {error.problem}. {_YAML_FIX}"
    except yaml.YAMLError:
        problem = "it holds a control character: remove it"
    except RecursionError:
        problem = _TOO_DEEP
    except ValueError as error:
        problem = str(error)
    raise ConfigError(f"{path}: {problem}.")


def _yaml(text: str) -> Any:
    depth = 0
    for count, event in enumerate(yaml.parse(text, _Loader)):  # first, since the loader recurses in C
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        _within_limits(depth, count // 2)
        if getattr(event, "tag", None) not in (None, "!", "tag:yaml.org,2002:str"):
            raise ValueError(f"line {event.start_mark.line + 1}: YAML tags are not read: quote text that starts with !")
    documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
    if len(documents) > 1:
        raise ValueError("it holds several documents: join them, and remove the --- between them")
    return documents[0] if documents else None


def _bounded(value: Any, depth: int, seen: Counter[str]) -> Any:
    """Copies the data within the limits, counting what YAML aliases expand to."""
    seen["values"] += 1 + (len(value) // 100 if isinstance(value, str) else 0)
    _within_limits(depth, seen["values"])
    if isinstance(value, dict):
        return {sanitised(str(key)): _bounded(each, depth + 1, seen) for key, each in value.items()}
    if isinstance(value, list):
        return [_bounded(each, depth + 1, seen) for each in value]
    return sanitised(value) if isinstance(value, str) else value


def _within_limits(depth: int, values: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if values > MAX_VALUES:
        raise ValueError(f"it holds more than {MAX_VALUES:,} values: split it")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats(key for key, _ in pairs)
    return dict(pairs)


def _refuse_repeats(keys: Iterable[str], where: str = "") -> None:
    """Of repeated keys the last would win, and cases or graders would be lost silently."""
    if repeated := [key for key, count in Counter(keys).items() if count > 1]:
        raise ValueError(f"{where}the key {repeated[0]} is given twice in one place: join the two")
