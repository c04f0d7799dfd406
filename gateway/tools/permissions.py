"""The one place that decides whether a tool may run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from adapters.message import Message
from gates.people import roles_of
from gates.rules.condition import ConditionError, sender_values
from gateway.config.model import Config
from gateway.tools.settings import Permission, ToolRule, named_by
from gateway.tools.tool import Tool

_STRICTNESS = ("allow", "ask", "deny")


@dataclass(frozen=True)
class Ruling:
    permission: Permission
    reason: str


@dataclass(frozen=True)
class Permissions:
    config: Config
    senders: Sequence[Message]
    """The turn's messages. The least privileged of their senders counts, with the roles that they have now."""

    def decide(self, tool: Tool, arguments: Mapping[str, Any]) -> Ruling:
        return strictest(*(self._decide(tool, arguments, message) for message in self.senders))

    def at_best(self, tool: Tool) -> Ruling:
        """With the most welcome arguments. A tool that is denied even so is not offered."""
        return strictest(*(self._at_best(tool, message) for message in self.senders))

    def _decide(self, tool: Tool, arguments: Mapping[str, Any], message: Message) -> Ruling:
        call = {"tool": tool.name, "arguments": arguments, "agent": self.config.agent_name, "time": datetime.now(UTC)}
        values = sender_values(message, roles_of(message, self.config.roles)) | call
        for rule, reason in self._rules(tool, message):
            try:
                if rule.condition is None or rule.condition.holds(values):
                    return Ruling(rule.action, reason)
            except ConditionError:  # such as a missing argument, which must not be a way around a rule
                if rule.action != "allow":
                    return Ruling(rule.action, f"{reason}, whose condition could not be worked out")
        return _by_default(tool)

    def _at_best(self, tool: Tool, message: Message) -> Ruling:
        possible = []
        for rule, reason in self._rules(tool, message):
            possible.append(Ruling(rule.action, f"{reason}, for some arguments" if rule.condition else reason))
            if rule.condition is None:
                break
        else:
            possible.append(_by_default(tool))
        return min(reversed(possible), key=_strictness)

    def _rules(self, tool: Tool, message: Message) -> Iterator[tuple[ToolRule, str]]:
        roles = {role.casefold() for role in roles_of(message, self.config.roles)}
        channel, agent = message.address.channel, self.config.agent_name.casefold()
        for number, rule in enumerate(self.config.tools.rules, 1):
            limits = ((rule.roles, roles), (rule.channels, {channel}), (rule.agents, {agent}))
            if named_by(rule.tool, tool.name) and all(not wanted or wanted & given for wanted, given in limits):
                yield rule, f"tools.rules[{number}]"


def strictest(*rulings: Ruling) -> Ruling:
    return max(rulings, key=_strictness)


def _strictness(ruling: Ruling) -> int:
    return _STRICTNESS.index(ruling.permission)


def _by_default(tool: Tool) -> Ruling:
    return Ruling("allow", "it is read-only") if tool.read_only else Ruling("ask", "it is not read-only")
