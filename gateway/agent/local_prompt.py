"""A conversation as the tokens that a local chat model reads."""

import json
from dataclasses import dataclass
from pathlib import Path

from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

MAX_TOKENS = 1500
"""Far below the model's own limit: on one CPU core, reading this much already takes many seconds."""
MAX_INSTRUCTION_TOKENS = 500
TOKENS_AROUND_A_TURN = 8
MAX_CHARACTERS_PER_TOKEN = 16
CUT = "\n[The middle of this text is left out: it is too long for this model.]\n"
SLOT = "\0"


@dataclass(frozen=True)
class LocalPrompt:
    tokens: list[str]
    shortens_last_turn: bool


class ChatTemplate:
    """Owns a model's tokenizer and its template for chats."""

    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "tokenizer_config.json").read_bytes())
        environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        self._template = environment.from_string(self._config["chat_template"])
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # To this one, a control token that someone typed is text like any other.
        self._plain = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._plain.encode_special_tokens = True

    def prompt(self, instructions: str, turns: list[tuple[str, str]]) -> LocalPrompt:
        """`turns` are roles and their texts. The oldest are left out when they do not all fit."""
        system = [("system", self._cut(instructions, MAX_INSTRUCTION_TOKENS))] if instructions else []
        room = MAX_TOKENS - sum(len(tokens) for _, tokens in system) - 2 * TOKENS_AROUND_A_TURN
        kept: list[tuple[str, list[str]]] = []
        for role, text in reversed(turns):
            tokens = self._cut(text, MAX_TOKENS if kept else room)
            if len(tokens) > room:
                break
            kept.insert(0, (role, tokens))
            room -= len(tokens) + TOKENS_AROUND_A_TURN
        while kept and kept[0][0] != "user":
            del kept[0]
        is_shortened = bool(kept) and "".join(_encode(self._plain, CUT)) in "".join(kept[-1][1])
        return LocalPrompt(self._framed(system + kept), is_shortened)

    def _framed(self, turns: list[tuple[str, list[str]]]) -> list[str]:
        """The template sees only slots, so that nothing but the template itself can yield a control token."""
        slots = [{"role": role, "content": SLOT} for role, _ in turns]
        first, *rest = self._template.render(self._config, messages=slots, add_generation_prompt=True).split(SLOT)
        tokens = _encode(self.tokenizer, first)
        for (_, content), frame in zip(turns, rest, strict=True):
            tokens += content + _encode(self.tokenizer, frame)
        return tokens

    def _cut(self, text: str, limit: int) -> list[str]:
        """Keeps both ends of a long text, since the question is usually at one of them."""
        enough = limit * MAX_CHARACTERS_PER_TOKEN
        whole = len(text) <= 2 * enough
        tokens = _encode(self._plain, text if whole else text[:enough] + text[-enough:])
        if whole and len(tokens) <= limit:
            return tokens
        mark = _encode(self._plain, CUT)
        half = min(limit - len(mark), len(tokens)) // 2
        return tokens[:half] + mark + tokens[-half:]


def _encode(tokenizer: Tokenizer, text: str) -> list[str]:
    return list(tokenizer.encode(text, add_special_tokens=False).tokens)
