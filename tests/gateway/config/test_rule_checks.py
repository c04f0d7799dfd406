"""Rules and chat settings that cannot work are refused, at their line and with the fix."""

import pytest
from typer.testing import CliRunner

from gates.rules.recipes import RECIPES
from gateway.cli.main import app
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.config.rule_checks import judge_warnings
from gateway.runtime.gates import build_pipeline
from tests.gateway.judging import rule


@pytest.fixture
def load(tmp_path):
    def load(toml):
        (file := tmp_path / "gatehouse.toml").write_text(toml)
        return load_config(file)

    return load


@pytest.mark.parametrize(
    ("when", "fix"),
    [
        ('channel == "#finance"', 'write chat == "#finance"'),
        ('channel in ["slack", "Discord"]', 'did you mean "discord"?'),
        ('chat_id == "slack:C1"', 'write channel == "slack" && chat_id == "C1"'),
        ('"#finance" == chat_id', 'write chat == "#finance"'),
        ('chat == "C1"', 'as in "slack:C1"'),
        ('channel == "slack" && chat_id == "finance"', 'looks like "C0123ABCD"'),
        ('user_id == "@amy"', "not a name"),
        ('"EMAIL" in findings', 'did you mean "EMAIL_ADDRESS"?'),
        ('findings.exists(f, f == "IP_ADDRESS")', "add it to `entities`"),
        ('role == "admins"', "there is no role named admins; use one of guest, member"),
        ('!("Member" in roles)', 'did you mean "member"?'),
        ('part == "reply"', "use one of file, message, quote, transcript"),
        ('attachments.exists(a, a.kind == "pdf")', "use one of audio, file, image"),
        ('tool == "search"', 'add on = ["tool_result"]'),
        ("attachments[0].size > 1", "attachments.exists("),
        ("int(text) > 1", "fails on a plain message"),
        ("direct and voice", "write && for `and`"),
        ("direct OR not voice", "write || for `or`; write ! for `not`"),
        ('channel = "slack"', "write == to compare"),
        ('text contains "x"', 'text.contains("payroll")'),
        ('"x" in text', "to look in a text"),
        ('roles.contains("member")', "look in it with `in`"),
        ("chat_id == -100123", "put it in quotes"),
        ('text.lower() == "x"', "text.lowerAscii()"),
        ("text.contains(“this and that”)", "curly quotes"),
        ("len(text) > 5", "size(text)"),
        ("direct == True", "in lower case"),
        ('direct == "true"', "write direct, or !direct"),
        ('text.contains("a", "b")', 'text.matches("a|b")'),
        ("text.contains(payroll)", "put a text in quotes"),
        ("direct &&\n  voice &&\n  txt", "of the condition's line 3"),
        ("chat == #finance", "put a name in quotes"),
    ],
)
def test_a_condition_that_cannot_work_is_refused_at_its_line_with_the_fix(load, when, fix):
    with pytest.raises(ConfigError) as refused:
        load(rule("first", action="allow", when="direct") + rule("second", when=when, action="drop"))
    assert "line 7: gates.rules[2].when: " in str(refused.value)
    assert fix in str(refused.value)


@pytest.mark.parametrize(
    "when",
    [
        'text.contains("channel == \\"#finance\\" and so on")',
        'channel == "slack" && chat_id == "C1" && thread_id != ""',
        'channel == "slack" || chat_id == "-100"',
        'channel != "slack" && chat_id == "-100"',
        'role == "me" + "mber"',
        'size(attachments) > 0 && attachments[0].size > 1 // role == "nobody"',
        '"EMAIL_ADDRESS" in findings && "any" in labels',
    ],
)
def test_a_condition_that_can_work_is_taken(load, when):
    assert load(rule("fine", when=when, action="drop")).gates.rules[0].when == when


@pytest.mark.parametrize(
    ("toml", "problem"),
    [
        ('[[gates.rules]]\nwhen = "text.contains("x")"', "line 2.*Put the condition in single quotes"),
        ("[[gates.rules]]\nwhen = 'text.contains('x')'", "line 2.*Use double quotes inside"),
        ("[[gates.rules]]\naction = drop", "line 2.*Put the text in quotes"),
        (rule("r", action="route", agent="default", on="reply"), "works only on message"),
        (rule("r", action="revise", advice="Shorter."), "works only on reply"),
        (rule("r", action="revise", on="replies"), "needs `advice` or `about`"),
        (rule("r", action="allow", about="anything"), "a judge cannot let a text past"),
        (rule("r", recipe="pay"), "use one of prompt-injection, individual-pay"),
        (rule("r", action="drop", chats=["finance"]), 'as in "#finance"'),
        (rule("r", action="drop", chats=["slak:C1"]), 'did you mean "slack"?'),
        ('[[tools.rules]]\ntool = "*"\naction = "deny"\nwhen = \'role == "guests"\'', 'did you mean "guest"?'),
        ('[chats."#finance"]', "a name goes in `name`"),
        ('[chats."telegram:finance"]', "is not the id of a chat on telegram"),
        ('[chats."slack:C1"]\nagent = "nobody"', "line 2: .* there is no agent named nobody"),
        ('[chats."slack:C1"]\ntreat = { email = "hide" }', 'did you mean "EMAIL_ADDRESS"?'),
        ('[chats."slack:C1"]\nknowledge = "handbook"', "there is no knowledge collection named handbook"),
    ],
)
def test_keys_that_cannot_work_are_refused(load, toml, problem):
    with pytest.raises(ConfigError, match=problem):
        load(toml)


def test_a_checked_rule_can_be_shown(tmp_path):
    (file := tmp_path / "gatehouse.toml").write_text(rule("shown", when="direct", action="drop"))
    result = CliRunner().invoke(app, ["config", "show", "--config", str(file)], catch_exceptions=False)
    assert '"shown"' in result.stdout


def test_every_recipe_loads_by_its_name_alone_and_warns_of_the_first_run_model(load):
    recipes = "".join(f'[[gates.rules]]\nrecipe = "{name.replace("-", " ").title()}"\n' for name in RECIPES)
    config = load(recipes)
    assert [len(gate.guiding_examples) >= 4 for gate in build_pipeline(config).rules] == [True] * len(RECIPES)
    assert "first-run model" in judge_warnings(config)[0]
    assert judge_warnings(load(f'{recipes}[judge]\nmodel = "ollama:qwen3"')) == []
    assert load(rule("mine", recipe="money-promises", action="hold")).gates.rules[0].advice is None
