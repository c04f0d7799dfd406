"""`gatehouse models pull`."""

from typing import Annotated, Literal

import typer

from gateway.cli.common import ConfigFile, configuration, say, say_aside


def models(action: Annotated[Literal["pull"], typer.Argument()], config: ConfigFile = None) -> None:
    """Download and convert every local model that the configuration needs, so that a run needs no internet."""
    settings = configuration(config)
    from gateway.weights.cache import WeightsError, models_cache
    from gateway.weights.needed import needed_models

    failed = False
    for model in needed_models(settings):
        try:
            folder = model.pull()
        except WeightsError as error:
            failed = True
            say_aside(f"gatehouse: {error}")
            continue
        size = sum(file.stat().st_size for file in folder.iterdir())
        say(f"The {model.kind} model {model.name} is ready: {size / 1e6:,.0f} MB in {folder}")
    if failed:
        raise typer.Exit(1)
    say(f"For a machine with no internet, copy {models_cache().parent} there and name it in GATEHOUSE_CACHE.")
