"""The state of `gatehouse init`: what is set already, what will be added, and checking it before it is saved."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from adapters.guide import problem
from gateway.common.errors import ConfigError, GatehouseError
from gateway.config.environment import load_dotenv
from gateway.config.files import dotenv_files, layer_files, parse_toml, value_at
from gateway.config.model import Config, config_model
from gateway.config.origin import dotted
from gateway.config.problems import worded
from gateway.config.variables import Expansion
from gateway.setup.checks import Check, Report, run_checks
from gateway.setup.questions import Questions
from gateway.setup.saving import Addition

KeyPath = tuple[str, ...]


class _TokenError(ConfigError):
    """Typing it again can fix this."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Nothing was saved.")
        self.cause = cause


@dataclass(frozen=True)
class Token:
    variable: str
    secret: bool = True
    optional: bool = False


@dataclass
class Interview:
    file: Path
    questions: Questions
    show: Callable[[list[Report]], None]
    checking: bool = True
    additions: dict[KeyPath, Addition] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict, repr=False)
    """The variables for `.env`."""
    reports: list[Report] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._exported = {name: value.strip() for name, value in os.environ.items() if value.strip()}
        load_dotenv(dotenv_files(self.file))
        files = [(layer, path) for layer, path in layer_files(self.file) if path.name != ".mcp.json" and path.exists()]
        # Not loaded as a configuration: what it lacks may be just what is about to be added.
        self._layers = [(layer, path, parse_toml(path)) for layer, path in files]

    @property
    def shadowed(self) -> list[str]:
        """The variables that were typed anew, but that the shell's will go on overriding."""
        return [name for name, value in self.typed.items() if self._exported.get(name, value) != value]

    def given(self, key: KeyPath) -> Any:
        """The value in the strongest file that sets the key, or None."""
        return next((each for *_, table in reversed(self._layers) if (each := value_at(table, key)) is not None), None)

    def add(self, key: KeyPath, value: str | bool | list[str], comment: str = "") -> None:
        for layer, path, table in self._layers:
            if layer != "user" and value_at(table, key) not in (None, value):
                raise ConfigError(f"{path} already sets {dotted(key)}. Change it there. Nothing was saved.")
        if self.given(key) != value:
            self.additions[key] = Addition(key, value, comment)

    def variables_in(self, table: KeyPath) -> list[str]:
        (expansion := Expansion({})).of(self._merged(table))
        return list(dict.fromkeys(name for _, name in expansion.unset))

    def is_valid(self, tables: list[KeyPath]) -> bool:
        try:
            self._draft(tables)
        except ConfigError:
            return False
        return True

    def ask_and_check(
        self,
        name: str,
        tokens: list[Token],
        tables: list[KeyPath],
        checks: Callable[[Config], list[Check]],
        stops: Callable[[Report], bool],
    ) -> None:
        """Asks for the tokens and tries them with those `tables` alone, until no report `stops` it."""
        again = False
        while True:
            for token in tokens:
                self._ask_for(token, again=again)
            try:
                config = self._draft(tables, tokens)
            except _TokenError as error:
                if not self.questions.can_ask:
                    raise
                self.show([Report(name, [problem(error.cause, "Type it again, or leave with Ctrl-C.")])])
            else:
                self.show(reports := run_checks(checks(config)) if self.checking else [])
                failed = any(map(stops, reports))
                usual = "retry" if self.questions.can_ask else "quit"
                choice = self.questions.choose("What now?", ("retry", "save", "quit"), usual) if failed else "save"
                if choice == "save":
                    self.reports += reports
                    return
                if choice == "quit" or not self.questions.can_ask:
                    raise GatehouseError("Nothing was saved. Fix that and run this again, or add --no-check.")
            again = True

    def _ask_for(self, token: Token, *, again: bool) -> None:
        name = token.variable
        value = known = os.environ.get(name, "").strip()
        if again or not known:
            label = f"{name} (hidden)" if token.secret else name
            question = f"{label}, if it needs one" if token.optional else label
            value = self.questions.ask(question, known, hidden=token.secret)
        # A token is often pasted with its name, or in quotes.
        value = value.removeprefix(f"{name}=").strip("\"'")
        if not value.isprintable():
            raise ConfigError(f"{name} holds control characters. Copy it again. Nothing was saved.")
        if value and (name in self._exported or value != known):
            self.typed[name] = os.environ[name] = value  # providers look for their keys there

    def _merged(self, key: KeyPath) -> dict[str, Any]:
        given = (each for *_, table in self._layers if isinstance(each := value_at(table, key), dict))
        own = {at[-1]: each.value for at, each in self.additions.items() if at[:-1] == key}
        # A channel's `agent` is left out, since the draft has no agents for it to name.
        return {name: value for table in (*given, own) for name, value in table.items() if name != "agent"}

    def _draft(self, tables: list[KeyPath], tokens: Sequence[Token] = ()) -> Config:
        draft: dict[str, Any] = {}
        for key in tables:
            reduce(lambda table, name: table.setdefault(name, {}), key, draft).update(self._merged(key))
        draft = (expansion := Expansion(os.environ)).of(draft)
        asked = {each.variable for each in tokens}

        def mistake(cause: str, variables: Sequence[str]) -> ConfigError:
            return _TokenError(cause) if asked.intersection(variables) else ConfigError(f"{cause}. Nothing was saved.")

        unset = [each.variable for each in tokens if not (each.optional or os.environ.get(each.variable, "").strip())]
        if unset := unset + [name for _, name in expansion.unset]:
            raise mistake(f"{unset[0]} is needed: type it when asked, or set it in the environment or .env", unset[:1])
        try:
            return config_model().model_validate(draft)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{dotted(first['loc'])}: {worded(first, config_model())}"
            raise mistake(cause, expansion.read.get(first["loc"], [])) from None
