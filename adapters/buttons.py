"""The buttons of an approval request. Their data says all that a press means, so one works after a restart."""

import re

from adapters.adapter import ApprovalRequest

Buttons = dict[str, str]
"""Labels, and the data that the platform hands back for each."""

_DATA = re.compile(r"gatehouse:(approve|deny):([a-km-z]{5})")


def buttons_for(request: ApprovalRequest) -> Buttons:
    return {label: f"gatehouse:{label.lower()}:{request.code}" for label in ("Approve", "Deny")}


def command_of(data: object) -> str | None:
    """What a press stands for. None for data that is not exactly ours, which a client can make up."""
    found = _DATA.fullmatch(data) if isinstance(data, str) else None
    return f"/{found[1]} {found[2]}" if found else None
