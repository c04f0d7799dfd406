"""`gatehouse run`."""

import gc

from gateway.cli.common import ConfigFile, configuration, say


def run(config: ConfigFile = None) -> None:
    """Run the daemon in the foreground. Ctrl-C or SIGTERM stops it."""
    # Nearly all that imports make is kept, so until the daemon has loaded, collections look only at the newest objects.
    gc.set_threshold(50_000, 1000)
    settings = configuration(config)
    from adapters.threads import start_thread
    from gates.redaction.catalogue import scanner

    start_thread(scanner)  # compiles the secret patterns on another core while this one imports
    from gateway.app.daemon import run_daemon

    run_daemon(settings, say)
