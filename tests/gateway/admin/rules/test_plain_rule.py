import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.rules.condition import Condition
from gateway.admin.rules.plain_rule import PlainCondition, plain_condition

AWKWARD = st.lists(st.sampled_from([*"ab\\\"'|.$(){}[]退ü", " && ", " x ", "\\b", "\\s+"]), min_size=1, max_size=6)
WORDS = AWKWARD.map(lambda parts: " ".join("".join(parts).split()))
SOME = st.lists(WORDS, max_size=2).map(tuple)


@given(words=SOME, people=SOME, roles=SOME, direct=st.sampled_from([None, True, False]), excepting=st.booleans())
def test_whatever_is_typed_stays_text_and_is_read_back(words, people, roles, direct, excepting):
    who = {"people": people, "roles": roles, "excepting": excepting and bool(people or roles)}
    condition = PlainCondition(words=words, direct=direct, finding="SECRET", attachment="image", **who)
    assert plain_condition(condition.as_cel()) == condition
    for word in words:
        assert Condition(PlainCondition(words=words).as_cel()).holds({"normalised": f"so {word.upper()}!"})


@pytest.mark.parametrize(("text", "matches"), [("Pay  day!", True), ("repay days", False), ("請退款給我", True)])
def test_words_match_whole_except_in_scripts_without_spaces(text, matches):
    assert Condition(PlainCondition(words=("pay day", "退款")).as_cel()).holds({"normalised": text}) == matches


@pytest.mark.parametrize("when", ['normalised.matches(r"(?i)a.*b")', "direct || voice", "direct && voice"])
def test_a_condition_written_by_hand_is_not_taken_for_a_plain_one(when):
    assert plain_condition(when) is None
