"""`gatehouse plugin`."""

import json as jsonlib
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gateway.cli.audit import record_action
from gateway.cli.common import AsJson, ConfigFile, configuration, say, say_aside, say_json
from gateway.common.errors import ConfigError, GatehouseError

if TYPE_CHECKING:
    from gateway.agent.plugins.installed import Contents

RESTART = "This applies from the next start of `gatehouse run`."


def plugin(
    action: Annotated[Literal["list", "add", "remove"], typer.Argument(case_sensitive=False)] = "list",
    which: Annotated[str, typer.Argument(help="The folder or git URL to add, or the name to remove.")] = "",
    ref: Annotated[str, typer.Option(help="A branch, tag or commit of the repository.")] = "",
    path: Annotated[str, typer.Option(help="The subfolder that holds the plugin.")] = "",
    name: Annotated[str, typer.Option("--plugin", help="Which plugin of a marketplace.")] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Install without asking.")] = False,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List, add or remove plugins in Claude Code's format."""
    from gateway.agent.plugins.install import remove
    from gateway.agent.plugins.installed import read_contents
    from gateway.config.load import plugin_folders
    from gateway.config.plugins.plugin import installed_plugins

    if action != "list" and not which.strip():
        raise ConfigError("Say which, as in `gatehouse plugin add ./folder` or `gatehouse plugin remove NAME`.")
    data, project = plugin_folders(config)
    # The file may name an agent of the very plugin that is being added, and be valid only once that is there.
    if data is None or action != "add" or (config and not config.exists()):
        data = configuration(config).data_folder
    if action == "add":
        added = _add(data, project, which.strip(), yes, ref=ref, path=path, name=name)
        _record(config, f"Installed the plugin {added}")
    elif action == "remove":
        settings = configuration(config)  # it may no longer load without the plugin
        remove(which.strip().lower(), data)
        record_action(settings, f"Removed the plugin {which.strip().lower()}")
        say(f"{which} is removed, with what it stored. {RESTART}")
    elif contents := read_contents(installed_plugins(data, project)):
        for each in contents:
            (say_json if json else _show)(_summary(each))
    elif not json:
        say("No plugin is installed. Add one with `gatehouse plugin add FOLDER_OR_GIT_URL`.")


def _add(data: Path, project: Path, source: str, yes: bool, **choice: str) -> str:
    from gateway.agent.plugins.install import install, scratch_folder, stage
    from gateway.agent.plugins.installed import read_contents
    from gateway.agent.plugins.sources import find_plugin
    from gateway.config.plugins.plugin import installed_plugins
    from gateway.config.plugins.servers import plugin_servers
    from gateway.domain.tool_names import prefix

    with scratch_folder(data) as scratch:
        staged = stage(find_plugin(source, scratch, **choice), scratch, data, project)
        [contents] = read_contents([staged])
        installed = {each.name: each for each in installed_plugins(data, project)}
        replaces = installed.pop(staged.name, None)
        # Otherwise the permissions written for one plugin's tools would pass to another's.
        for name, server in plugin_servers(installed.values()).items():
            if prefix(name) in map(prefix, contents.servers):
                raise GatehouseError(f"The plugin {server.plugin.name} has a server named {name} too. Remove it first.")
        _show(_summary(contents))
        if contents.servers or contents.handlers:
            say("Its commands will run as you, with no sandbox, and can read your files.")
        if not yes:
            _confirm(f"Replace the installed {staged.name}?" if replaces else f"Install {staged.name}?")
        install(staged, scratch, data)
    say(f"{staged.name} is installed. {RESTART}")
    return staged.name


def _record(file: Path | None, what: str) -> None:
    """Recording needs the configuration, which may not load until another plugin is installed too."""
    try:
        record_action(configuration(file), what)
    except GatehouseError as error:
        say_aside(f"gatehouse: this is not in the record of admins' actions. {error}")


def _confirm(question: str) -> None:
    print(f"{question} [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise GatehouseError("Nothing was installed. To install without being asked, add --yes.")


def _summary(contents: "Contents") -> dict[str, Any]:
    manifest = contents.plugin.manifest
    return {
        "name": contents.plugin.name,
        "version": manifest.get("version"),
        "description": manifest.get("description"),
        "source": manifest.get("installedFrom"),
        "servers": {name: server.entry for name, server in contents.servers.items()},
        "hooks": [
            {"event": each.event, "matcher": each.matcher, "if": each.only_if, "command": each.written}
            for each in contents.handlers
        ],
        "skills": [skill.name for skill in contents.skills if skill.for_model],
        "commands": [f"/{skill.name}" for skill in contents.skills if skill.for_people],
        "agents": [agent.name for agent in contents.agents],
        "skipped": contents.plugin.skipped,
    }


def _show(summary: dict[str, Any]) -> None:
    rows = [("about", summary["description"]), ("from", summary["source"])]
    rows += [("server", f"{name}: {_server(entry)}") for name, entry in summary["servers"].items()]
    for hook in summary["hooks"]:
        when = filter(None, [hook["event"], hook["matcher"], hook["if"] and f"if {hook['if']}"])
        rows.append(("hook", f"{' '.join(when)}: {hook['command']}"))
    rows += [(kind, ", ".join(summary[kind])) for kind in ("skills", "commands", "agents")]
    rows += [("skipped", why) for why in summary["skipped"]]
    lines = [f"{summary['name']} {summary['version'] or ''}", *(f"  {kind:<9}{text}" for kind, text in rows if text)]
    for line in lines:  # on one line each, or blank lines could scroll a command out of sight
        say(line.rstrip().replace("\n", "\\n"))


def _server(entry: dict[str, Any]) -> str:
    """Shows all its keys, because `env` and `headers` show which of our variables it is given."""
    rest = dict(entry)
    words = []
    if isinstance(rest.get("args", []), list) and "command" in rest:
        words = [shlex.join(map(str, [rest.pop("command"), *rest.pop("args", [])]))]
    return " ".join([*words, *(f"{key}={jsonlib.dumps(value, ensure_ascii=False)}" for key, value in rest.items())])
