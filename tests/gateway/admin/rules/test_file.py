"""The rules' place in the configuration file."""

import errno
import os
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.common.errors import GatehouseError
from gateway.runtime.rules.draft import only_section
from gateway.runtime.rules.file import SectionFile
from gateway.runtime.rules.text import section_text, with_section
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
    assert SectionFile(path).text == OWN
    SectionFile(path).write(rule("é"))
    assert path.read_bytes() == saved(rule("é"))


def test_the_file_keeps_its_link_mode_and_owner(tmp_path):
    (real := tmp_path / "real.toml").write_text(ABOVE)
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 4321)
    (link := tmp_path / "gatehouse.toml").symlink_to(real)
    before = real.stat()
    SectionFile(link).write(rule("a"))
    after = real.stat()
    assert link.is_symlink()
    assert real.read_text() == ABOVE + rule("a")
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_ino != before.st_ino


def test_a_file_that_cannot_be_replaced_is_left_whole(tmp_path, monkeypatch):
    def refused(words, file=None):
        before = path.read_text()
        with pytest.raises(GatehouseError, match=words):
            (file or SectionFile(path)).write(rule("a"))
        assert (path.read_text(), list(tmp_path.iterdir())) == (before, [path])

    def mounted(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    (path := tmp_path / "gatehouse.toml").write_text("gates = { rate = { per_minute = 1 } }\n")
    refused(r"under \[gates\]")
    read_earlier = SectionFile(path)
    path.write_text(ABOVE)
    refused(r"under \[gates\]", read_earlier)
    read_earlier = SectionFile(path)
    path.write_text(ABOVE + "# typed just now\n")
    refused("being edited at this moment", read_earlier)
    monkeypatch.setattr(Path, "replace", mounted)
    refused("mount its folder instead")
    path.chmod(0o444)
    refused("read-only")


def test_an_inline_list_is_shown_and_saved_as_blocks():
    text = '[gates]\nrules = [\n  # why\n  { name = "a#", action = "drop" }, # really\n]\nrate.per_minute = 3\n'
    assert section_text(text) == rule("a#")
    assert with_section(text, rule("b")) == "[gates]\n# why\n# really\nrate.per_minute = 3\n\n" + rule("b")


def test_comments_around_typed_rules_are_found_again():
    typed = section_text(only_section(f"\n# Heading\n\n{rule('a')}\n# The end\n\n"))
    assert typed == f"# Heading\n#\n{rule('a')}#\n# The end\n"
    assert section_text(with_section(ABOVE, typed)) == typed


OTHERS = ["\n", "# prose\n", '# api_key = "t0ken"\n', "# [[gates.rules]]\n", 'key{} = "t0ken"\n', "[table{}]\n"]


@given(st.lists(st.sampled_from([*OTHERS, rule("r{}", "[after{}]\n"), rule("r{}", "\n[after{}]\n")])), st.booleans())
def test_any_layout_shows_no_other_table_and_keeps_them_all(pieces, empty):
    text = "".join(piece.replace("{}", str(index)) for index, piece in enumerate(pieces))
    rules = "" if empty else OWN
    assert "t0ken" not in section_text(text)
    new = with_section(text, rules)
    assert tomllib.loads(new) == {k: v for k, v in tomllib.loads(text).items() if k != "gates"} | tomllib.loads(rules)
    assert new.count("t0ken") == text.count("t0ken")
    assert new.count("# prose") == text.count("# prose") - section_text(text).count("# prose")
    assert section_text(new) == rules
