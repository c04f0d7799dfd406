"""The rules' place in the configuration file."""

import errno
import os
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.common.errors import GatehouseError
from gateway.runtime.rules.changes import merged, summary
from gateway.runtime.rules.draft import only_rules
from gateway.runtime.rules.file import RulesFile
from gateway.runtime.rules.text import rules_text, with_rules
from tests.gateway.admin.rules.keeping import rule

ABOVE = '# Our bot, 日本\n\n[http]\ntoken   = "t0ken"  # keep\n# token = "old-t0ken"\n\n'
OWN = "# Spam\n" + rule("a", "when = '''\n\n# [model]\ntrue'''\n") + "\n# [[gates.rules]]\n# name = 'off'\n"
BELOW = '\n# The model\n[model]\nname = "x"'


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "utf-16-le")],
)
def test_only_the_rules_bytes_change(tmp_path, mark, encoding, ending):
    def saved(rules):
        return (mark + ABOVE + rules + BELOW).replace("\n", ending).encode(encoding)

    (path := tmp_path / "gatehouse.toml").write_bytes(saved(OWN))
    assert RulesFile(path).rules == OWN
    RulesFile(path).write(rule("é"))
    assert path.read_bytes() == saved(rule("é"))


def test_the_file_keeps_its_link_mode_and_owner(tmp_path):
    (real := tmp_path / "real.toml").write_text(ABOVE)
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 4321)
    (link := tmp_path / "gatehouse.toml").symlink_to(real)
    before = real.stat()
    RulesFile(link).write(rule("a"))
    after = real.stat()
    assert link.is_symlink()
    assert real.read_text() == ABOVE + rule("a")
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_ino != before.st_ino


def test_a_file_that_cannot_be_replaced_is_left_whole(tmp_path, monkeypatch):
    def refused(words, file=None):
        before = path.read_text()
        with pytest.raises(GatehouseError, match=words):
            (file or RulesFile(path)).write(rule("a"))
        assert (path.read_text(), list(tmp_path.iterdir())) == (before, [path])

    def mounted(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    (path := tmp_path / "gatehouse.toml").write_text("gates = { rate = { per_minute = 1 } }\n")
    refused(r"under \[gates\]")
    read_earlier = RulesFile(path)
    path.write_text(ABOVE)
    refused(r"under \[gates\]", read_earlier)
    read_earlier = RulesFile(path)
    path.write_text(ABOVE + "# typed just now\n")
    refused("being edited at this moment", read_earlier)
    monkeypatch.setattr(Path, "replace", mounted)
    refused("mount its folder instead")
    path.chmod(0o444)
    refused("read-only")


def test_an_inline_list_is_shown_and_saved_as_blocks():
    text = '[gates]\nrules = [\n  # why\n  { name = "a#", action = "drop" }, # really\n]\nrate.per_minute = 3\n'
    assert rules_text(text) == rule("a#")
    assert with_rules(text, rule("b")) == "[gates]\n# why\n# really\nrate.per_minute = 3\n\n" + rule("b")


def test_comments_around_typed_rules_are_found_again():
    typed = rules_text(only_rules(f"\n# Heading\n\n{rule('a')}\n# The end\n\n"))
    assert typed == f"# Heading\n#\n{rule('a')}#\n# The end\n"
    assert rules_text(with_rules(ABOVE, typed)) == typed


OTHERS = ["\n", "# prose\n", '# api_key = "t0ken"\n', "# [[gates.rules]]\n", 'key{} = "t0ken"\n', "[table{}]\n"]


@given(st.lists(st.sampled_from([*OTHERS, rule("r{}", "[after{}]\n"), rule("r{}", "\n[after{}]\n")])), st.booleans())
def test_any_layout_shows_no_other_table_and_keeps_them_all(pieces, empty):
    text = "".join(piece.replace("{}", str(index)) for index, piece in enumerate(pieces))
    rules = "" if empty else OWN
    assert "t0ken" not in rules_text(text)
    new = with_rules(text, rules)
    assert tomllib.loads(new) == {k: v for k, v in tomllib.loads(text).items() if k != "gates"} | tomllib.loads(rules)
    assert new.count("t0ken") == text.count("t0ken")
    assert new.count("# prose") == text.count("# prose") - rules_text(text).count("# prose")
    assert rules_text(new) == rules


def test_two_edits_are_joined_by_rule_and_a_clash_keeps_both():
    def text(*blocks):
        return "\n".join(blocks)

    a, b, c, d = map(rule, "abcd")
    mine = rule("a", "shadow = true\n")
    theirs = rule("a", "reply = 'No.'\n")
    assert merged(text(a, b), text(a, b, c), text(a, b, f"# new\n{d}")) == text(a, b, f"# new\n{d}", c)
    assert merged(text(a, b), text(mine, b), text(a)) == mine
    assert merged(text(a, b), text(b, a), text(theirs, b)) == text(b, theirs)
    assert merged(text(a, b), text(mine, b), text(theirs, b)) == text(theirs, mine, b)
    assert merged(text(a, b), b, text(theirs, b)) == text(theirs, b)
    assert merged("", c, "") == c
    assert summary(text(a, b, c), text(c, mine, d)) == "added d; changed a; removed b; changed the order"
