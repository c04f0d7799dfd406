"""A rule as somebody who knows no CEL would state it, and its translation to and from the keys of `[[gates.rules]]`.

Nothing but the rule is stored: a condition is read back only if writing the result gives that condition again.
"""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

_TEXT = r'"(?:\\.|[^"\\])*"'
_PERSON = '(channel + ":" + user_id)'
_CLAUSE = re.compile(rf'(?:r"[^"]*"|{_TEXT}|(?! && ).)+', re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class PlainCondition:
    words: tuple[str, ...] = ()
    """Any of them, in any letter case."""
    finding: str = ""
    """A type of private value, or `any`."""
    attachment: str = ""
    """A kind, or `any`."""
    direct: bool | None = None
    people: tuple[str, ...] = ()
    """Each as `channel:id`."""
    roles: tuple[str, ...] = ()
    excepting: bool = False
    """It applies to all but those people and roles."""

    @property
    def pattern(self) -> str:
        """Finds the words. `\\b` knows only ASCII, so a word that ends otherwise may be part of a longer one."""
        return "(?i)" + "|".join(map(_word_pattern, self.words))

    def as_cel(self) -> str:
        clauses = [f'normalised.matches(r"{self.pattern}")'] if self.words else []
        if self.finding:
            clauses.append("size(findings) > 0" if self.finding == "any" else f"{_quoted(self.finding)} in findings")
        if self.attachment:
            of_kind = f"attachments.exists(a, a.kind == {_quoted(self.attachment)})"
            clauses.append("size(attachments) > 0" if self.attachment == "any" else of_kind)
        if self.direct is not None:
            clauses.append("direct" if self.direct else "!direct")
        who = [f"{_PERSON} in {_quoted(list(self.people))}"] if self.people else []
        who += [f"{_quoted(role)} in roles" for role in self.roles]
        if who:
            clauses.append(f"{'!' if self.excepting else ''}({' || '.join(who)})")
        return " && ".join(clauses) or "true"


def plain_condition(when: str) -> PlainCondition | None:
    """None for a condition that was written by hand."""
    condition = PlainCondition()
    try:
        for clause in _CLAUSE.findall(when):
            condition = replace(condition, **_read(clause.strip().removeprefix("&& ")))
    except ValueError:
        return None
    return condition if condition.as_cel() == when.strip() else None


def _read(clause: str) -> dict[str, Any]:
    fixed: dict[str, dict[str, Any]] = {
        "size(findings) > 0": {"finding": "any"},
        "size(attachments) > 0": {"attachment": "any"},
        "direct": {"direct": True},
        "!direct": {"direct": False},
    }
    if clause in fixed:
        return fixed[clause]
    if found := re.fullmatch(r'normalised\.matches\(r"\(\?i\)(.*)"\)', clause):
        return {"words": tuple(map(_word_of, re.findall(r"(?:\\.|[^|\\])+", found[1])))}
    if found := re.fullmatch(rf"({_TEXT}) in findings", clause):
        return {"finding": json.loads(found[1])}
    if found := re.fullmatch(rf"attachments\.exists\(a, a\.kind == ({_TEXT})\)", clause):
        return {"attachment": json.loads(found[1])}
    listed = re.search(rf"{re.escape(_PERSON)} in (\[(?:{_TEXT}|, )*\])", clause)
    roles = tuple(json.loads(each) for each in re.findall(rf"(?:\(|\|\| )({_TEXT}) in roles", clause))
    if not (listed or roles):
        return {}
    return {"people": tuple(json.loads(listed[1])) if listed else (), "roles": roles, "excepting": clause[0] == "!"}


def _word_pattern(word: str) -> str:
    literal = re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", word).replace('"', r"\x22").replace(" ", r"\s+")
    start, end = (r"\b" if each.isascii() and each.isalnum() else "" for each in (word[:1], word[-1:]))
    return start + literal + end


def _word_of(pattern: str) -> str:
    special = {r"\b": "", r"\s+": " ", r"\x22": '"'}
    return re.sub(r"\\(?:s\+|x22|.)", lambda found: special.get(found[0], found[0][1:]), pattern)


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
