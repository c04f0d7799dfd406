"""Applies the rules of `[tools]` and each agent's `permissions` to a tool."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from adapters.message import Message
from gates.people import roles_of
from gates.rules.condition import ConditionError, sender_values
from gateway.agent.context import TurnContext
from gateway.agent.team.settings import AgentPermissions
from gateway.agent.tools.settings import Permission, ToolRule, named_by
from gateway.agent.tools.tool import BUILT_IN, Tool
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.disclosure import Disclosure

_STRICTNESS = ("allow", "ask", "deny")
_ENDING_A_TURN = ("handoff", "stay_silent")
"""A chat's list of tools leaves these alone, since its other settings call for them."""
_UNKNOWN_AGENT = AgentPermissions(only=frozenset())  # its limits left the configuration with it


@dataclass(frozen=True)
class Ruling:
    permission: Permission
    reason: str
    """For admins and traces, so it holds none of the call's words."""
    advice: str = ""
    """What the model is told of a refusal, if that is more than the reason."""

    @property
    def for_the_model(self) -> str:
        return self.advice or self.reason


@dataclass(frozen=True)
class Permissions:
    config: Config
    senders: Sequence[Message]
    """The turn's messages. The least privileged of their senders counts, with the roles that they have now."""
    agents: Sequence[str]
    """The agent at work, and all that the work has passed through. The least privileged of these counts too."""
    outside_text: bool = False

    @classmethod
    def of(cls, context: TurnContext) -> Self:
        return cls(context.config, context.senders, context.agents, context.outside_text)

    def decide(self, tool: Tool, arguments: Mapping[str, Any], disclosure: Disclosure | None = None) -> Ruling:
        """`arguments` are as the tool would get them."""
        variables = {
            "tool": tool.name,
            "arguments": arguments,
            "time": now(),
            "outside_text": self.outside_text,
            "outside_recipient": bool(disclosure and (disclosure.from_outside or disclosure.made_up)),
        }
        return self._for_all(tool, partial(self._decide, tool, variables))

    def at_best(self, tool: Tool) -> Ruling:
        """The ruling for the arguments that the rules like best."""
        return self._for_all(tool, partial(self._at_best, tool))

    def can_offer(self, tool: Tool) -> bool:
        return self._denies_nothing or self.at_best(tool).permission != "deny"

    @cached_property
    def _denies_nothing(self) -> bool:
        """As under the default settings. It spares each turn a ruling on each tool."""
        return (
            all(rule.action != "deny" for rule in self.config.tools.rules)
            and all(own.only is None and not own.deny for own in map(self._permissions_of, self.agents))
            and all(self.config.chat(message.address).tools is None for message in self.senders)
        )

    def _permissions_of(self, agent: str) -> AgentPermissions:
        return self.config.roster[agent].permissions if agent in self.config.roster else _UNKNOWN_AGENT

    def _for_all(self, tool: Tool, rule_on: Callable[[Message, str], Ruling | None]) -> Ruling:
        rulings = []
        for agent in self.agents:
            own = self._permissions_of(agent)
            rulings += [rule_on(message, agent) or _by_default(tool, agent, own) for message in self.senders]
            rulings += _limits(tool, agent, own)
        for message in self.senders:
            only = self.config.chat(message.address).tools
            if only is not None and tool.name not in _ENDING_A_TURN and not named_by(only, tool.name):
                rulings.append(Ruling("deny", "the tools of this chat"))
        return strictest(*rulings)

    def _decide(self, tool: Tool, variables: dict[str, Any], message: Message, agent: str) -> Ruling | None:
        for rule, reason in self._rules(tool, message, agent):
            values = sender_values(message, roles_of(message, self.config.roles)) | variables | {"agent": agent}
            try:
                if rule.condition is None or rule.condition.holds(values):
                    return Ruling(rule.action, reason)
            except ConditionError:  # such as a missing argument, which must not be a way around a rule
                if rule.action != "allow":
                    return Ruling(rule.action, f"{reason}, whose condition could not be worked out")
        return None

    def _at_best(self, tool: Tool, message: Message, agent: str) -> Ruling | None:
        conditional = None
        for rule, reason in self._rules(tool, message, agent):
            if rule.condition is None:
                return conditional if conditional and rule.action == "deny" else Ruling(rule.action, reason)
            if rule.action != "deny":
                conditional = conditional or Ruling(rule.action, f"{reason}, for some arguments")
        return None

    def _rules(self, tool: Tool, message: Message, agent: str) -> Iterator[tuple[ToolRule, str]]:
        for number, rule in enumerate(self.config.tools.rules, 1):
            if named_by(rule.tool, tool.name):
                roles = {role.casefold() for role in roles_of(message, self.config.roles)}
                limits = ((rule.roles, roles), (rule.channels, {message.address.channel}), (rule.agents, {agent}))
                if all(not wanted or wanted & given for wanted, given in limits):
                    yield rule, f"tools.rules[{number}]"


def strictest(*rulings: Ruling) -> Ruling:
    return max(rulings, key=lambda ruling: _STRICTNESS.index(ruling.permission))


def _limits(tool: Tool, agent: str, own: AgentPermissions) -> Iterator[Ruling]:
    outside_only = own.only is not None and tool.source != BUILT_IN and not named_by(own.only, tool.name)
    if outside_only or named_by(own.deny, tool.name):
        yield Ruling("deny", f"the permissions of {agent}")
    elif named_by(own.ask, tool.name):
        yield Ruling("ask", f"the permissions of {agent}")


def _by_default(tool: Tool, agent: str, own: AgentPermissions) -> Ruling:
    if named_by(own.allow, tool.name):
        return Ruling("allow", f"the permissions of {agent}")
    if tool.source == BUILT_IN and tool.within_chat:
        return Ruling("allow", "it acts only within its chat")
    return Ruling("allow", "it is read-only") if tool.read_only else Ruling("ask", "it is not read-only")
