"""Removes what a model writes for itself or its server, and not for the reader.

Servers of open models pass this through as text when their template does not match the model: reasoning between tags,
control tokens, and tool calls that were not parsed. Code spans and fences are left alone, so that a model can still
explain these tags to somebody who asks.
"""

import re
from collections.abc import Iterator

_HIDDEN = (
    "think|thinking|thought|reasoning|reflection|scratchpad|scratch_pad|seed:think|"
    "tool_call|tool_calls|tool_response|function_calls|function_call|minimax:tool_call|seed:tool_call"
)
_BAR = "[|\N{FULLWIDTH VERTICAL LINE}]"
_CALLS = r"tool_calls?(?:_section)?|tool\u2581calls?"
_TOKEN = re.compile(
    "|".join(
        [
            rf"(?P<open><(?:{_HIDDEN}|function=[\w.-]++)>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
            rf"|<{_BAR}(?:{_CALLS})[_\u2581]begin{_BAR}>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|channel>thought"
            r"|<\|channel\|>(?:analysis|commentary))",
            rf"(?P<close></(?:{_HIDDEN}|function)>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>"
            rf"|<{_BAR}(?:{_CALLS})[_\u2581]end{_BAR}>|<channel\|>)",
            r"(?P<final><\|channel\|>final(?:<\|message\|>)?)",
            rf"(?P<control><\|(?:im_start|start)\|>(?:assistant)?|<{_BAR}[\w\u2581]{{1,40}}+{_BAR}>"
            r"|<start_of_turn>(?:model)?|<end_of_turn>|<eos>|\[/?INST\]|</s>\s*+\Z)",
            r"(?P<code>^ {0,3}+(?P<fence>`{3,}+|~{3,}+)|(?P<ticks>`{1,2}+)[^`\n]++(?P=ticks))",
        ]
    ),
    re.IGNORECASE | re.MULTILINE,
)
_END_OF_REASONING = re.compile(r"think|thought|reasoning|channel", re.IGNORECASE)
_WRAPPER = re.compile(r"\A\s*+<(channel|answer|final|response)(?: [^<>]*+)?>(?!.*<\1[ >])", re.DOTALL)
_HALF_A_TAG = re.compile(r"[<◁][^\s<>▷]{0,40}\Z")


def without_markup(text: str) -> str:
    """What the reader is to see of a model's text, whether that is whole or still being written."""
    if not any(character in text for character in "<[◁"):
        return text
    kept: list[str] = []
    position = 0
    depth = 0
    for token in _tokens(text):
        if not depth:
            kept.append(text[position : token.start()])
        position = token.end()
        if token["open"]:
            depth += 1
        elif token["close"] and depth:
            depth -= 1
        elif token["final"] or _ends_reasoning(token):
            # The opening tag was in the prompt's template, so everything up to here was reasoning.
            kept.clear()
            depth = 0
    if not depth:
        kept.append(text[position:])
    return _unwrapped("".join(kept).strip() if position else text)


def draft_without_markup(text: str) -> str:
    """Also holds back what may turn out to be the start of a tag."""
    return without_markup(_HALF_A_TAG.sub("", text))


def has_unopened_reasoning(text: str) -> bool:
    """Whether the first tag closes reasoning that no tag has opened."""
    first = next(_tokens(text), None) if "<" in text or "[/" in text or "◁" in text else None
    return first is not None and _ends_reasoning(first)


def _ends_reasoning(token: re.Match[str]) -> bool:
    return bool(token["close"] and _END_OF_REASONING.search(token["close"]))


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """The markup that stands outside code, and is not merely spoken of."""
    position = 0
    speaks_of_tags = False
    depth = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        if fence := token["fence"]:
            if depth:  # left open there, it would pair with a fence of the answer, and hide the closing tag
                continue
            end = text.find(fence, position)
            if end >= 0:
                position = end + len(fence)
            elif "</think>" not in text[position:]:  # reasoning often leaves a fence open
                return
        elif _is_a_word(token) and (token["open"] or (token["close"] and speaks_of_tags)):
            speaks_of_tags = True
        elif not token["code"]:
            depth = 0 if token["final"] else max(depth + bool(token["open"]) - bool(token["close"]), 0)
            yield token


def _is_a_word(token: re.Match[str]) -> bool:
    """It stands within a sentence, as in "put it between <thinking> and </thinking>"."""
    text = token.string
    return text[token.start() - 1 : token.start()] == " " and text[token.end() : token.end() + 1] in tuple(" ,.)")


def _unwrapped(text: str) -> str:
    """Some models put their whole answer in a tag, such as a copy of the `<channel>` tag that they were given."""
    wrapper = _WRAPPER.match(text)
    if wrapper is None:
        return text
    return text[wrapper.end() :].replace(f"</{wrapper[1]}>", "").strip()
