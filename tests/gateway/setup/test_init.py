# ruff: noqa: ASYNC240
import json
import stat
from pathlib import Path

import pytest
from dotenv import dotenv_values
from hypothesis import given
from hypothesis import strategies as st

from adapters.registry import channel_settings
from gateway.config.environment import dotenv_entries
from gateway.config.load import load_config, trace_config
from gateway.config.show import files_with_secrets
from gateway.setup.saving import _quoted
from tests.platforms import discord, slack, telegram
from tests.platforms.model import Failure

CONFIG = Path("gatehouse.toml")
DOTENV = Path(".env")
SLACK = {"SLACK_BOT_TOKEN": slack.BOT_TOKEN, "SLACK_APP_TOKEN": slack.APP_TOKEN}


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


def variables(name, keys):
    return {variable: keys[key] for key, variable in channel_settings()[name].environment.items()}


@pytest.mark.parametrize("name", ["slack", "discord", "telegram", "line", "sms"])
async def test_a_script_saves_good_tokens_and_no_others(world, gatehouse, name):
    platform = await world.add(name)
    command = ["init", name, "--no-input", "--api-url", platform.settings()["api_url"], "--allow", "U1,U2"]
    good = variables(name, platform.settings())
    bad = variables(name, platform.wrong_settings())

    absent = await gatehouse(*command)
    refused = await gatehouse(*command, **bad)
    assert (absent.status, refused.status) == (2, 1)
    assert f"{next(iter(good))} is needed" in absent.output
    assert "Fix: " in refused.output
    assert list(world.folder.iterdir()) == []

    done = await gatehouse(*command, **good)
    assert done.status == 0, done.output
    assert (dotenv_values(DOTENV), mode(DOTENV), mode(CONFIG)) == (good, 0o600, 0o644)
    assert load_config().platforms[name].allow == {"u1", "u2"}
    text = CONFIG.read_text()
    secrets = DOTENV.read_text()
    assert len(text.splitlines()) < 20
    assert not [each for each in [*good.values(), *bad.values()] if each in text + refused.output + done.output]

    again = await gatehouse(*command, **good)
    assert "saved already" in again.output
    assert (CONFIG.read_text(), DOTENV.read_text()) == (text, secrets)


async def test_slack_is_set_up_without_the_agent_view_for_guests(world, gatehouse):
    printed = (await gatehouse("init", "slack", "--no-check", answers=["yes"], **SLACK)).output
    assert '"socket_mode_enabled": true' in printed
    assert "agent_view" not in printed


async def test_slacks_manifest_and_discords_invite_link_are_printed(world, gatehouse):
    printed = (await gatehouse("init", "slack", "--no-input")).output
    assert json.JSONDecoder().raw_decode(printed.lstrip())[0] == json.loads(slack.MANIFEST.read_text())

    api_url = (await world.add("discord")).settings()["api_url"]
    printed = (await gatehouse("init", "discord", "--api-url", api_url, DISCORD_BOT_TOKEN=discord.TOKEN)).output
    permissions = 1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 35 | 1 << 38 | 1 << 46
    assert f"client_id={discord.APPLICATION}&scope=bot+applications.commands&permissions={permissions}" in printed


async def test_a_person_mistypes_and_is_asked_again(world, gatehouse):
    platform = await world.add("telegram")
    world.model.will_answer(Failure(401, "invalid_api_key"))
    tokens = ["not a token", "4242:revoked", "retry", f'TELEGRAM_BOT_TOKEN="{telegram.TOKEN}"']
    model = ["gpt", "openai-chat:fake", f"{world.model.url}/v1", "wrong", "", "it's right"]

    ran = await gatehouse("init", "--api-url", platform.url, answers=["irc", "Tele", *tokens, "7001", *model])

    assert ran.status == 0, ran.output
    for words in (
        "Type one of",
        "should look like",
        "Telegram rejects",
        "@Gatehouse_bot",
        "rejects the key",
        "answers",
    ):
        assert words in ran.output
    assert dotenv_values(DOTENV) == {"TELEGRAM_BOT_TOKEN": telegram.TOKEN, "MODEL_API_KEY": "it's right"}
    config = load_config()
    assert (config.model.api_key.get_secret_value(), config.platforms["telegram"].allow) == ("it's right", {"7001"})


async def test_a_stale_token_in_the_shell_is_replaced_or_saved_anyway(world, gatehouse):
    command = ["init", "telegram", "--api-url", (await world.add("telegram")).url]
    ran = await gatehouse(*command, answers=["retry", telegram.TOKEN], TELEGRAM_BOT_TOKEN="4242:old")
    assert "Your shell still has the old TELEGRAM_BOT_TOKEN" in ran.output
    assert dotenv_values(DOTENV) == {"TELEGRAM_BOT_TOKEN": telegram.TOKEN}

    ran = await gatehouse(*command, answers=["save"], TELEGRAM_BOT_TOKEN="4242:old")
    assert "Fix the problems" in ran.output
    assert DOTENV.read_text().endswith(f"={telegram.TOKEN}\nTELEGRAM_BOT_TOKEN=4242:old\n")


