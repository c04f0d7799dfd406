"""Notices that belong to no one topic."""

from gateway.domain.notices.catalogue import sentence

CUSTOM = sentence("general.custom", "{text}")
"""Wording that is not the gateway's: an admin's `reply` in a rule, or the reply of a third party's gate."""
