"""Who is at work in a turn: which agent, for whom, and how the work came to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from adapters.message import Address, Message
from gateway.agent.team.settings import AgentSettings
from gateway.config.model import Config
from gateway.domain.delegation import Delegation, Origin
from gateway.store.inbox import InboxItem


def agent_of(config: Config, entry: InboxItem) -> str:
    routed = entry.delegation.to if entry.delegation else entry.envelope.agent if entry.envelope else ""
    return config.agent_for(entry.original.address.channel, routed or entry.original.agent)


@dataclass(frozen=True)
class TurnContext:
    config: Config
    entries: Sequence[InboxItem]

    @property
    def first(self) -> InboxItem:
        return self.entries[0]

    @property
    def address(self) -> Address:
        return self.entries[-1].original.address

    @property
    def name(self) -> str:
        return agent_of(self.config, self.first)

    @property
    def agent(self) -> AgentSettings:
        return self.config.roster[self.name]

    @property
    def senders(self) -> tuple[Message, ...]:
        return (
            self.first.delegation.senders if self.first.delegation else tuple(entry.original for entry in self.entries)
        )

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(self.first.delegation.upstream if self.first.delegation else ()), self.name]))

    @property
    def authors(self) -> set[str]:
        quoted = (each for entry in self.entries if entry.envelope for each in entry.envelope.authors)
        return {*quoted, *(self.first.delegation.authors if self.first.delegation else ())}

    @property
    def chain(self) -> int:
        return (self.first.delegation.chain if self.first.delegation else 0) or self.first.id

    @property
    def depth(self) -> int:
        return self.first.delegation.depth if self.first.delegation else 0

    @property
    def trail(self) -> tuple[str, ...]:
        return self.first.delegation.trail if self.first.delegation else ()

    @property
    def origin(self) -> Origin | None:
        return self.first.delegation.origin if self.first.delegation else None

    @property
    def is_a2a_task(self) -> bool:
        """Another system's agent asked for the work, and can be asked back."""
        return bool(self.senders[-1].agent) and self.origin != "task" and not self.is_scheduled

    @property
    def is_scheduled(self) -> bool:
        return bool(self.first.delegation and self.first.delegation.scheduled)

    @property
    def in_a_team(self) -> bool:
        return len(self.config.roster) > 1

    @property
    def may_hand_off(self) -> bool:
        """A subtask only answers its caller."""
        return self.in_a_team and self.origin != "task"

    @property
    def owes_work_to(self) -> str | None:
        """A turn that only takes in a background result owes nothing: the turn that asked for it did."""
        return None if self.origin in ("task", "result") else self.agent.next

    @property
    def has_tools(self) -> bool:
        return self.agent.tools and not self.config.model.for_agent(self.agent.model).is_local

    def delegation(self, origin: Origin, to: str) -> Delegation:
        """For work that this turn passes on."""
        last_of_each = {message.sender.id: message for message in self.senders}
        return Delegation(
            origin=origin,
            to=to,
            by=self.name,
            senders=tuple(replace(each, text="", attachments=(), quotes=()) for each in last_of_each.values()),
            upstream=self.agents,
            trail={"handoff": (*self.trail, self.name), "feedback": self.trail[:-1]}.get(origin, self.trail),
            chain=self.chain,
            depth=self.depth + 1,
            authors=frozenset(self.authors),
            scheduled=self.is_scheduled,
            configured=bool(self.first.delegation and self.first.delegation.configured),
        )
