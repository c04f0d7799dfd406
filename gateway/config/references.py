"""Checks that what one part of the configuration names exists in another. A typo would silently have no effect."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from gateway.config.prices import check_priced

if TYPE_CHECKING:
    from gateway.config.model import Config


def check_references(config: "Config", channels: Collection[str], running: Collection[str]) -> None:
    """`channels` could be set up, and `running` are. Raises `ValueError`."""
    roles = {"member", "guest", *(name.casefold() for name in config.roles)}
    for what, known, named in (
        ("channel", channels, _channels(config)),
        ("channel that is set up", running, _chats(config)),
        ("agent", config.roster, _agents(config)),
        ("role", roles, _in_tool_rules(config, "roles")),
    ):
        for place, name in named:
            if name and name not in known:
                raise ValueError(f"{place}: there is no {what} named {name}; use one of {', '.join(sorted(known))}")
    for name, agent in config.agents.items():
        if agent.next == name:
            raise ValueError(f"agents.{name}.next: an agent cannot hand work to itself; name another")
    check_priced(config)


def _channels(config: "Config") -> Iterator[tuple[str, str]]:
    yield from (("gates.redact.channels", channel) for channel in config.gates.redact.channels)
    yield from _in_tool_rules(config, "channels")
    yield from (("budgets", each.partition(":")[0]) for each in (*config.budgets.users, *config.budgets.chats))
    for name, role in config.roles.items():
        for entry in (*role.users, *role.groups, *role.chats, *role.channels):
            yield f"roles.{name}", entry.partition(":")[0]


def _chats(config: "Config") -> Iterable[tuple[str, str]]:
    return (
        (f"the schedule {name}", (each.chat or "").partition(":")[0]) for name, each in config.all_schedules.items()
    )


def _agents(config: "Config") -> Iterator[tuple[str, str | None]]:
    yield from _in_tool_rules(config, "agents")
    yield from (("budgets.agents", name) for name in config.budgets.agents)
    yield from (("a2a.agents", name) for name in config.a2a.agents)
    yield from ((f"agents.{name}.next", agent.next) for name, agent in config.agents.items())
    yield from ((f"agents.{name}.passes_to", each) for name, agent in config.agents.items() for each in agent.passes_to)
    yield from ((f"channels.{name}.agent", channel.agent) for name, channel in config.platforms.items())
    yield from ((f"the rule {rule.name}", rule.agent) for rule in config.gates.rules)
    yield from ((f"the schedule {name}", each.agent) for name, each in config.all_schedules.items())


def _in_tool_rules(config: "Config", key: str) -> Iterator[tuple[str, str]]:
    for number, rule in enumerate(config.tools.rules, 1):
        yield from ((f"tools.rules[{number}].{key}", name) for name in sorted(getattr(rule, key)))
