"""The facts of one turn: which agent is at work, for whom, how the work came to it, and what it has read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from adapters.message import Address, Message
from gateway.agent.team.paths import reachable
from gateway.agent.team.settings import AgentSettings
from gateway.config.chat_agents import agent_in, agents_from
from gateway.config.model import Config
from gateway.domain.delegation import Delegation, Origin
from gateway.domain.kept_file import FileEntry
from gateway.store.inbox import InboxItem


def agent_of(config: Config, item: InboxItem) -> str:
    """The name of the agent that is to answer a message."""
    routed = ""
    if item.delegation:
        routed = item.delegation.to
    elif item.envelope:
        routed = item.envelope.agent
    return agent_in(config, item.original.address, routed or item.original.agent)


@dataclass(frozen=True)
class TurnContext:
    config: Config
    entries: Sequence[InboxItem]
    """The messages that the turn answers."""
    earlier_outside_text: bool = False
    """The conversation's history or tool results hold outside text."""
    files: tuple[FileEntry, ...] = ()
    """The tables, documents and pictures that the conversation keeps."""

    def __post_init__(self) -> None:
        # The turn's own list grows when a message joins it.
        object.__setattr__(self, "entries", tuple(self.entries))

    @cached_property
    def outside_text(self) -> bool:
        """The conversation has read something that its sender did not write, which may hold planted instructions."""
        return self.earlier_outside_text or self.brings_outside_text

    @property
    def brings_outside_text(self) -> bool:
        """The turn's own messages hold such text."""
        if self.delegated and self.delegated.outside_text:
            return True
        return len(self.sender_ids) > 1 or any(
            each.envelope and each.envelope.has_outside_text for each in self.entries
        )

    @property
    def first(self) -> InboxItem:
        return self.entries[0]

    @property
    def delegated(self) -> Delegation | None:
        """How the work came here, if another agent or a schedule sent it."""
        return self.first.delegation

    @property
    def address(self) -> Address:
        return self.entries[-1].original.address

    @cached_property
    def name(self) -> str:
        return agent_of(self.config, self.first)

    @cached_property
    def agent(self) -> AgentSettings:
        return self.config.roster[self.name]

    @cached_property
    def senders(self) -> tuple[Message, ...]:
        """The messages of the people for whom the turn works."""
        return self.delegated.senders if self.delegated else tuple(item.original for item in self.entries)

    @property
    def sender_ids(self) -> set[str]:
        return {message.sender.id for message in self.senders}

    @cached_property
    def agents(self) -> tuple[str, ...]:
        """The agents that the work has passed through, and the one that has it now."""
        upstream = self.delegated.upstream if self.delegated else ()
        return tuple(dict.fromkeys([*upstream, self.name]))

    @property
    def authors(self) -> set[str]:
        """Everyone whose words the turn's messages hold, so that what is made from them is erased with them."""
        authors = {each for item in self.entries if item.envelope for each in item.envelope.authors}
        return authors | self.delegated.authors if self.delegated else authors

    @property
    def chain(self) -> int:
        """The id of the message that began the work."""
        return (self.delegated.chain if self.delegated else 0) or self.first.id

    @property
    def depth(self) -> int:
        return self.delegated.depth if self.delegated else 0

    @property
    def trail(self) -> tuple[str, ...]:
        """The agents whose handoffs led here."""
        return self.delegated.trail if self.delegated else ()

    @property
    def origin(self) -> Origin | None:
        return self.delegated.origin if self.delegated else None

    @property
    def is_a2a_task(self) -> bool:
        """Another system's agent asked for the work, and can be asked back."""
        return bool(self.senders[-1].agent) and self.origin != "task" and not self.is_scheduled

    @property
    def is_scheduled(self) -> bool:
        return bool(self.delegated and self.delegated.scheduled)

    @property
    def team(self) -> list[str]:
        """The agents that may work in this chat."""
        own = self.config.chat(self.address).agent
        return agents_from(self.config, own) if own else list(self.config.roster)

    @property
    def colleagues(self) -> list[str]:
        """The other agents that this one may give work to, here."""
        team = self.team
        return [name for name in reachable(self.config, self.name) if name in team]

    @property
    def in_a_team(self) -> bool:
        return len(self.team) > 1

    @property
    def may_hand_off(self) -> bool:
        """A subtask only answers its caller."""
        return self.in_a_team and self.origin != "task"

    @property
    def owes_work_to(self) -> str | None:
        """A turn that only takes in a background result owes nothing: the turn that asked for it did."""
        return None if self.origin in ("task", "result") else self.agent.next

    @cached_property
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
            configured=bool(self.delegated and self.delegated.configured),
            outside_text=self.outside_text,
        )
