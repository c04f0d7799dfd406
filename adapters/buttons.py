"""The buttons of an approval request. Their data says all that a press means, so one works after a restart."""

import re

from adapters.adapter import ApprovalRequest

Buttons = dict[str, str]
"""Labels, and the data that the platform hands back for each."""

LONGEST_LABEL = 20
"""LINE's limit, which is the lowest."""
_DATA = re.compile(r"gatehouse:(approve|deny):([a-km-z]{5})")


def buttons_for(request: ApprovalRequest) -> Buttons:
    """An admin may have reworded the labels into what a platform would refuse, or into one and the same."""
    labels = (request.approve_label[:LONGEST_LABEL], request.deny_label[:LONGEST_LABEL])
    approve, deny = labels if labels[0] != labels[1] else ("Approve", "Deny")
    return {approve: f"gatehouse:approve:{request.code}", deny: f"gatehouse:deny:{request.code}"}


def command_of(data: object) -> str | None:
    """What a press stands for. None for data that is not exactly ours, which a client can make up."""
    found = _DATA.fullmatch(data) if isinstance(data, str) else None
    return f"/{found[1]} {found[2]}" if found else None
