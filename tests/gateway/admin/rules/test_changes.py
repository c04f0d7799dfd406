"""Merging two admins' edits, and sections that are tables."""

import tomllib

import pytest

from gateway.runtime.rules.changes import merged, summary
from gateway.runtime.rules.file import SectionFile
from gateway.runtime.rules.sections import CHATS, REDACT
from gateway.runtime.rules.tables import Conflict, table_in, with_table
from tests.gateway.admin.rules.keeping import rule

A, B, C, D = map(rule, "abcd")
MINE = rule("a", "shadow = true\n")
THEIRS = rule("a", "reply = 'No.'\n")


def text(*blocks):
    return "\n".join(blocks)


def test_edits_of_different_rules_are_joined():
    assert merged(text(A, B), text(A, B, C), text(A, B, f"# new\n{D}"), {}) == (text(A, B, f"# new\n{D}", C), [])
    assert merged(text(A, B), text(MINE, B), A, {}) == (MINE, [])
    assert merged(text(A, B), text(B, A), text(THEIRS, B), {}) == (text(B, THEIRS), [])
    assert merged(text(A, B), B, B, {}) == (B, [])
    assert summary(text(A, B, C), text(C, MINE, D)) == "added d; changed a; removed b; changed the order"


@pytest.mark.parametrize(("ours", "theirs"), [(MINE, THEIRS), ("", THEIRS), (MINE, "")])
def test_a_clash_over_one_rule_is_settled_only_by_a_choice(ours, theirs):
    texts = (text(A, B), text(ours, B), text(theirs, B))
    conflict = Conflict("a", ours, theirs)
    assert merged(*texts, {})[1] == [conflict]
    for takes_ours, kept in ((True, ours), (False, theirs)):
        assert merged(*texts, {conflict: takes_ours}) == (text(kept, B).lstrip(), [])


def test_two_new_orders_clash():
    assert merged(text(A, B, C), text(B, A, C), text(A, C, B), {})[1] == [Conflict("the order", "b, a, c", "a, c, b")]


def test_lists_are_joined_by_item_but_not_where_an_absent_one_means_everything():
    base = '[gates.redact]\nallow = ["a", "b"]\n'
    joined, conflicts = merged(base, base.replace('"b"', '"c"'), base.replace('"a"', '"d"') + "# why\n", {}, REDACT)
    assert (table_in(joined, REDACT), conflicts, "# why" in joined) == ({"allow": ["d", "c"]}, [], True)
    ours, theirs = (f'[chats."slack:C1"]\ntools = ["{each}"]\n' for each in "xy")
    assert merged("", ours, theirs, {}, CHATS)[1] == [Conflict("slack:C1.tools", "x", "y")]


@pytest.mark.parametrize(
    "written",
    [
        '[gates.redact]\nallow = "a"\n\n[http]\n# token = "old"\n\n[gates.redact.treat]\nSECRET = "drop"\n',
        '[gates]\nredact.allow = "a"\nrate.per_minute = 3\n[gates.redact.treat]\nSECRET = "drop"\n',
        'gates.redact = { allow = "a", treat = { SECRET = "drop" } }\n[http]\n',
    ],
)
def test_a_table_is_changed_however_the_file_spells_it(file, written):
    file.write_text(written)
    saved = SectionFile(file, REDACT).text
    assert (table_in(saved, REDACT), "token" in saved) == ({"allow": "a", "treat": {"SECRET": "drop"}}, False)
    wanted = table_in(saved, REDACT) | {"names": False, "words": {"SITE": ["x"]}}
    SectionFile(file, REDACT).write(changed := with_table(saved, REDACT, wanted))
    expected = tomllib.loads(written)
    expected["gates"]["redact"] = wanted
    assert (tomllib.loads(file.read_text()), SectionFile(file, REDACT).text) == (expected, changed)
