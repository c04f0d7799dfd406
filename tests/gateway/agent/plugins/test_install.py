import os
import subprocess

import pytest

from gateway.common.errors import ConfigError, GatehouseError
from tests.gateway.config.project import write

MANIFEST, MARKETPLACE = ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"
KIT = {
    MANIFEST: {"name": "kit", "version": "1.0", "lspServers": {"x": {}}, "unheardOf": 1},
    ".mcp.json": {"notes": {"command": "touch", "args": ["ran"], "env": {"KEY": "${SOME_KEY:-}"}}},
    "hooks/hooks.json": {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ran\n\x1b[2J"}]}]}},
    "commands/go.md": "Go.",
    "agents/helper.md": "---\ndescription: not: yaml\n---\n",
}


@pytest.fixture
def commit(program):
    def commit(folder, files, tag):
        git = [program("git"), "-C", write(folder, files), "-c", "user.name=T", "-c", "user.email=t@example.com"]
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", tag], ["tag", tag]):
            subprocess.run([*git, *command], check=True, capture_output=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    return commit


def test_add_shows_what_will_run_and_runs_none_of_it(project):
    said = project.run("plugin", "add", write(project.root / "any-folder", KIT), typed="Y\n")
    before, after = said.split("Install kit? [y/N]")
    assert 'notes: touch ran env={"KEY": "${SOME_KEY:-}"}' in before
    assert "Stop: touch ran\\n\\x1b[2J" in before
    assert "agents   kit:helper" in before
    assert "LSP servers: not supported" in before
    assert "next start" in after
    assert project.listed()["kit"]["commands"] == ["/kit:go"]
    assert not list(project.root.rglob("ran"))


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_without_a_yes_nothing_is_installed(project, typed):
    with pytest.raises(GatehouseError, match="--yes"):
        project.run("plugin", "add", write(project.root / "kit", KIT), typed=typed)
    assert not [path for path in project.folder.rglob("*") if path.is_file()]


def test_adding_again_updates_and_keeps_the_state_and_removing_takes_both(project):
    project.plugins(KIT)
    state = write(project.folder / "data/plugins/state/kit", {"count": "1"})
    project.add({MANIFEST: {"name": "kit"}, "commands/new.md": "New."}, name="second")
    assert list(project.plugins().commands) == ["kit:new"]
    assert (state / "count").exists()
    assert "next start" in project.run("plugin", "remove", "Kit")
    assert (project.listed(), state.exists()) == ({}, False)


@pytest.mark.parametrize("name", ["other", "..", "../installed/kit"])
def test_remove_takes_only_a_plugins_name(project, name):
    project.add(KIT)
    with pytest.raises(GatehouseError, match="No plugin named"):
        project.run("plugin", "remove", name)
    assert list(project.listed()) == ["kit"]


def test_links_are_kept_only_if_they_stay_inside(project):
    source, outside = write(project.root / "kit", KIT), write(project.root / "outside", {"a.md": "hush"})
    (source / "commands/leak.md").symlink_to(outside / "a.md")
    (source / "skills").symlink_to("../outside")
    (source / "loop").symlink_to("loop")
    (source / "commands/same.md").symlink_to(source / "commands/go.md")
    (source / "commands/go.md").chmod(0o4700)
    os.mkfifo(source / "pipe")
    said = project.run("plugin", "add", source, "--yes")
    assert all(f"{name}: left out" in said for name in ("commands/leak.md", "skills", "loop", "pipe"))
    assert project.plugins().commands == {"kit:go": "Go.", "kit:same": "Go."}
    assert (project.installed / "kit/commands/go.md").stat().st_mode & 0o7777 == 0o755


def test_a_broken_manifest_is_listed_and_the_folder_names_the_plugin(project):
    assert "plugin.json, line 1: it is not valid JSON" in project.add({MANIFEST: "{", "SKILL.md": "A."}, name="My Kit")
    assert list(project.plugins().commands) == ["my-kit:my-kit"]


def test_a_plugin_that_holds_the_data_folder_is_copied_without_it(project):
    write(project.folder, KIT)
    project.run("plugin", "add", ".", "--yes")
    assert not (project.installed / "kit/data").exists()


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"README.md": ""}, [], "There is no plugin"),
        ({MANIFEST: {"name": "../../escape"}}, [], "Give the plugin a name"),
        (KIT, ["--path", ".."], "leads outside"),
        (KIT, ["--ref", "main"], "--ref is for a git URL"),
        (KIT, ["--plugin", "a"], "marketplace"),
        ({MARKETPLACE: {"plugins": [{"name": "a"}, {"name": "b"}]}}, [], "--plugin: a, b"),
        ({MARKETPLACE: {"plugins": [{"name": "a", "source": "../"}]}}, [], "leads outside"),
        ({MARKETPLACE: {"plugins": [{"name": "a", "source": {"source": "command"}}]}}, [], "not supported"),
        ({MARKETPLACE: {"plugins": [{"name": "a", "source": {"source": "url", "url": "-u x"}}]}}, [], "not a git URL"),
    ],
)
def test_what_is_no_plugin_is_refused(project, files, options, message):
    with pytest.raises(ConfigError, match=message):
        project.run("plugin", "add", write(project.root / "source", files), "--yes", *options)
    assert project.listed() == {}


