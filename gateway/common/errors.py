"""Failures that a person can act on. They are shown as one message, without a traceback."""


class GatehouseError(Exception):
    """The job failed. The message names the cause and the fix."""

    exit_status = 1


class ConfigError(GatehouseError):
    """Bad usage or bad configuration."""

    exit_status = 2
