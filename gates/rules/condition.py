"""A CEL expression, checked when it is loaded so that its mistakes do not wait for a message."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from adapters.message import Message
from gates.chats import chat_reference, is_name
from gates.rules.comparisons import comparisons
from gates.rules.slips import LITERAL
from gates.rules.variables import VARIABLES, Subject
from gates.sample import Sample

_PLAIN_MESSAGE = {
    **dict.fromkeys(["text", "normalised"], "hello"),
    **dict.fromkeys(["outside_text", "voice"], False),
    **{name: list[str]() for name in ("attachments", "findings", "labels")},
    "chat": "web:1",
    "part": "message",
    "tool": "",
}


class ConditionError(Exception):
    """The expression gave no answer. CEL's own message is left out, since it can quote the text."""


class Condition:
    def __init__(self, source: str, subject: Subject = "message") -> None:
        """Raises `ValueError`, with what is wrong and where."""
        from gates.rules.expression import Expression

        self._expression = Expression(source, subject)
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
        if (answer := self._expression.evaluate(values)) is None:
            raise ConditionError
        return answer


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