async def test_a_server_without_a_key_is_not_sent_the_providers(world, gatehouse, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    ran = await gatehouse("init", "none", "--model", "openai-chat:fake", "--base-url", f"{world.model.url}/v1")
    assert (ran.status, len(world.model.requests), DOTENV.exists()) == (0, 1, False)
    assert load_config().model.api_key.get_secret_value() == "none"
    assert files_with_secrets(trace_config()) == []


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
async def test_files_that_exist_keep_every_line(tmp_path, gatehouse, encoding, newline):
    config = ["# ours, café", "[channels.telegram]", 'token = "${T}"  # old', "[http]", 'listen = "127.0.0.1:1"']
    dotenv = ["# mine", "T=1:a", "SLACK_BOT_TOKEN=xoxb-old"]
    CONFIG.write_bytes(newline.join(config).encode(encoding))
    CONFIG.chmod(0o640)
    (real := tmp_path / "secrets").write_bytes(newline.join(dotenv).encode(encoding))
    DOTENV.symlink_to(real)

    ran = await gatehouse("init", "slack", "--no-check", "--public-url", "https://bot.example.com", **SLACK)

    assert ran.status == 0, ran.output
    for file, lines in ((CONFIG, config), (real, dotenv)):
        assert [line for line in file.read_bytes().decode().split(newline) if line in lines] == lines
    assert (mode(CONFIG), mode(real), DOTENV.is_symlink()) == (0o640, 0o600, True)
    loaded = load_config()
    assert (set(loaded.platforms), loaded.http.port) == ({"slack", "telegram"}, 1)
    assert loaded.platforms["slack"].bot_token.get_secret_value() == slack.BOT_TOKEN


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        ("[model\n", [], "not valid TOML"),
        ('[model]\nname = "ollama:a"\n', ["--model", "ollama:b"], "already sets model.name"),
        ("[channels.slack]\nenabled = false\n", [], "enabled = false"),
        ("channels = 3\n", [], "cannot be added"),
        ("", ["--public-url", "bot.example.com"], "http.public_url"),
        ("", ["--base-url", "http://127.0.0.1:1/v1"], "--base-url needs a model"),
        ("", ["--model", "gpt"], "provider:model"),
        ("", ["--model", "anthropic"], "ANTHROPIC_API_KEY is needed"),
    ],
)
async def test_what_cannot_be_added_is_refused_and_nothing_is_touched(gatehouse, text, flags, said):
    CONFIG.write_text(text)
    ran = await gatehouse("init", "slack", "--no-check", *flags, **SLACK)
    assert (ran.status, CONFIG.read_text(), DOTENV.exists()) == (2, text, False)
    assert said in ran.output


async def test_a_channel_that_is_complete_in_another_way_is_left_so(gatehouse):
    CONFIG.write_text(text := '[channels.slack]\nbot_token = "${B}"\nsigning_secret = "${S}"\nallow = []\n')
    assert (await gatehouse("init", "slack", "--no-check", B="xoxb-1", S="secret")).status == 0
    assert CONFIG.read_text() == text


async def test_a_model_that_a_variable_names_is_left_so(gatehouse):
    CONFIG.write_text(text := '[model]\nname = "${MODEL}"\n')
    ran = await gatehouse("init", "slack", "--no-check", MODEL="anthropic:a", ANTHROPIC_API_KEY="key", **SLACK)
    assert ran.status == 0, ran.output
    assert CONFIG.read_text().startswith(text)
    assert dotenv_values(DOTENV)["ANTHROPIC_API_KEY"] == "key"


async def test_the_example_rule_works_once_it_is_uncommented(gatehouse):
    await gatehouse("init", "none", "--config", "elsewhere/bot.toml")
    example = Path("elsewhere/bot.toml").read_text().partition("# [[")[2].replace("\n# ", "\n")
    CONFIG.write_text(f"[[{example}")
    assert [rule.action for rule in load_config().gates.rules] == ["hold"]


def test_any_token_is_read_back_as_it_was_written():
    @given(st.text("a1 #'\"\\$={}n", min_size=1))
    def holds(value):
        DOTENV.write_text(f"A={_quoted(value)}\nB='b'\n")
        assert dotenv_entries(DOTENV) == {"A": value, "B": "b"}

    holds()


async def test_the_teams_countries_and_names_are_asked_for_once(gatehouse):
    done = await gatehouse("init", "none", "--model", "local", answers=["Poland", "pl, uk", "y"])
    assert done.status == 0, done.output
    assert "two-letter country code" in done.output
    redact = load_config().gates.redact
    assert (redact.phone_regions[:3], redact.entities, redact.names) == (("PL", "GB", "US"), ("PL_PESEL",), True)

    again = await gatehouse("init", "none", "--model", "local")
    assert ("countries" in again.output, "saved already" in again.output) == (False, True)
    refused = await gatehouse("init", "none", "--no-input", "--countries", "USA")
    assert (refused.status, "--countries" in refused.output) == (2, True)
