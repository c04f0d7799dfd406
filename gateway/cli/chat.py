"""`gatehouse chat`."""

from gateway.cli.common import ConfigFile, configuration


def chat(config: ConfigFile = None) -> None:
    """Talk to the agent in the chat page's conversation, a message a line. Ctrl-C or Ctrl-D leaves."""
    settings = configuration(config)
    from gateway.cli.terminal import converse

    converse(settings)
