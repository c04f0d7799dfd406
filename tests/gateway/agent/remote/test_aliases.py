import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.remote.aliases import aliased, unaliased

TYPES = {"EMAIL_ADDRESS"}
ALIASES = {"EMAIL_ADDRESS_10000": "[EMAIL_ADDRESS_2]"}
PIECES = ["[EMAIL_ADDRESS_1]", "[EMAIL_ADDRESS_2]", "row[MAX_1]", " ", "(", ")", "A", "_", "]"]


@pytest.mark.parametrize(
    ("answer", "ours"),
    [
        ("[EMAIL_ADDRESS_10000], (EMAIL_ADDRESS_10000)", "[EMAIL_ADDRESS_2], [EMAIL_ADDRESS_2]"),
        (r"\[EMAIL\_ADDRESS\_10000\]", "[EMAIL_ADDRESS_2]"),
        ("(to EMAIL_ADDRESS_10000)", "(to [EMAIL_ADDRESS_2])"),
        (r"[EMAIL_ADDRESS_2] \[EMAIL\_ADDRESS\_2\]", r"(EMAIL_ADDRESS_AS_TYPED_2) \[EMAIL\_ADDRESS_AS_TYPED\_2\]"),
        ("(EMAIL_ADDRESS_2) [EMAIL_ADDRESS_100001]", "(EMAIL_ADDRESS_AS_TYPED_2) (EMAIL_ADDRESS_AS_TYPED_100001)"),
        ("<email address 10000> <email address 2>", "[EMAIL_ADDRESS_2] <email address_AS_TYPED 2>"),
    ],
)
def test_only_what_was_sent_comes_back_as_a_placeholder(answer, ours):
    assert unaliased(answer, TYPES, ALIASES) == ours


def test_a_value_keeps_its_alias_throughout_a_task():
    sent = aliased("<email address 1> [EMAIL_ADDRESS_2]", TYPES, ALIASES, seed=0)
    assert sent.text == "[EMAIL_ADDRESS_10001] [EMAIL_ADDRESS_10000]"
    assert sent.aliases == ALIASES | {"EMAIL_ADDRESS_10001": "[EMAIL_ADDRESS_1]"}


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(0, 2))
def test_an_echo_gives_the_text_back(text, seed):
    sent = aliased(text, TYPES, {}, seed)
    assert "[EMAIL_ADDRESS_1]" not in sent.text
    assert unaliased(sent.text, TYPES, sent.aliases) == text
