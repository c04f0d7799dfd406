import json

import pytest
from pydantic import ValidationError

from gates.verdict import Facts
from tests.gates.building import pipeline, read, screen


def rule(name="r", **keys):
    return "[[gates.rules]]\n" + "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in {"name": name, **keys}.items()
    )


@pytest.mark.parametrize(
    ("when", "matching", "other"),
    [
        ('text.matches("(?i)airdrop")', {"text": "free AirDrop"}, {}),
        ('normalised.contains("airdrop")', {"text": "ａir\u200bdrop"}, {}),
        ('user_id == "U2" && channel == "slack"', {"user_id": "U2"}, {}),
        ('!direct && chat_id == "C1"', {"direct": False}, {}),
        ("voice", {"voice": True}, {}),
        ('role == "admin" && "admin" in roles', {"user_id": "U9"}, {}),
        ('time.getHours("Asia/Taipei") >= 18', {"time": "2026-01-05T11:00Z"}, {"time": "2026-01-05T03:00Z"}),
        (
            'attachments.exists(a, a.name.endsWith(".exe") && a.size > 9)',
            {"attachments": [{"name": "a.exe", "size": 10}]},
            {},
        ),
        ('"EMAIL_ADDRESS" in findings', {"text": "jo@example.com"}, {}),
    ],
)
def test_what_a_condition_can_see(when, matching, other):
    gates = pipeline('roles.admin.users = ["slack:U9"]\n' + rule(when=when, action="drop"))
    assert [screen(gates, **each).decision.gate for each in (matching, other)] == ["rule:r", ""]


def test_allow_skips_later_rules_but_never_redaction():
    result = screen(pipeline(rule("a", action="allow") + rule("b", action="drop")), "jo@example.com")
    assert (result.stop, read(result)) == (None, "[EMAIL_ADDRESS_1]")
    assert result.decision.steps[-2].reason == "skipped: allowed by a"


def test_a_drop_is_silent_unless_it_has_a_reply_and_is_kept_redacted():
    silent, spoken = (
        screen(pipeline(rule(action="drop", **keys)), "jo@example.com") for keys in ({}, {"reply": "No."})
    )
    assert (silent.stop.reply, spoken.stop.reply, read(silent)) == ("", "No.", "[EMAIL_ADDRESS_1]")


def test_a_replacement_may_be_in_any_script():
    rules = rule(action="rewrite", pattern="(h)ello", replace=r"café 你好 \1")
    assert read(screen(pipeline(rules))) == "café 你好 h"


def test_later_rules_and_redaction_see_the_rewritten_text():
    rules = rule("a", action="rewrite", pattern=r"(\w+) AT (\w+)", replace=r"\1@\2")
    rules += rule("b", when='"EMAIL_ADDRESS" in findings', action="label", label="has an address")
    result = screen(pipeline(rules), "ask jo AT example.com")
    assert (read(result), result.candidate.labels) == ("ask [EMAIL_ADDRESS_1]", ("has an address",))


@pytest.mark.parametrize(
    "keys",
    [
        {"action": "drop"},
        {"action": "hold"},
        {"action": "allow"},
        {"action": "label", "label": "x"},
        {"action": "rewrite", "pattern": "h", "replace": "j"},
    ],
)
def test_a_rule_in_shadow_only_records(keys):
    result = screen(pipeline(rule("a", shadow=True, **keys) + rule("b", when="false", action="drop")))
    assert (result.decision.action, read(result), result.candidate.labels) == ("pass", "hello", ())
    assert [(step.shadow, step.reason) for step in result.decision.steps[-3:-1]] == [
        (keys["action"], f"in shadow: would {keys['action']}"),
        ("", "no match"),
    ]


def test_a_released_message_meets_the_remaining_rules():
    gates = pipeline(rule("a", action="hold") + rule("b", action="hold"))
    assert screen(gates, facts=Facts(waived=frozenset({"rule:a"}))).decision.gate == "rule:b"


def test_a_condition_that_fails_at_run_time_holds_without_quoting_the_text():
    decision = screen(pipeline(rule(when="size(text) > 9 && int(text) > 3", action="allow")), "confidential").decision
    assert decision.action == "hold"
    assert "confidential" not in repr(decision)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"when": "txt == 1"}, "undeclared reference to 'txt', at column 1; the variables are text"),
        ({"when": "text.size()"}, "true or false"),
        ({"when": 'text == "a'}, "Syntax error"),
        ({"when": 'false && text.matches("(")'}, "invalid regular expression"),
        ({"when": 'time.getHours("Mars/Olympus") > 1'}, "Invalid timezone"),
        ({"when": r'text.matches("\d")'}, "raw string"),
        ({"action": "rewrite", "pattern": "(?=a)", "replace": ""}, "not an RE2 pattern"),
        ({"action": "rewrite", "pattern": "a", "replace": r"\1"}, "names a group"),
        ({"action": "rewrite", "pattern": "a", "replace": r"\g<name>"}, "names a group"),
        ({"action": "rewrite", "pattern": "a", "replace": r"C:\users"}, "backslash"),
        ({"action": "label"}, "needs `label`"),
        ({"action": "allow", "reply": "hi"}, "`reply` has no effect"),
    ],
)
def test_a_mistake_is_found_when_the_rule_is_loaded(keys, complaint):
    with pytest.raises(ValidationError) as raised:
        pipeline(rule(**{"action": "drop", **keys}))
    assert complaint in raised.value.errors()[0]["msg"]


def test_names_must_differ():
    with pytest.raises(ValidationError, match="two rules"):
        pipeline(rule(action="drop") * 2)


def test_examples_are_verified():
    examples = """examples = [
        {text = "a cat", becomes = "a dog"}, {text = "a cat", becomes = "a bird"},
        {text = "a cow"}, {text = "a cow", matches = false}, {text = "a cat", matches = false},
    ]"""
    [gate] = pipeline(
        rule(when='text.contains("cat")', action="rewrite", pattern="cat", replace="dog") + examples
    ).rules
    assert [position for position, _ in gate.failed_examples()] == [1, 2, 4]
