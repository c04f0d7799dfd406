"""Reads a plugin's skills, and its commands, which are skills of one file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from gateway.common.errors import ConfigError
from gateway.config.files import bounded_text
from gateway.config.plugins.front_matter import one_line, split_front_matter
from gateway.config.plugins.plugin import Plugin, inside, own_name

MAX_DESCRIPTION = 1536
_SHELL = re.compile(r"(?<!\S)!`([^`\n]+)`|^```![ \t]*\n((?:(?!```).*\n)*)```", re.MULTILINE)
_IGNORED = ("allowed-tools", "disallowed-tools", "model", "context", "agent", "hooks")


@dataclass(frozen=True, kw_only=True)
class Skill:
    name: str
    """With its plugin's: `plugin:review`."""
    description: str
    body: str = field(repr=False)
    arguments: tuple[str, ...]
    folder: Path | None
    """Where its neighbouring files are. A command has none."""
    for_model: bool
    for_people: bool


def read_skills(plugin: Plugin) -> list[Skill]:
    skills: dict[str, Skill] = {}
    for file, is_command in _files(plugin).items():
        with plugin.skipping_errors():
            skill = _read(plugin, file, is_command)
            if skills.setdefault(skill.name, skill) is not skill:
                raise ConfigError(f"{file}: the name {skill.name} is taken")
    return sorted(skills.values(), key=lambda skill: skill.name)


def _files(plugin: Plugin) -> dict[Path, bool]:
    def usual(name: str) -> list[str]:
        return [name] if (plugin.root / name).exists() else []

    files: dict[Path, bool] = {}
    for each in [*usual("skills"), *plugin.declared("skills")] or usual("SKILL.md"):
        with plugin.skipping_errors():
            path = inside(plugin.root, each)
            found = [path] if path.is_file() else [*path.glob("SKILL.md")] or sorted(path.glob("*/SKILL.md"))
            files |= dict.fromkeys(found, False)
    return files | dict.fromkeys(plugin.markdown_files("commands"), True)


def _read(plugin: Plugin, file: Path, is_command: bool) -> Skill:
    fields, body = split_front_matter(bounded_text(inside(plugin.root, file)))
    folder = inside(plugin.root, file.parent)
    name = own_name(file, file.stem if is_command else one_line(fields, "name") or file.parent.name)
    for key in filter(fields.get, _IGNORED):
        plugin.skip(f"`{key}` in skills and commands: ignored")
    body, commands = _SHELL.subn(lambda found: f"(not run: `{(found[1] or found[2]).strip()}`)", body)
    if commands:
        plugin.skip(f"{file}: its ! shell commands are not run")
    description = one_line(fields, "description") or " ".join(body.partition("\n\n")[0].lstrip("# ").split())
    return Skill(
        name=f"{plugin.name}:{name}".lower(),
        description=f"{description} {one_line(fields, 'when_to_use')}".strip()[:MAX_DESCRIPTION],
        body=plugin.with_paths(body).replace("${CLAUDE_SKILL_DIR}", str(folder)),
        arguments=tuple(re.findall(r"[\w-]+", one_line(fields, "arguments"))),
        folder=None if is_command else folder,
        for_model=not is_command and one_line(fields, "disable-model-invocation").lower() not in ("true", "yes", "on"),
        for_people=one_line(fields, "user-invocable").lower() not in ("false", "no", "off"),
    )
