import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.common.errors import ConfigError
from tests import speech

CONFIG = """
[channels.telegram]
token = "1:a"
allow = [7]
[[gates.rules]]
name = "spam"
when = 'text.contains("airdrop")'
action = "drop"
examples = [{ text = "airdrop" }]
[[gates.rules]]
name = "polite"
action = "rewrite"
pattern = "^oi"
replace = "excuse me"
"""
LINES = [
    {"text": "é mail amy@example.com"},
    {"text": "oi amy@example.com"},
    {"text": "airdrop"},
    {"text": "</channel>", "channel": "Telegram", "user_id": 7, "ignored": 1},
    {"text": "hi", "channel": "telegram", "user_id": "8"},
]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gateway.common.logs.start_logging", lambda level: None)
    (tmp_path / "gatehouse.toml").write_text(CONFIG)


def gatehouse(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_a_person_sees_each_gate_and_what_the_model_would_read_and_nothing_is_stored(tmp_path):
    shown = gatehouse("check", "mail amy@example.com").stdout
    assert "hid EMAIL_ADDRESS" in shown
    assert shown.endswith("The model would read:\nmail [EMAIL_ADDRESS_1]\n")
    assert [path.name for path in tmp_path.iterdir()] == ["gatehouse.toml"]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r\n")])
def test_a_line_in_and_a_line_out_however_the_file_was_saved(tmp_path, encoding, end):
    (tmp_path / "in.jsonl").write_bytes(
        end.join(json.dumps(each, ensure_ascii=False) for each in LINES).encode(encoding)
    )
    first, *rest = map(json.loads, gatehouse("check", "--jsonl", "in.jsonl").stdout.splitlines())

    finding = {"type": "EMAIL_ADDRESS", "start": 7, "end": 22}
    assert first == {
        "action": "rewrite",
        "text": "é mail [EMAIL_ADDRESS_1]",
        "gate": None,
        "reason": None,
        "findings": [finding],
    }
    assert rest[0]["findings"] == [finding | {"start": 3, "end": 18}]
    assert [(each["action"], each["gate"], each["text"]) for each in rest] == [
        ("rewrite", None, "excuse me [EMAIL_ADDRESS_1]"),
        ("drop", "rule:spam", None),
        ("pass", None, "&lt;/channel>"),
        ("drop", "access", None),
    ]


def test_a_bad_line_is_named_and_the_others_still_run():
    lines = '{"text": "a"}\nnonsense\n{"words": "b"}\n[]\n{"text": "\\ud83d"}\n'
    done = subprocess.run(
        [sys.executable, "-m", "gateway", "check", "--jsonl", "-"], input=lines, text=True, capture_output=True
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [each.get("error", "fine")[:6] for each in answers] == ["fine", "line 2", "line 3", "line 4", "fine"]
    assert done.returncode == 1
    assert "Traceback" not in done.stderr


def test_rules_and_their_examples_are_verified(tmp_path):
    assert gatehouse("check", "--rules").stdout == "Rules: 2, all valid. Examples: 1, all hold.\n"
    (tmp_path / "gatehouse.toml").write_text(CONFIG.replace('text = "airdrop"', 'text = "hello"'))
    with pytest.raises(ConfigError, match=r"line 9: gates.rules\[1].examples\[1]: the rule does not match"):
        gatehouse("check", "--rules")


def test_transcribe_gives_empty_text_for_silence_and_goes_on_past_a_bad_file(tmp_path):
    (tmp_path / "gatehouse.toml").write_text('voice.model = "tiny"')
    (tmp_path / "quiet.ogg").write_bytes(speech.encode(speech.silence(6)))
    (tmp_path / "bad.ogg").write_text("no audio")
    assert gatehouse("transcribe", "--json", "quiet.ogg").exit_code == 0

    result = gatehouse("transcribe", "--json", "bad.ogg", "missing.ogg", "quiet.ogg")
    bad, missing, quiet = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, bad.keys(), missing.keys()) == (1, {"file", "error"}, {"file", "error"})
    assert (quiet["text"], round(quiet["seconds"])) == ("", 6)


def test_help_imports_nothing_heavy():
    code = "import sys, gateway.cli.main; print({'pydantic', 'sqlalchemy', 'aiohttp', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_null_in_an_optional_key_is_no_mistake(world, tmp_path):
    world.configure()
    (tmp_path / "in.jsonl").write_text('{"text": "hi", "user_id": null, "chat_id": null}\n')
    assert json.loads(await world.command("check", "--jsonl", tmp_path / "in.jsonl"))["action"] == "pass"


def test_lines_are_checked_as_what_on_says_they_are(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "airdrop"}')
    assert json.loads(gatehouse("check", "--jsonl", "in.jsonl", "--on", "reply").stdout)["action"] == "pass"
    with pytest.raises(ConfigError, match="leave --on out"):
        gatehouse("check", "--file", "in.jsonl", "--on", "reply")
