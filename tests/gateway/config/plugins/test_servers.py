import os

import pytest

from gateway.common.errors import GatehouseError

ENTRY = {"command": "${CLAUDE_PLUGIN_ROOT}/serve", "args": ["${CLAUDE_PLUGIN_DATA}"], "env": {"KEY": "${UNSET:-}"}}


@pytest.mark.parametrize(
    "files",
    [
        {".mcp.json": {"notes": ENTRY}},
        {".mcp.json": {"mcpServers": {"notes": ENTRY}}},
        {".claude-plugin/plugin.json": {"name": "kit", "mcpServers": {"notes": ENTRY}}},
        {".claude-plugin/plugin.json": {"name": "kit", "mcpServers": "./s.json"}, "s.json": {"notes": ENTRY}},
    ],
)
def test_a_plugins_server_joins_the_configuration(project, files):
    project.add(files)
    server, root = project.load().mcp.servers["notes"], str(project.installed / "kit")
    assert (server.command, server.cwd) == (f"{root}/serve", root)
    assert server.args == (str(project.folder / "data/plugins/state/kit"),)
    assert [server.env[name].get_secret_value() for name in ("KEY", "CLAUDE_PLUGIN_ROOT")] == ["", root]


def test_every_other_layer_beats_a_plugin(project):
    project.add({".mcp.json": {"a": ENTRY, "b": ENTRY}})
    servers = project.load("mcp.servers.a.enabled = false", user='mcp.servers.b.command = "mine"').mcp.servers
    assert {name: (each.command, each.args) for name, each in servers.items()} == {"b": ("mine", ())}


def test_an_unset_variable_switches_that_server_off_and_says_why(project, caplog):
    notes = {"type": "http", "url": "http://127.0.0.1:9/", "headers": {"Authorization": "Bearer ${NOTES_KEY}"}}
    project.plugins({".mcp.json": {"notes": notes, "other": ENTRY}})
    assert list(project.load().mcp.servers) == ["other"]
    assert "plugin kit: server notes is off: NOTES_KEY is not set" in caplog.text
    os.environ["NOTES_KEY"] = "hush"
    assert project.load().mcp.servers["notes"].headers["Authorization"].get_secret_value() == "Bearer hush"
    assert "hush" not in project.run("plugin", "list")


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("{", ".mcp.json, line 1: it is not valid JSON"),
        ({"mcpServers": 5}, "mcpServers should be an object"),
        ({"a": "serve"}, "its entry should be an object"),
        ({"a": {"url": "http://127.0.0.1:9/"}}, "a url needs a type"),
        ({"a": {"command": "x", "cwd": "../.."}}, "leads outside"),
        ({"a": {"command": "${user_config.path}"}}, "userConfig"),
    ],
)
def test_a_broken_server_is_listed_and_the_rest_loads(project, content, why):
    assert why in project.add({".mcp.json": content, "commands/go.md": "Go."})
    assert not project.load().mcp.servers
    assert list(project.plugins().commands) == ["kit:go"]


def test_a_plugin_cannot_let_anyone_in(project):
    assert "server a, allow: ignored" in project.add({".mcp.json": {"a": {"command": "x", "allow": ["*"]}}})
    assert not project.load().mcp.servers["a"].allow


def test_a_plugin_cannot_take_another_plugins_server_name(project):
    project.add({".mcp.json": {"notes": ENTRY}})
    for name in ("notes", "notes."):  # their tools' names would be the same
        with pytest.raises(GatehouseError, match="kit has a server named notes"):
            project.add({".mcp.json": {name: ENTRY}}, name="another")
    assert list(project.listed()) == ["kit"]


def test_two_servers_whose_tools_would_share_names_do_not_stop_the_start(project):
    assert "server team_wiki is off" in project.add({".mcp.json": {"team.wiki": ENTRY, "team_wiki": ENTRY}})
    assert list(project.load().mcp.servers) == ["team.wiki"]
