"""`gatehouse run`."""

import gc
from contextlib import suppress

from gateway.cli.common import ConfigFile, configuration, say


def run(config: ConfigFile = None) -> None:
    """Run the daemon in the foreground. Ctrl-C or SIGTERM stops it."""
    # Nearly all that imports make is kept, so until the daemon has loaded, collections look only at the newest objects.
    gc.set_threshold(50_000, 1000)
    settings = configuration(config)
    from adapters.threads import start_thread
    from gates.redaction.catalogue import scanner

    compiling = start_thread(scanner)  # compiles the secret patterns on another core while this one imports
    from gateway.app.daemon import run_daemon

    if not compiling.done() and settings.role != "ingress":
        _import_agent(settings.model.name)
    run_daemon(settings, say)


def _import_agent(model_name: str) -> None:
    """The first start on a machine waits seconds for the patterns, and does meanwhile what would come after them."""
    from pydantic_ai.providers import infer_provider_class

    import gateway.agent.loop  # noqa: F401

    with suppress(Exception):  # a local model, or a mistake that making the model will name
        infer_provider_class(model_name.partition(":")[0])
