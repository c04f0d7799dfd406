"""Asking a person, or taking the default where nobody is there to answer."""

import getpass
import sys
from collections.abc import Sequence


class Questions:
    def __init__(self, *, wanted: bool) -> None:
        self.can_ask = wanted
        """Whether more answers may come. Piped input runs out."""

    def ask(self, question: str, default: str = "", *, hidden: bool = False) -> str:
        if not self.can_ask:
            return default
        shown = f"{question} [{'Enter keeps it' if hidden else default}]: " if default else f"{question}: "
        at_a_terminal = sys.stdin.isatty()
        try:
            answer = getpass.getpass(shown) if hidden and at_a_terminal else input(shown)
        except EOFError:
            print()
            if at_a_terminal:
                raise KeyboardInterrupt from None
            self.can_ask = False
            return default
        if not at_a_terminal:
            print()
        return answer.strip() or default

    def choose(self, question: str, choices: Sequence[str], default: str) -> str:
        """Accepts any prefix that fits only one choice."""
        while True:
            answer = self.ask(f"{question} ({', '.join(choices)})", default).lower()
            if len(found := [each for each in choices if each.startswith(answer)]) == 1 or answer in choices:
                return answer if answer in choices else found[0]
            print(f"Type one of {', '.join(choices)}.")
