import os
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.agent.settings import FIRST_RUN_MODEL, USUAL_KEYS
from gateway.common.errors import ConfigError
from gateway.config.live import as_live, needing_restart
from gateway.config.load import load_config

TOKEN = "123456:hush-hush"
SAVED = [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")]


def test_no_file_gives_the_defaults(project):
    config = project.load()
    assert (config.file, config.platforms, config.model.name) == (None, {}, FIRST_RUN_MODEL)
    assert config.data_folder == project.folder / "data"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('\n[http]\nlistn = "a:1"', "line 3: http.listn: unknown key: did you mean listen?"),
        ("zzzqq = 1", "line 1: zzzqq: unknown key: remove it"),
        ('[http]\n\ndata_dir = "x"', "line 3: http.data_dir: unknown key here: check the [header]"),
        ('[turns]\nconcurrent = "many"', "line 2: turns.concurrent: it should be a valid integer"),
        ('# about\nmodel = "x:y"', "line 2: model: it should be a table"),
        ("[agents.a]\ninstructions = '''\n[x]\ny = 1\n'''\ndescription = 5", "line 6: agents.a.description: it should"),
        ('[gates.rules]\nname = "a"', "line 1: gates.rules: it should be a list"),
        ("\n\n[channels.telegram]\nallow = [\n1,\n]", "line 3: channels.telegram.token: it is missing"),
        ('channels = "slack"', "line 1: channels: it should be a table"),
        ("[http]\nlisten = 127.0.0.1", "line 2"),
        ("\nnotify =\u00a0'a'", "no-break"),
        ("notify = “a”", "curly quotes"),
        ("```toml\n```", "Remove the ``` lines"),
        ("[http]\n[http]", "Give each key and [header] once"),
        ('data_dir = "C:\\Users\\amy"', "'single quotes'"),
        ('data_dir = "C:\\temp"', "line 1: data_dir: it is not a path"),
        ('data_dir = "~nobody-here/data"', "line 1: data_dir: it is not a path"),
        pytest.param("a = " + "[" * 5000 + "]" * 5000, "nests past", id="deep list"),
        pytest.param("a." * 2000 + "a = 1", "nests past", id="deep key"),
        pytest.param("#" * 1_000_001, "longer than the limit", id="long"),
        (b"notify = '\xe9'", "Save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_fix(project, toml, message):
    error = project.error(toml)
    assert error.startswith("gatehouse.toml")
    assert message in error


def test_lines_are_found_in_nested_lists_of_tables(project):
    rule = '[[gates.rules]]\nname = "{}"\naction = "drop"\n[[gates.rules.examples]]\ntext = "a"\n'
    error = project.error(rule.format("a") + rule.format("b") + '[[gates.rules.examples]]\ntext = "b"\nmatchs = 1')
    assert error == "gatehouse.toml, line 13: gates.rules[2].examples[2].matchs: unknown key: did you mean matches?"


@pytest.mark.parametrize(("encoding", "newline"), SAVED)
def test_files_are_read_however_they_were_saved(project, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    config = project.load(
        saved('[agents.a]\ninstructions = """\nCafé\n${WHO}"""\n'),
        env=saved(f"WHO=Zoë\nexport TELEGRAM_BOT_TOKEN='{TOKEN}' # ours\n"),
        mcp=saved('{\n"notes": {"command": "thé"}\n}\n'),
    )
    assert config.agents["a"].instructions == "Café\nZoë"
    assert config.platforms["telegram"].token.get_secret_value() == TOKEN
    assert config.mcp.servers["notes"].command == "thé"
    assert "line 3: http.port" in project.error(saved("\n[http]\nport = 1\n"))


def test_ids_may_be_numbers(project):
    config = project.load(f'[channels.telegram]\ntoken = "{TOKEN}"\nallow = [12345, "678"]\ndeny = 9')
    assert (config.access["telegram"].allow, config.access["telegram"].deny) == ({"12345", "678"}, {"9"})


def test_a_channel_starts_when_all_its_usual_variables_are_set(project):
    os.environ.update(TELEGRAM_BOT_TOKEN=f" {TOKEN}\n", SLACK_BOT_TOKEN="xoxb-1")
    assert list(project.load().platforms) == ["telegram"]
    assert project.load("[channels.telegram]\nallow = [1]").platforms["telegram"].token.get_secret_value() == TOKEN
    assert not project.load('[channels.telegram]\nenabled = false\nwebhook_secret = "${UNSET}"').platforms


def test_a_bad_token_in_a_variable_is_not_blamed_on_a_file(project):
    os.environ["TELEGRAM_BOT_TOKEN"] = "hush"
    error = project.error("[channels.discord]\nenabled = false")
    assert error.startswith("TELEGRAM_BOT_TOKEN in the environment: channels.telegram.token: it should look like")
    assert "hush" not in error


@pytest.mark.parametrize("key", USUAL_KEYS)
def test_a_providers_key_chooses_the_model_unless_one_is_named(project, key):
    assert project.load(env=f"{key}=hush").model.name == USUAL_KEYS[key]
    assert project.load('model.name = "ollama:qwen3"').model.name == "ollama:qwen3"


def test_a_named_file_must_exist(project):
    with pytest.raises(ConfigError, match=r"other\.toml cannot be read"):
        load_config(Path("other.toml"))


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        pytest.param(
            '[mcp.servers.notes]\ntype = "http"\nurl = "http://127.0.0.1:9/"\n'
            'headers = { Authorization = "Bearer ${NOTES_KEY}", Other = "hush" }',
            "line 4: mcp.servers.notes.headers.Authorization: NOTES_KEY is not set",
            id="c29",
        ),
        ('[channels.telegram]\ntoken = "hush"', "line 2: channels.telegram.token"),
        ("[http]\ntoken = hush", "line 2"),
    ],
)
def test_run_exits_2_with_neither_a_traceback_nor_a_secret(project, toml, named):
    project.write(toml)
    done = subprocess.run([sys.executable, "-m", "gateway", "run"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert named in done.stderr
    assert "Traceback" not in done.stderr
    assert "hush" not in done.stderr + done.stdout


def test_a2a_takes_an_edit_of_its_access_lists_and_of_nothing_else(project):
    keys = '[a2a]\nenabled = true\napi_keys = { partner = "a-key-that-is-long-enough" }\n'
    started = project.load(keys + 'allow = ["partner"]')
    denying = project.load(keys + 'deny = ["partner"]')
    assert as_live(started, denying).access["a2a"].deny == {"partner"}
    assert needing_restart(started, denying) == []
    removed = project.load("")
    assert (as_live(started, removed).a2a, needing_restart(started, removed)) == (started.a2a, ["a2a"])