def test_too_large_a_plugin_is_refused(project):
    source = write(project.root / "kit", KIT | {"huge": ""})
    os.truncate(source / "huge", 201_000_000)
    with pytest.raises(ConfigError, match="200 MB"):
        project.run("plugin", "add", source, "--yes")


@pytest.mark.parametrize("url", ["--upload-pack=touch ran", "ext::sh -c touch% ran", "ssh://-oProxyCommand=true/x"])
def test_a_url_cannot_be_an_option_or_a_command(project, url):
    with pytest.raises(ConfigError, match="neither a folder nor a git URL"):
        project.run("plugin", "add", "--yes", "--", url)


def test_a_ref_and_a_subfolder_of_a_repository(project, commit):
    repository = project.root / "repository"
    first = commit(repository, {"tools/kit/commands/old.md": "Old."}, "v1")
    commit(repository, {"tools/kit/commands/new.md": "New."}, "v2")
    add = ("plugin", "add", repository.as_uri(), "--yes", "--path", "tools/kit")
    for options, commands in [([], ["kit:new", "kit:old"]), (["--ref", "v1"], ["kit:old"])]:
        project.run(*add, *options)
        assert list(project.plugins().commands) == commands
    assert project.listed()["kit"]["source"] == f"{repository.as_uri()} at {first[:12]}, in tools/kit"
    with pytest.raises(ConfigError, match="A ref is"):
        project.run(*add, "--ref=--upload-pack=true")
    with pytest.raises(GatehouseError, match="could not fetch v3"):
        project.run(*add, "--ref", "v3")


def test_plugins_of_a_marketplace(project, commit):
    first = commit(elsewhere := project.root / "elsewhere", {"sub/commands/old.md": "Old."}, "v1")
    commit(elsewhere, {"sub/commands/new.md": "New."}, "v2")
    far = {"source": "url", "url": elsewhere.as_uri(), "path": "sub", "ref": "v2", "sha": first}
    entries = [
        {"name": "near", "source": "./a", "mcpServers": {"notes": {"command": "x"}}},
        {"name": "far", "source": far},
        {"name": "lsp", "source": "./b", "strict": False, "lspServers": {"x": {}}},
    ]
    market = project.root / "market"
    commit(market, {MARKETPLACE: {"plugins": entries}, "a/commands/go.md": "Go.", "b/README.md": ""}, "v1")
    for entry in entries:
        project.run("plugin", "add", market.as_uri(), "--plugin", entry["name"], "--yes")
    assert list(project.plugins().commands) == ["far:old", "near:go"]
    assert list(project.load().mcp.servers) == ["notes"]
    assert project.listed()["lsp"]["skipped"] == ["LSP servers: not supported"]
