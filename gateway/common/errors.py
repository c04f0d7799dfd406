"""Errors that several layers share. A `GatehouseError` is one that a person can act on, shown without a traceback."""


class GatehouseError(Exception):
    """The job failed. The message names the cause and the fix."""

    exit_status = 1


class ConfigError(GatehouseError):
    """Bad usage or bad configuration."""

    exit_status = 2


class AbandonedError(Exception):
    """The turn's messages were stopped or erased while it ran."""
