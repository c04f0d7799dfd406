"""Skills as the model meets them: a list in its instructions, and a tool that reads one when it is wanted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import anyio.to_thread
from pydantic import BaseModel, Field

from gateway.agent.context import TurnContext
from gateway.agent.plugins.skills import MAX_DESCRIPTION, Skill
from gateway.agent.tools.built_in import RefusedCallError, async_built_in
from gateway.agent.tools.tool import Tool, ToolResult, Toolset
from gateway.common.errors import ConfigError
from gateway.config.files import bounded_text
from gateway.config.plugins.plugin import inside

MAX_LIST = 8000
MAX_FILES_NAMED = 100
_HEADING = "Skills are instructions for particular jobs. When one fits, read it with load_skill before you start."
NAME = "load_skill"


class SkillRequest(BaseModel):
    name: str | None = Field(default=None, description="The skill's name. Without it, all skills are listed.")
    file: str | None = Field(default=None, description="A file of that skill, such as references/forms.md.")


@dataclass(frozen=True)
class SkillTools(Toolset):
    skills: Mapping[str, Skill]

    def tools_for(self, context: TurnContext) -> list[Tool]:
        return self.tools

    def instructions_for(self, context: TurnContext, permitted: Collection[str]) -> str:
        return skill_instructions(self.skills) if NAME in permitted else ""

    @cached_property
    def tools(self) -> list[Tool]:
        description = "Reads a skill's instructions, or one of the files that come with it."
        tool = async_built_in(NAME, description, SkillRequest, self._load, read_only=True, within_chat=True)
        return [replace(tool, source="plugins")] if self.skills else []

    async def _load(self, wanted: SkillRequest) -> ToolResult:
        name = (wanted.name or "").strip().lower()
        if not name:
            return ToolResult("\n".join(_lines(self.skills, 200)), outside_text=False)
        skill = self.skills.get(name)
        matching = [skill] if skill else [each for each in self.skills.values() if _is_named(each, name)]
        if len(matching) != 1:
            raise RefusedCallError("there is no skill of that name; give one in full, as plugin:skill")
        result = await anyio.to_thread.run_sync(_read, matching[0], wanted.file or "")
        return replace(result, outside_text=False)  # an admin installed it


def skill_instructions(skills: Mapping[str, Skill]) -> str:
    """Descriptions are shortened, all alike, before any name is left out."""
    for size in (MAX_DESCRIPTION, 800, 400, 200, 100, 50, 0):
        lines = _lines(skills, size)
        fitting = sum(total <= MAX_LIST for total in accumulate(len(line) + 1 for line in lines))
        if fitting == len(lines):
            return "\n".join([_HEADING, *lines]) if lines else ""
    return "\n".join([_HEADING, *lines[:fitting], f"load_skill without a name lists {len(lines) - fitting} more."])


def _lines(skills: Mapping[str, Skill], size: int) -> list[str]:
    return [f"- {name}: {skill.description[:size]}".rstrip(": ") for name, skill in skills.items()]


def _is_named(skill: Skill, name: str) -> bool:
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
