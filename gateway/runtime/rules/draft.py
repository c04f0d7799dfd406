"""Checks a draft of the rules or another section, and builds the gates that it would give, without saving anything."""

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
from gateway.config.layers import layered_rules, layered_table, rules_in
from gateway.config.lines import line_in_toml, with_place
from gateway.config.model import Config
from gateway.config.origin import Key, dotted
from gateway.config.problems import worded
from gateway.config.rule_checks import problems_in, rule_problems
from gateway.config.variables import Expansion
from gateway.runtime.chats import UnknownChatError, chats_of
from gateway.runtime.gates import build_pipeline
from gateway.runtime.rules.sections import RULES, Section
from gateway.runtime.rules.tables import settings_in, table_in
from gateway.runtime.rules.text import held_together, kinds_of, plain, section_text, spans

MAX_CHARACTERS = 100_000
MAX_PROBLEMS = 20
_ONLY_RULES = "only rules can be written here: begin each with [[gates.rules]], and put other settings in the file"
_STRAY = "this comment belongs to no rule, or looks like another table's setting: reword it or remove it"
_VARIABLE = (
    "what reads ${NAME} can only be written or changed in the file; for those characters as text, write $${NAME}"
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
    """The draft's rules, or its settings, that the local file replaces."""


def draft_of(
    typed: str, config: Config, in_force: Pipeline, section: Section = RULES, *, vouched: Sequence[str] = ()
) -> Draft:
    """Reads files and may load a model, so call it from a worker thread.

    `vouched` are texts that came from a file. Only what they hold, unchanged, may read environment variables.
    """
    text = only_section(typed, section, limited=typed not in vouched)
    if section.is_rules:
        return _draft_of_rules(text, config, in_force, vouched)
    return _draft_of_table(text, config, in_force, section, vouched)


def _draft_of_rules(text: str, config: Config, in_force: Pipeline, vouched: Sequence[str]) -> Draft:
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
            line = line_in_toml(text, (*RULES.key, index, *key))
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
    config = _with_rules(config, [rule for _, rule in applied])
    layers = {rule.name: layer for layer, rule in applied}
    overridden = tuple(rule.name for rule in rules if layers.get(rule.name) != "project")
    return Draft(section_text(text), config, build_pipeline(config, in_force), layers, overridden)


def _draft_of_table(text: str, config: Config, in_force: Pipeline, section: Section, vouched: Sequence[str]) -> Draft:
    own = table_in(text, section)
    known = {words for each in vouched for words in _texts_with_variables(table_in(each, section))}
    if _texts_with_variables(own) - known:
        raise DraftError([Problem(None, _VARIABLE)])
    layered = layered_table(config.file, section.key, own)
    table = (expansion := Expansion(os.environ)).of(layered)
    if expansion.unset:
        raise DraftError([Problem(None, f"{dotted(key)}: {name} is not set") for key, name in expansion.unset])
    outer, *inner = section.key
    changed = dict(getattr(config, outer)) | {inner[0]: table} if inner else table
    try:
        config = type(config).model_validate(dict(config) | {outer: changed}, context=config.file)
    except ValidationError as error:
        faults = [(each["loc"], worded(each, type(config))) for each in error.errors()]
    else:
        faults = list(problems_in(config))
    if faults:
        raise DraftError([Problem(None, _placed(config, key, words)) for key, words in faults])
    try:
        pipeline = build_pipeline(config, in_force)
    except ConfigError as error:
        raise DraftError([Problem(None, str(error))]) from None
    in_layers = dict(settings_in(layered))
    overridden = tuple(".".join(key) for key, value in settings_in(own) if in_layers.get(key) != value)
    return Draft(section_text(text, section), config, pipeline, {}, overridden)


def _placed(config: Config, key: Key, words: str) -> str:
    if key[:2] == RULES.key and len(key) > 2:
        return f"the rule {config.gates.rules[int(key[2])].name} could no longer work: {words}"
    return f"{dotted(key)}: {words}" if key else words


def _with_rules(config: Config, rules: Sequence[Rule]) -> Config:
    return config.model_copy(update={"gates": config.gates.model_copy(update={"rules": tuple(rules)})})


def only_section(typed: str, section: Section = RULES, *, limited: bool = True) -> str:
    """Valid TOML that holds the section and its comments alone. Each line keeps its number."""
    if limited and len(typed) > MAX_CHARACTERS:
        raise DraftError([Problem(None, f"The limit here is {MAX_CHARACTERS:,} characters. Edit the file instead.")])
    try:
        table = toml_table("this", text := plain(sanitised(typed)))
    except ConfigError as error:
        line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else typed.rstrip().count("\n") + 1
        raise DraftError([Problem(line, str(error).replace(f"line {line}, ", ""))]) from None
    kinds = kinds_of(text, section)
    if other := next((n for n, kind in enumerate(kinds, 1) if kind not in ("rule", "comment", "blank")), None):
        raise DraftError([Problem(other, _ONLY_RULES if section.is_rules else "this is another table's")])
    if not section.is_rules:
        return text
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
    if faults := rule_problems(config, rule):
        return rule, faults
    try:
        gate = RuleGate(rule, in_force.redaction, chats_of(_with_rules(config, [rule])))
    except UnknownChatError as error:
        return rule, [((error.key,), error.problem)]
    faults += [(("examples", n), f"{why}: correct the rule or the example") for n, why in gate.failed_examples()]
    if rule.agent and rule.agent not in config.roster:
        faults.append((("agent",), f"there is no agent named {rule.agent}; use one of {', '.join(config.roster)}"))
    return rule, faults


def _texts_with_variables(table: dict[str, Any]) -> set[str]:
    values = (each for _, value in settings_in(table) for each in (value if isinstance(value, list) else [value]))
    return {str(each) for each in values if _variables(each)}


class _AllSet(dict[str, str]):
    def get(self, *_: Any) -> Any:
        return "set"


def _variables(table: Any) -> list[Key]:
    """The keys that would read a variable. It avoids the real environment, since even which names are set is secret."""
    (expansion := Expansion(_AllSet())).of(table)
    return list(expansion.read)
