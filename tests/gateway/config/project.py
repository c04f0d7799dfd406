"""A project folder and a user's config folder, with an environment that the test may spoil."""

import json
import os
from unittest import mock

import pytest
import typer
from typer.testing import CliRunner

from gateway.agent.plugins.installed import load_plugins
from gateway.cli.config import config
from gateway.cli.plugin import plugin
from gateway.common.errors import ConfigError
from gateway.config.load import load_config

app = typer.Typer()
app.command()(config)
app.command()(plugin)


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2) if isinstance(content, dict | list) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


class Project:
    def __init__(self, root, monkeypatch):
        self.root = root
        self.folder = root / "project"
        self.user = root / "home" / "gatehouse"
        self.installed = self.folder / "data" / "plugins" / "installed"
        self._environment = mock.patch.dict(os.environ, XDG_CONFIG_HOME=str(self.user.parent))
        self.folder.mkdir()
        monkeypatch.chdir(self.folder)
        monkeypatch.setattr("gateway.common.logs.start_logging", lambda level: None)  # it would unhook pytest's capture

    def __enter__(self):
        self._environment.start()
        return self

    def __exit__(self, *_):
        self._environment.stop()

    def write(self, toml=None, *, local=None, user=None, mcp=None, env=None):
        files = {"gatehouse.toml": toml, "gatehouse.local.toml": local, ".mcp.json": mcp, ".env": env}
        files[self.user / "gatehouse.toml"] = user
        write(self.folder, {name: content for name, content in files.items() if content is not None})

    def load(self, toml=None, **files):
        self.write(toml, **files)
        return load_config()

    def error(self, toml=None, **files):
        with pytest.raises(ConfigError) as raised:
            self.load(toml, **files)
        return str(raised.value)

    def run(self, *arguments, typed=None):
        return CliRunner().invoke(app, [*map(str, arguments)], input=typed, catch_exceptions=False).output

    def add(self, files, name="kit"):
        return self.run("plugin", "add", write(self.root / "sources" / name, files), "--yes")

    def plugins(self, files=None):
        if files:
            self.add(files)
        return load_plugins(load_config())

    def listed(self):
        return {each["name"]: each for each in map(json.loads, self.run("plugin", "list", "--json").splitlines())}

    def shown(self):
        return {each["key"]: each for each in map(json.loads, self.run("config", "show", "--json").splitlines())}
