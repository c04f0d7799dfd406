"""Turns `/plugin:review some words` into the prompt that it stands for."""

import re
from collections.abc import Mapping

from gateway.agent.plugins.skills import Skill

_TYPED = re.compile(r"\s*[/!]([\w.-]+:[\w.-]+)(?:\s(.*))?", re.DOTALL)
_WORD = re.compile(r"""["“]([^"“”]*)["”](?!\S)|'([^']*)'(?!\S)|(\S+)""")
_PLACE = re.compile(r"\$(?:ARGUMENTS\[([0-9]{1,2})\]|([0-9]{1,2})(?![0-9]|[.,][0-9])|([A-Za-z_]\w*))")


def expand(text: str, skills: Mapping[str, Skill]) -> str | None:
    typed = _TYPED.fullmatch(text)
    if not (typed and (skill := skills.get(typed[1].lower()))):
        return None
    given = (typed[2] or "").strip()
    words = ["".join(groups) for groups in _WORD.findall(given)]
    unused = set(range(len(words)))
    # The format counts from $0, but published commands also count from $1, and those never mention $0.
    first = 0 if re.search(r"\$0|\$ARGUMENTS\[0\]", skill.body) else 1

    def filled(place: re.Match[str]) -> str:
        indexed, numbered, named = place.groups()
        if named == "ARGUMENTS":
            unused.clear()
            return given
        if named and named not in skill.arguments:
            return place[0]
        index = skill.arguments.index(named) if named else int(indexed) if indexed else int(numbered) - first
        unused.discard(index)
        return words[index] if 0 <= index < len(words) else "" if named else place[0]

    prompt = _PLACE.sub(filled, skill.body)  # in one pass, so that what a person typed is never read as a place
    if skill.folder and skill.for_model:
        prompt = f"(This is the skill {skill.name}; load_skill reads the files that it mentions.)\n\n{prompt}"
    return f"{prompt}\n\nARGUMENTS: {given}" if unused else prompt
