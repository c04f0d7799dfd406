import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.common.errors import ConfigError
from gateway.config.files import config_files
from gateway.config.lines import line_of
from gateway.config.load import load_config
from gateway.config.origin import Origin
from gateway.config.problems import located
from tests.gateway.config.project import write


def rule(name, action="drop"):
    return f'[[gates.rules]]\nname = "{name}"\naction = "{action}"\n'


def test_tables_merge_and_the_stronger_layer_wins(project):
    config = project.load(
        "[model]\nattempts = 2\ntimeout_seconds = 2",
        user="[model]\nattempts = 1\ntimeout_seconds = 1\nstream = false",
        local="[model]\nattempts = 3",
    )
    assert (config.model.attempts, config.model.timeout_seconds, config.model.stream) == (3, 2, False)


def test_rules_add_up_strongest_first_and_a_name_replaces(project):
    config = project.load(rule("b") + rule("c"), user=rule("a") + rule("b", "allow"), local=rule("c", "hold"))
    assert [(each.name, each.action) for each in config.gates.rules] == [("c", "hold"), ("b", "drop"), ("a", "drop")]
    assert len(project.load(local="gates.rules = []").gates.rules) == 3


def test_one_name_twice_in_one_file_is_still_an_error(project):
    assert "two rules are named" in project.error(rule("a") + rule("a"), local=rule("b"))


def test_deny_adds_up_and_allow_is_replaced(project):
    config = project.load(
        '[channels.telegram]\ntoken = "1:a"\nallow = ["*"]\ndeny = 7', local="channels.telegram = {allow=[1], deny=[8]}"
    )
    assert (config.access["telegram"].allow, config.access["telegram"].deny) == ({"1"}, {"7", "8"})


def test_other_layers_do_not_change_which_agent_answers(project):
    config = project.load("[agents.writer]\n[agents.reviewer]", user="[agents.mine]", local="[agents.reviewer]")
    assert list(config.agents) == ["writer", "reviewer", "mine"]


@pytest.mark.parametrize("wrap", [lambda servers: servers, lambda servers: {"mcpServers": servers}])
def test_a_servers_entry_wins_whole(project, wrap):
    entry = {"command": "json", "args": ["-v"], "env": {"A": "${UNSET:-1}"}}
    servers = project.load(
        'mcp.servers.b.command = "toml"',
        mcp={"$schema": "x", **wrap({"a": entry, "b": entry, "c": entry})},
        user='mcp.servers.a = { command = "user", cwd = "x" }',
        local="mcp.servers.c.enabled = false",
    ).mcp.servers
    assert {name: (each.command, each.args, each.cwd) for name, each in servers.items()} == {
        "a": ("json", ("-v",), "."),
        "b": ("toml", (), "."),
    }


def test_relative_paths_start_at_the_file_that_gives_them(project):
    (project.user / "whisper").mkdir(parents=True)
    config = project.load(
        user='data_dir = "state"\nvoice.model = "whisper"\nmodel.name = "local:org/chat"\nmcp.servers.a.command = "./a"'
    )
    assert config.data_folder == project.user / "state"
    assert config.model_source(config.voice.model) == str(project.user / "whisper")
    assert config.model.name == "local:org/chat"
    assert Path(config.mcp.servers["a"].cwd) == project.user
    assert project.load(local='data_dir = "here"').data_folder == project.folder / "here"


def test_documents_search_models_and_voices_start_at_the_file_that_gives_them(project):
    (project.user / "embeddings").mkdir(parents=True)
    config = project.load(
        'voice.speech.voices.de = "de.onnx"',
        user='knowledge.hr.path = "docs"\nsearch.model = "embeddings"\nvoice.speech.voices.en = "en.onnx"',
    )
    assert config.knowledge["hr"].path == project.user / "docs"
    assert config.model_source(config.search.model) == str(project.user / "embeddings")
    voices = {language: Path(config.model_source(each)) for language, each in config.voice.speech.voices.items()}
    assert voices == {"en": project.user / "en.onnx", "de": project.folder / "de.onnx"}


def test_the_other_files_are_looked_for_beside_the_named_one(project):
    project.write(local='log_level = "error"')
    files = {"a.toml": "", "gatehouse.local.toml": 'data_dir = "${WHERE}"', ".env": "WHERE=there"}
    config = load_config(write(project.root / "other", files) / "a.toml")
    assert (config.data_folder, config.log_level) == (project.root / "other" / "there", "info")


def test_a_mistake_is_blamed_on_the_file_that_holds_it(project):
    errors = project.error(
        rule("a") + rule("b", "explode"),
        local=rule("c") + "[http]\nlistn = 1",
        user="\nlog_level = 3",
        mcp={"mcpServers": {"a": {"command": "x", "args": []}, "b": {"command": "x", "args": 5}}},
    )
    assert {tuple(line.split(": ")[:2]) for line in errors.splitlines()} == {
        ("gatehouse.toml, line 6", "gates.rules[2].action"),
        ("gatehouse.local.toml, line 5", "http.listn"),
        (f"{project.user / 'gatehouse.toml'}, line 2", "log_level"),
        (".mcp.json, line 9", "mcp.servers.b.args"),
    }


def test_a_mistake_found_later_is_located_too(project):
    config = project.load("\n" + rule("a"), local=rule("b"))
    assert located(config.file, ("gates", "rules", 1, "name"), "x") == "gatehouse.toml, line 3: gates.rules[1].name: x"
    assert located(config.file, ("gates", "rules", 0), "x") == "gatehouse.local.toml, line 1: gates.rules[1]: x"


@pytest.mark.parametrize(
    ("mcp", "message"),
    [
        ('{\n"a": {"command": "x",}\n}', ".mcp.json, line 2: it is not valid JSON"),
        ("[]", "one JSON object"),
        ({"mcpServers": []}, ".mcp.json: mcp.servers: it should be an object"),
        ({"a": {"url": "http://127.0.0.1:9/"}}, ".mcp.json, line 2: mcp.servers.a: a url needs a type"),
        ({"a": {"command": "${UNSET}"}}, ".mcp.json, line 3: mcp.servers.a.command: UNSET is not set"),
    ],
)
def test_mistakes_in_mcp_json(project, mcp, message):
    assert message in project.error(mcp=mcp)


def test_every_file_that_counts_is_watched_before_it_exists(project):
    watched = {path.absolute() for path in config_files(None)}
    project.write("", local="", user="", mcp="", env="")
    write(project.user, {".env": ""})
    assert watched == {path for path in project.root.rglob("*") if path.is_file()}


def test_a_vanished_project_file_fails_the_reload(project):
    config = project.load(rule("a"), local="")
    config.file.unlink()
    with pytest.raises(ConfigError, match="cannot be read"):
        load_config(config.file)


@given(st.lists(st.lists(st.text("[]{}#='\" \\a", max_size=6), max_size=3), min_size=1, max_size=4))
def test_no_value_confuses_the_count_of_lines(tmp_path_factory, values):
    text = ""
    starts = []
    for index, items in enumerate(values):
        starts.append(text.count("\n") + 2)
        text += f"[[t]]\nk{index} = {json.dumps(items, indent=1)} # ]\n"
    assert len(tomllib.loads(text)["t"]) == len(values)
    file = write(tmp_path_factory.getbasetemp(), {"lines.toml": text}) / "lines.toml"
    assert [line_of(Origin("project", file, ("t", index, f"k{index}"))) for index in range(len(values))] == starts
