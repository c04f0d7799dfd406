"""Kingfisher's catalogue of secrets. It has a module of its own, so that it can compile while the rest is imported."""

import threading

from cachetools import cached
from kingfisher_sdk import Scanner


@cached({}, condition=threading.Condition())
def scanner() -> Scanner:
    """Shared by every detector. The first on a machine takes seconds, without the GIL. It validates no key."""
    return Scanner()
