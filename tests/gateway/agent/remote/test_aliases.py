import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.remote.aliases import aliased, unaliased

TYPES, ALIASES = {"EMAIL_ADDRESS"}, {"EMAIL_ADDRESS_10000": "[EMAIL_ADDRESS_2]"}
PIECES = ["[EMAIL_ADDRESS_1]", "[EMAIL_ADDRESS_2]", "(EMAIL_ADDRESS_10000)", "row[MAX_1]", " ", "(", ")", "A", "_", "]"]


@pytest.mark.parametrize(
    ("answer", "ours"),
    [
        ("[EMAIL_ADDRESS_10000], (EMAIL_ADDRESS_10000)", "[EMAIL_ADDRESS_2], [EMAIL_ADDRESS_2]"),
        (r"\[EMAIL\_ADDRESS\_10000\]", "[EMAIL_ADDRESS_2]"),
        ("(to EMAIL_ADDRESS_10000)", "(to [EMAIL_ADDRESS_2])"),
        (r"[EMAIL_ADDRESS_2] \[EMAIL\_ADDRESS\_2\]", "(EMAIL_ADDRESS_2) (EMAIL_ADDRESS_2)"),
        ("(EMAIL_ADDRESS_2) [EMAIL_ADDRESS_100001]", "(EMAIL_ADDRESS_2) (EMAIL_ADDRESS_100001)"),
    ],
)
def test_only_what_was_sent_comes_back_as_a_placeholder(answer, ours):
    assert unaliased(answer, TYPES, ALIASES) == ours


def test_a_value_keeps_its_alias_throughout_a_task():
    text, aliases = aliased("[EMAIL_ADDRESS_1] [EMAIL_ADDRESS_2]", TYPES, ALIASES, seed=0)
    assert text == "[EMAIL_ADDRESS_10001] [EMAIL_ADDRESS_10000]"
    assert aliases == ALIASES | {"EMAIL_ADDRESS_10001": "[EMAIL_ADDRESS_1]"}


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(0, 2))
def test_an_echo_gives_the_text_back(text, seed):
    sent, aliases = aliased(text, TYPES, {}, seed)
    assert "[EMAIL_ADDRESS_1]" not in sent
    assert unaliased(sent, TYPES, aliases) == text
