"""Checks a draft of the rules, and builds the gates that it would give, without saving anything."""

import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from gates.pipeline import Pipeline, sanitised
from gates.rules.gate import RuleGate
from gates.rules.settings import Rule
from gateway.common.errors import ConfigError
from gateway.config.files import toml_table
from gateway.config.layers import RULES, layered_rules, rules_in
from gateway.config.lines import line_in_toml, with_place
from gateway.config.model import Config
from gateway.config.origin import Key, dotted
from gateway.config.problems import worded
from gateway.config.variables import Expansion
from gateway.runtime.rules.text import held_together, kinds_of, plain, rules_text, spans

MAX_CHARACTERS = 100_000
MAX_PROBLEMS = 20
_ONLY_RULES = "only rules can be written here: begin each with [[gates.rules]], and put other settings in the file"
_STRAY = "this comment belongs to no rule, or looks like another table's setting: reword it or remove it"
_VARIABLE = (
    "a rule that reads ${NAME} can only be written or changed in the file; for those characters as text, write $${NAME}"
)


@dataclass(frozen=True)
class Problem:
    line: int | None
    words: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.words}" if self.line else self.words


class DraftError(ConfigError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = sorted(problems, key=lambda each: each.line or 0)[:MAX_PROBLEMS]
        super().__init__("\n".join(map(str, self.problems)))


@dataclass(frozen=True)
class Draft:
    text: str
    """As the file would hold it."""
    config: Config
    pipeline: Pipeline
    layers: dict[str, str]
    """The layer of each rule that applies, by name and in order."""
    overridden: tuple[str, ...]
    """The draft's rules that are replaced by a rule of the same name in the local file."""


def draft_of(typed: str, config: Config, in_force: Pipeline, *, vouched: Sequence[str] = ()) -> Draft:
    """Reads files, so call it from a worker thread.

    `vouched` are texts that came from a file. Only their rules, unchanged, may read environment variables.
    """
    text = only_rules(typed, limited=typed not in vouched)
    tables = tables_of(text)
    known = [table for each in vouched for table in tables_of(each)]
    rules = list[Rule]()
    problems = list[Problem]()
    # All are checked, also one that the local file overrides here: another daemon may have no such file.
    for index, table in enumerate(tables):
        reads = _variables(table) if table not in known else []
        rule, faults = (None, [(key, _VARIABLE) for key in reads]) if reads else _checked(table, config, in_force)
        if rule and rule.name in (each.name for each in rules):
            faults.append((("name",), f'two rules are named "{rule.name}": rename or remove one'))
        if rule:
            rules.append(rule)
        for key, words in faults:
            line = line_in_toml(text, (*RULES, index, *key))
            problems.append(Problem(line, f"{dotted(key)}: {words}" if key else words))
    if problems:
        raise DraftError(problems)
    applied = list[tuple[str, Rule]]()
    for origin, table in layered_rules(config.file, tables):
        rule, faults = (
            (rules[int(origin.key[-1])], []) if origin.layer == "project" else _checked(table, config, in_force)
        )
        if faults or not rule:
            raise DraftError([Problem(None, with_place(origin.at(*key), words)) for key, words in faults])
        applied.append((origin.layer, rule))
    gates = config.gates.model_copy(update={"rules": tuple(rule for _, rule in applied)})
    pipeline = Pipeline(gates, in_force.redaction.detector, config.access, config.roles)
    layers = {rule.name: layer for layer, rule in applied}
    overridden = tuple(rule.name for rule in rules if layers.get(rule.name) != "project")
    return Draft(rules_text(text), config.model_copy(update={"gates": gates}), pipeline, layers, overridden)


def only_rules(typed: str, *, limited: bool = True) -> str:
    """Valid TOML that holds rules and their comments alone. Each line keeps its number."""
    if limited and len(typed) > MAX_CHARACTERS:
        raise DraftError([Problem(None, f"The limit here is {MAX_CHARACTERS:,} characters. Edit the file instead.")])
    try:
        table = toml_table("this", text := plain(sanitised(typed)))
    except ConfigError as error:
        line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else typed.rstrip().count("\n") + 1
        raise DraftError([Problem(line, str(error).replace(f"line {line}, ", ""))]) from None
    kinds = kinds_of(text)
    if other := next((n for n, kind in enumerate(kinds, 1) if kind not in ("rule", "comment", "blank")), None):
        raise DraftError([Problem(other, _ONLY_RULES)])
    if not isinstance(rules_in(table), list):
        raise DraftError([Problem(kinds.index("rule") + 1, "begin each rule with [[gates.rules]], in double brackets")])
    text = held_together(text)
    kept = {index for span in spans(text) for index in span}
    if stray := next((n + 1 for n, kind in enumerate(kinds) if kind == "comment" and n not in kept), None):
        raise DraftError([Problem(stray, _STRAY)])
    return text


def tables_of(text: str) -> list[Any]:
    return listed if isinstance(listed := rules_in(tomllib.loads(text)), list) else []


def _checked(table: Any, config: Config, in_force: Pipeline) -> tuple[Rule | None, list[tuple[Key, str]]]:
    """Returns the rule, if it can be read, and what is wrong with it, by key."""
    table = (expansion := Expansion(os.environ)).of(table)
    if expansion.unset:
        return None, [
            (key, f"{name} is not set: set it in the environment or in .env") for key, name in expansion.unset
        ]
    try:
        rule = Rule.model_validate(table)
    except ValidationError as error:
        return None, [(each["loc"], worded(each, Rule)) for each in error.errors()]
    failed = RuleGate(rule, in_force.redaction).failed_examples()
    faults: list[tuple[Key, str]] = [(("examples", n), f"{why}: correct the rule or the example") for n, why in failed]
    if rule.agent and rule.agent not in config.roster:
        faults.append((("agent",), f"there is no agent named {rule.agent}; use one of {', '.join(config.roster)}"))
    return rule, faults


class _AllSet(dict[str, str]):
    def get(self, *_: Any) -> Any:
        return "set"


def _variables(table: Any) -> list[Key]:
    """The keys that would read a variable. It avoids the real environment, since even which names are set is secret."""
    (expansion := Expansion(_AllSet())).of(table)
    return list(expansion.read)
