import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.redaction.vocabulary import Phrases, any_of, read_languages


def test_a_language_is_added_by_adding_its_file(tmp_path):
    (tmp_path / "nl.toml").write_text('birth = "geboortedatum geboren_op"')
    (tmp_path / "sv.toml").write_text('birth = "född"', encoding="utf-8")
    words, *_ = read_languages(tmp_path)
    found = Phrases(words.birth).find("Geboren op, FÖDD, ongeboren op")
    assert list(found) == [("geboren op", 0, 10), ("född", 12, 16)]

    (tmp_path / "da.toml").write_text('brith = "født"', encoding="utf-8")
    with pytest.raises(ValueError, match=r"da\.toml has an unknown list, brith"):
        read_languages(tmp_path)


@given(st.sets(st.text("ab.(", min_size=1, max_size=4)), st.text("ab.(", max_size=4))
def test_the_pattern_of_a_list_matches_its_entries_and_nothing_else(entries, text):
    assert bool(re.fullmatch(any_of(entries), text)) == (text in entries)
