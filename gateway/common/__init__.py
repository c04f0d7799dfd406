"""Errors, logs, the clock, keys and other helpers that know nothing of the gateway."""
