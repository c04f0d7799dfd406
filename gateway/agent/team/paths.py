"""Between which agents work and history may pass.

An agent is often given a model of its own to keep its chats away from the usual one, or others away from it. So
nothing crosses between two models unless the configuration names that path, with `next` or `passes_to`.
"""

from gateway.config.model import Config


def may_pass(config: Config, source: str, target: str) -> bool:
    """Whether the agent `target` may be given work by `source`, and read the turns that `source` answered."""
    agent = config.roster.get(source)
    if agent and target in (agent.next, *agent.passes_to):
        return True
    return _model_of(config, source) == _model_of(config, target)


def reachable(config: Config, source: str) -> list[str]:
    """The other agents that `source` may give work to."""
    return [name for name in config.roster if name != source and may_pass(config, source, name)]


def _model_of(config: Config, name: str) -> tuple[str, str]:
    """A remote agent takes no `model`, so it counts among those with the usual one: it is there to be given work."""
    agent = config.roster.get(name)
    model = config.model.for_agent(agent.model if agent else None)
    return model.name or "", str(model.base_url or "")
