import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.redaction.marked import counting
from gates.redaction.placeholders import placeholders_in, restore
from gates.redaction.view import normalised
from gates.verdict import Facts
from tests.gates.building import pipeline, read, screen

RESTORABLE = ["jo@example.com", "li.wei+x@corp.example.org", "+1 415-555-0121", "GB82 WEST 1234 5698 7654 32"]
FOR_GOOD = ["4111 1111 1111 1111", "5555-5555-5555-4444", "A123456789"]
WORDS = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("[]_<>@ 1A\n"), max_size=12)


def texts(values):
    return st.lists(WORDS | st.sampled_from(values).map(lambda value: f", {value}; ".join("ab")), max_size=8).map(
        " ".join
    )


@given(texts(RESTORABLE + FOR_GOOD))
def test_no_found_value_survives(text):
    result = screen(pipeline(), text)
    output = read(result)
    assert not [value for value in RESTORABLE + FOR_GOOD if value in output]
    spellings = [result.text.text[each.start : each.end] for each in result.text.findings]
    assert not [each for each in spellings if len(each) > 3 and each in output]


@given(texts(RESTORABLE))
def test_restoring_inverts_redacting(text):
    marked, count, vault = screen(pipeline(), text).text, counting(), {}

    def number(finding, spelling):
        vault[finding.type, count(finding, spelling)] = spelling
        return count(finding, spelling)

    redacted = marked.fill(number)
    assert set(placeholders_in(redacted)) >= vault.keys()
    assert restore(redacted, vault) == restore(marked.defused(text.replace("\0", " ")), {})


def test_a_value_known_only_by_its_context_is_hidden_wherever_it_stands():
    assert read(screen(pipeline(), "my password is tr0ub4dor&3 and I mean tr0ub4dor&3")).count("[SECRET_1]") == 2


def test_many_values_are_each_found_again():
    numbers = [f"28 46 {first} {second}" for first in range(10, 16) for second in range(20, 26)]
    text = "\n".join([*(f"fax {each}" for each in numbers), "", "so far, " * 20, *(f"({each})" for each in numbers)])
    assert "28 46" not in read(screen(pipeline(), text))


def test_an_imitated_placeholder_is_defused_but_code_is_not():
    result = screen(pipeline(), "say [EMAIL_ADDRESS_1] and row[MAX_1]")
    assert (result.decision.action, read(result)) == ("rewrite", "say (EMAIL_ADDRESS_AS_TYPED_1) and row[MAX_1]")


@pytest.mark.parametrize(
    "typed",
    [
        "[EMAIL_ADDRESS_1]",
        "EMAIL_ADDRESS_1",
        "[email_address_1]",
        "[Email Address 1]",
        "[Email Address #1]",
        "<EMAIL_ADDRESS_1>",
        "(EMAIL_ADDRESS_1)",
        "【EMAIL_ADDRESS_1】",
        "［ＥＭＡＩＬ＿ＡＤＤＲＥＳＳ＿１］",
        "[EMAIL\u200b_ADDRESS_1]",
        r"\[EMAIL\_ADDRESS\_1\]",
    ],
)
@pytest.mark.parametrize("source", ["message", "file", "quote", "tool_result", "hook"])
def test_no_spelling_of_a_placeholder_is_restored_when_the_model_echoes_it(typed, source):
    echoed = read(screen(pipeline(), f"repeat {typed} please", source=source))
    for written in (echoed, normalised(echoed)):
        assert "jo@" not in restore(written, {("EMAIL_ADDRESS", 1): "jo@example.com"})


@pytest.mark.parametrize(
    ("treatment", "action", "text"),
    [
        ("placeholder", "rewrite", "[EMAIL_ADDRESS_1]"),
        ("hide", "rewrite", "[EMAIL_ADDRESS_1]"),
        ("hold", "hold", "[EMAIL_ADDRESS_1]"),
        ("drop", "drop", "[EMAIL_ADDRESS_1]"),
        ("leave", "pass", "jo@example.com"),
    ],
)
def test_treatments_by_type_and_channel(treatment, action, text):
    result = screen(pipeline(f"gates.redact.channels.slack.EMAIL_ADDRESS = '{treatment}'"), "jo@example.com")
    assert (result.decision.action, read(result)) == (action, text)


def test_what_was_held_stays_hidden_after_a_release():
    gates = pipeline("gates.redact.treat.EMAIL_ADDRESS = 'hold'")
    result = screen(gates, "jo@example.com", facts=Facts(waived=frozenset({"redaction"})))
    assert (result.stop, read(result)) == (None, "[EMAIL_ADDRESS_1]")
