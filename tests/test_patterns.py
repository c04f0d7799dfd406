"""Our regular expressions must mean the same on every supported Python."""

import importlib
import re
from pathlib import Path
from re import _constants as codes
from re import _parser as parser

import pytest

ROOT = Path(__file__).parent.parent
SAFE_TO_REPEAT = {codes.LITERAL, codes.NOT_LITERAL, codes.ANY, codes.IN, codes.ATOMIC_GROUP}


def repeats_a_plain_group(node):
    """Looks through a parsed pattern for a possessive repeat of anything but one character or an atomic group."""
    if not isinstance(node, tuple | list | parser.SubPattern):
        return False
    if isinstance(node, tuple) and node[0] is codes.POSSESSIVE_REPEAT:
        *_, body = node[1]
        if len(body) != 1 or body[0][0] not in SAFE_TO_REPEAT:
            return True
    return any(map(repeats_a_plain_group, node))


def patterns_with_possessive_repeats():
    for file in (file for package in ("adapters", "gates", "gateway") for file in (ROOT / package).rglob("*.py")):
        if re.search(r"[])}][*+?}]\+", file.read_text()):
            module = importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
            for name, value in vars(module).items():
                for each in value.values() if isinstance(value, dict) else [value]:
                    if isinstance(each, re.Pattern):
                        yield f"{module.__name__}.{name}", each


@pytest.mark.parametrize(("pattern", "is_found"), [("x|(y(?:ab?c)*+)", True), ("(?>ab?c)*+[a-z]++(?:ab)*", False)])
def test_a_plain_group_is_told_from_an_atomic_one(pattern, is_found):
    assert repeats_a_plain_group(parser.parse(pattern)) == is_found


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Write `(?>…)*+`. Before 3.11.5, and so on Debian 12, `(?:…)*+` keeps what its last, failed round has read."""
    patterns = list(patterns_with_possessive_repeats())

    assert len(patterns) > 20
    assert [name for name, each in patterns if repeats_a_plain_group(parser.parse(each.pattern, each.flags))] == []
