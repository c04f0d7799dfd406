"""Records who ran a command in the log of admins' actions."""

import getpass
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gateway.config.model import Config
    from gateway.store.actions import Admin


def this_admin() -> "Admin":
    """Under sudo, the person and not the service's account."""
    from gateway.store.actions import Admin

    try:
        return Admin(os.environ.get("SUDO_USER") or getpass.getuser(), "command line")
    except (KeyError, OSError):  # a container may run as a number that has no name
        return Admin(f"uid-{os.getuid()}", "command line")


def record_action(config: "Config", what: str) -> None:
    """For a command that has no transaction of its own."""
    from gateway.store.database import Store

    with Store(config.data_folder, config.database) as store, store.transaction() as tx:
        tx.actions.record(this_admin(), what)
