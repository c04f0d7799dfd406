"""Installs and loads every openly licensed plugin of a marketplace's checkout. Nothing of theirs is run.

python benchmarks/plugin_corpus.py CHECKOUT_OF_CLAUDE_PLUGINS_OFFICIAL
"""

import json
import logging
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from gateway.agent.plugins.install import install, scratch_folder, stage
from gateway.agent.plugins.installed import load_plugins, read_contents
from gateway.agent.plugins.skill_tool import skill_instructions
from gateway.agent.plugins.sources import MARKETPLACE, find_plugin
from gateway.common.errors import GatehouseError
from gateway.config.load import load_config
from gateway.config.plugins.plugin import installed_plugins

NOT_OPEN = {"claude-security"}


def install_all(checkout: Path, folders: list[Path], data: Path) -> None:
    """Through the marketplace where it lists the folder: some plugins are defined only there."""
    entries = json.loads((checkout / MARKETPLACE).read_text())["plugins"]
    names = {checkout / each["source"]: each["name"] for each in entries if isinstance(each["source"], str)}
    for folder in folders:
        try:
            with scratch_folder(data) as scratch:
                found = find_plugin(str(checkout if folder in names else folder), scratch, name=names.get(folder, ""))
                install(stage(found, scratch, data, data.parent), scratch, data)
        except GatehouseError as error:
            print(f"FAILED {folder.name}: {error}")


def main(checkout: Path, project: Path) -> int:
    folders = [each for each in sorted(checkout.glob("*plugins/*/")) if each.name not in NOT_OPEN]
    (file := project / "gatehouse.toml").touch()
    install_all(checkout, folders, project / "data")
    config = load_config(file)
    plugins = load_plugins(config)
    contents = read_contents(installed_plugins(config.data_folder, config.folder))
    skills = [skill for each in contents for skill in each.skills]

    def on_disk(pattern: str) -> int:
        return sum(len(list(folder.glob(pattern))) for folder in folders)

    print(f"plugins loaded: {len(contents)} of {len(folders)}")
    print(f"  with nothing skipped: {sum(not each.plugin.skipped for each in contents)}")
    idle = sum(not (each.servers or each.handlers or each.skills or each.agents) for each in contents)
    print(f"  with nothing to use: {idle}")
    print(f"servers on: {len(config.mcp.servers)} of {sum(len(each.servers) for each in contents)}")
    print(f"hook commands: {sum(len(each.handlers) for each in contents)}")
    print(f"skills: {sum(bool(each.folder) for each in skills)} of {on_disk('skills/*/SKILL.md')}")
    print(f"commands: {sum(not each.folder for each in skills)} of {on_disk('commands/*.md')}")
    agents = [agent for name, agent in config.agents.items() if name != "default"]
    print(f"agents: {len(agents)} of {on_disk('agents/*.md')}")
    print(f"  left with no tool of a server or plugin: {sum(each.permissions.only == set() for each in agents)}")
    print(f"characters added to the instructions: {len(skill_instructions(plugins.skills.skills)):,}")
    print("plugins by what is skipped:")
    reasons = Counter(why for each in contents for why in {re.sub(r"^\S+\.md: ", "", x) for x in each.plugin.skipped})
    for why, count in sorted(reasons.items(), key=lambda each: (-each[1], each[0])):
        print(f"{count:4}  {why}")
    return int(not folders or len(contents) < len(folders))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], MARKETPLACE).is_file():
        sys.exit(__doc__)
    logging.disable()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ.clear()  # so that the counts do not depend on which keys this machine has
        os.environ["XDG_CONFIG_HOME"] = temporary
        sys.exit(main(Path(sys.argv[1]).resolve(), Path(temporary)))
