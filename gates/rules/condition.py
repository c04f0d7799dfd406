"""A CEL expression, checked when it is loaded so that its mistakes do not wait for a message."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from adapters.message import Message
from gates.chats import chat_reference, is_name
from gates.rules.comparisons import comparisons
from gates.rules.slips import LITERAL, fix_for
from gates.sample import Sample

_STRING = cel.Type.STRING
_BOOL = cel.Type.BOOL
_SENDER = {
    "channel": _STRING,
    "chat_id": _STRING,
    "thread_id": _STRING,
    "direct": _BOOL,
    "user_id": _STRING,
    "external": _BOOL,
    "role": _STRING,
    "roles": cel.Type.List(_STRING),
    "time": cel.Type.TIMESTAMP,
}
_MESSAGE = {
    "text": _STRING,
    "normalised": _STRING,
    "chat": _STRING,
    "part": _STRING,
    "outside_text": _BOOL,
    "tool": _STRING,
    "voice": _BOOL,
    "attachments": cel.Type.List(cel.Type.Map(_STRING, cel.Type.DYN)),
    "findings": cel.Type.List(_STRING),
    "labels": cel.Type.List(_STRING),
}
_PLAIN_MESSAGE = {
    **dict.fromkeys(["text", "normalised"], "hello"),
    **dict.fromkeys(["outside_text", "voice"], False),
    **{name: list[str]() for name in ("attachments", "findings", "labels")},
    "chat": "web:1",
    "part": "message",
    "tool": "",
}
_CALL = {
    "tool": _STRING,
    "arguments": cel.Type.Map(_STRING, cel.Type.DYN),
    "agent": _STRING,
    "outside_text": _BOOL,
    "outside_recipient": _BOOL,
}
Subject = Literal["message", "call"]
VARIABLES: dict[Subject, dict[str, Any]] = {"message": _MESSAGE | _SENDER, "call": _CALL | _SENDER}
_ENVIRONMENTS = {
    subject: cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])
    for subject, variables in VARIABLES.items()
}
_LITERAL_CALL = re.compile(rf"\.(matches|get[A-Z]\w+)\(\s*({LITERAL})\s*\)")


class ConditionError(Exception):
    """The expression gave no answer. CEL's own message is left out, since it can quote the text."""


class Condition:
    def __init__(self, source: str, subject: Subject = "message") -> None:
        """Raises `ValueError`, with what is wrong and where."""
        self._expression = _compile(source, subject)
        if (result := self._expression.return_type()) not in (_BOOL, cel.Type.DYN):
            raise ValueError(f"it gives a value of type {result.name().lower()}; compare it, to give true or false")
        # CEL looks at a pattern or a time zone only when it runs, and only if the expression gets that far.
        for function, literal in _LITERAL_CALL.findall(source):
            receiver = '""' if function == "matches" else "timestamp(0)"
            probe = _compile(f"{receiver}.{function}({literal})", subject).eval(data={})
            if probe.type() == cel.Type.ERROR:
                raise ValueError(f"{literal}: {str(probe.value()).removeprefix('INVALID_ARGUMENT: ')}")
        self.reads = frozenset(re.findall(rf"{LITERAL}|//.*|(?<![\w.])(\w+)", source)) & VARIABLES[subject].keys()
        self.comparisons = tuple(comparisons(source))
        self._source = source
        self._named_chats = [each for each in self.comparisons if each.variable == "chat" and is_name(each.value)]

    @property
    def is_plain_conjunction(self) -> bool:
        """Whether it has no `||`, `!` or `?`, so that all its comparisons must hold together."""
        return not re.search(r"\|\||[!?]", re.sub(LITERAL, "", self._source))

    @property
    def chat_names(self) -> list[str]:
        return [chat_reference(each.value) for each in self._named_chats]

    def with_chat_ids(self, id_of: Callable[[str], str]) -> "Condition":
        """Turns `chat == "#finance"` into a comparison with that chat's id."""
        source = self._source
        for each in reversed(self._named_chats):
            chat = json.dumps(id_of(chat_reference(each.value)), ensure_ascii=False)
            source = source[: each.start] + chat + source[each.end :]
        return Condition(source) if self._named_chats else self

    def try_on_a_plain_message(self) -> None:
        """Raises `ValueError` if it gives no answer for a short text with nothing attached, which it would hold."""
        for direct in (True, False):
            message = Sample(text="hello", chat_id="1", user_id="1", direct=direct).message()
            try:
                self.holds(sender_values(message, ["member"]) | _PLAIN_MESSAGE)
            except ConditionError:
                if "attachments" in self.reads:
                    fix = "test each attachment, as in attachments.exists(a, a.size > 1000000)"
                else:
                    fix = 'test a value before you use it, as in text.matches(r"^\\d+$") && int(text) > 5'
                raise ValueError(f"it fails on a plain message, and would hold every one: {fix}") from None

    def holds(self, values: Mapping[str, Any]) -> bool:
        result = self._expression.eval(data=values)
        if result.type() != _BOOL:  # an error comes back as a value, and a truthy one
            raise ConditionError
        return bool(result.value())


def sender_values(message: Message, roles: Sequence[str]) -> dict[str, Any]:
    """The variables that every condition has."""
    address = message.address
    return {
        "channel": address.channel,
        "chat_id": address.chat_id,
        "thread_id": address.thread_id,
        "direct": address.direct,
        "user_id": message.sender.id,
        "external": message.sender.external,
        "role": roles[0],
        "roles": list(roles),
        "time": message.sent_at,
    }


def _compile(source: str, subject: Subject) -> Any:
    try:
        return _ENVIRONMENTS[subject].compile(source)
    except RuntimeError as error:
        if fix := fix_for(source):
            raise ValueError(fix) from None
        found = re.search(r"<input>:(\d+):(\d+): (.*?)(?: \(in container ''\))?$", str(error), re.MULTILINE)
        problem = f"{found[3]}, at column {found[2]}" if found else str(error).splitlines()[0]
        if found and "\n" in source.strip():
            problem += f" of the condition's line {found[1]}"
        if "undeclared reference" in problem:
            problem += f"; the variables are {', '.join(VARIABLES[subject])}; if it is not one, put a text in quotes"
        elif "escape" in problem.lower():
            problem += '; write a pattern as a raw string, such as r"\\d+"'
        raise ValueError(problem) from None
