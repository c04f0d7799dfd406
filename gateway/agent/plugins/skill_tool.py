"""Skills as the model meets them: a list in its instructions, and a tool that reads one when it is wanted."""

from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

import anyio.to_thread

from gateway.agent.plugins.plugin import inside
from gateway.agent.plugins.skills import MAX_DESCRIPTION, Skill
from gateway.agent.tools.tool import Tool, ToolResult
from gateway.common.errors import ConfigError
from gateway.config.files import bounded_text

MAX_LIST = 8000
MAX_FILES_NAMED = 100
_HEADING = "Skills are instructions for particular jobs. When one fits, read it with load_skill before you start."
_PARAMETERS = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The skill's name. Without it, all skills are listed."},
        "file": {"type": "string", "description": "A file of that skill, such as references/forms.md."},
    },
}


def skill_instructions(skills: Mapping[str, Skill]) -> str:
    """Descriptions are shortened, all alike, before any name is left out."""
    for size in (MAX_DESCRIPTION, 800, 400, 200, 100, 50, 0):
        lines = _lines(skills, size)
        fitting = sum(total <= MAX_LIST for total in accumulate(len(line) + 1 for line in lines))
        if fitting == len(lines):
            return "\n".join([_HEADING, *lines]) if lines else ""
    return "\n".join([_HEADING, *lines[:fitting], f"load_skill without a name lists {len(lines) - fitting} more."])


def skill_tool(skills: Mapping[str, Skill]) -> Tool:
    async def call(arguments: dict[str, Any]) -> ToolResult:
        name, file = str(arguments.get("name") or "").strip().lower(), str(arguments.get("file") or "")
        if not name:
            return ToolResult("\n".join(_lines(skills, 200)))
        matching = [skills[name]] if name in skills else [each for each in skills.values() if _answers(each, name)]
        if len(matching) != 1:
            return ToolResult("There is no skill of that name. Give one in full, as plugin:skill.", failed=True)
        return await anyio.to_thread.run_sync(_read, matching[0], file)

    return Tool(
        name="load_skill",
        description="Reads a skill's instructions, or one of the files that come with it.",
        parameters=_PARAMETERS,
        source="plugins",
        read_only=True,
        call=call,
    )


def _lines(skills: Mapping[str, Skill], size: int) -> list[str]:
    return [f"- {name}: {skill.description[:size]}".rstrip(": ") for name, skill in skills.items()]


def _answers(skill: Skill, name: str) -> bool:
    """Skills refer to each other without the plugin's name, and by their folder's."""
    plugin, _, own = skill.name.partition(":")
    return name.removeprefix(f"{plugin}:") in (own, skill.folder and skill.folder.name.lower())


def _read(skill: Skill, file: str) -> ToolResult:
    assert skill.folder  # commands are not offered to the model
    try:
        path = inside(skill.folder, file)
        if _is_hidden(path.relative_to(skill.folder)):
            raise ConfigError
        if path.is_file():
            return ToolResult(bounded_text(path))
        files = _files(path, skill.folder)
    except (ConfigError, OSError):
        return ToolResult("That is not one of the skill's text files, or it is too long to read.", failed=True)
    listed = f"Files that load_skill can read: {', '.join(files)}" if files else ""
    return ToolResult(listed if file else f"{skill.body}\n\n{listed}".strip())


def _files(folder: Path, root: Path) -> list[str]:
    files = (each.relative_to(root) for each in folder.rglob("*") if each.is_file() and each.name != "SKILL.md")
    return sorted(str(each) for each in files if not _is_hidden(each))[:MAX_FILES_NAMED]


def _is_hidden(relative: Path) -> bool:
    """A skill's own scripts may keep their keys in a `.env`."""
    return any(part.startswith(".") for part in relative.parts)
