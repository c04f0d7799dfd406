import os


def test_each_value_says_where_it_came_from(project):
    os.environ["OPENAI_API_KEY"] = "hush"
    project.write("\nturns.concurrent = 2", local='log_level = "DEBUG"', user="voice.echo = true")
    project.write(env="TELEGRAM_BOT_TOKEN=1:hush")
    project.add({".mcp.json": {"notes": {"command": "serve"}}})
    shown = project.shown()

    def told(key):
        return tuple(shown[key][each] for each in ("value", "layer", "file", "line"))

    assert told("turns.concurrent") == (2, "project", "gatehouse.toml", 2)
    assert told("log_level") == ("debug", "local", "gatehouse.local.toml", 1)
    assert told("voice.echo") == (True, "user", str(project.user / "gatehouse.toml"), 1)
    assert told("turns.mid_turn") == ("collect", "default", None, None)
    assert told("mcp.servers.notes.command") == ("serve", "plugin kit", str(project.installed / "kit/.mcp.json"), 3)
    assert told("channels.telegram.token") == ("********", "environment", None, None)
    assert shown["channels.telegram.token"]["variables"] == {"TELEGRAM_BOT_TOKEN": ".env"}
    assert shown["model.name"]["variables"] == {"OPENAI_API_KEY": "the environment"}
    [row] = [line for line in project.run("config", "show").splitlines() if line.startswith("turns.concurrent")]
    assert row.split(None, 2) == ["turns.concurrent", "2", "project: gatehouse.toml, line 2"]


def test_no_secret_and_nothing_from_a_variable_is_shown(project):
    os.environ.update(HIDDEN="hush", NUMBER="31337")
    project.add({".mcp.json": {"theirs": {"command": "${HIDDEN}"}}})
    project.write(
        """
        turns.concurrent = "${NUMBER}"
        agents.a.instructions = "say ${HIDDEN}"
        model = { name = "openai-chat:m", api_key = "hush", base_url = "http://amy:hush@127.0.0.1:9/" }
        channels.telegram = { token = "1:hush", allow = ["1", "${HIDDEN}"] }
        gates.redact.words.project = ["hush"]
        gates.redact.patterns."ticket id" = ["${HIDDEN}"]
        gates.rules = [{ name = "a", action = "drop", reply = "${HIDDEN}" }]
        mcp.servers.a = { command = "x", args = ["--key", "hush"], env = { KEY = "hush" } }
        mcp.servers.b = { type = "http", url = "http://127.0.0.1:9/hush", oauth = { clientId = "${HIDDEN}" } }
        """,
        local='gates.rules = [{ name = "b", action = "drop", reply = "plain" }]',
    )
    for output in (project.run("config", "show"), project.run("config", "show", "--json")):
        assert "hush" not in output.lower()
        assert "31337" not in output
        assert "plain" in output
