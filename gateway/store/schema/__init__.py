"""The tables. A change here needs a migration, and a test compares the two.

Text columns hold redacted text only. A `digest` is a keyed hash, and every other binary column is encrypted.
"""

from importlib import import_module
from pkgutil import iter_modules

from gateway.store.schema.columns import metadata

__all__ = ["metadata"]

# Foreign keys name their tables, so all must be defined before any is used.
for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
