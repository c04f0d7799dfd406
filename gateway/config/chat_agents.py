"""Which agents work in a chat that has an agent of its own."""

from adapters.message import Address
from gateway.config.model import Config


def agent_in(config: Config, address: Address, routed: str = "") -> str:
    """Who answers in a chat. If the chat has an agent of its own, nothing routes work past that agent's paths."""
    if own := config.chat(address).agent:
        return routed if routed in agents_from(config, own) else own
    return config.agent_for(address.channel, routed)


def agents_from(config: Config, first: str) -> list[str]:
    """An agent, and all that its work can reach along `next` and `passes_to`."""
    agents = [first]
    for name in agents:  # it grows meanwhile
        if agent := config.roster.get(name):
            agents += [each for each in dict.fromkeys([agent.next, *agent.passes_to]) if each and each not in agents]
    return agents
