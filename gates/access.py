"""Closed by default: a sender gets in by the allow list or by a pairing."""

from collections.abc import Mapping
from dataclasses import dataclass

from gates.people import ChannelAccess, personal_ids, wider_ids
from gates.verdict import Candidate, Drop, Pass, Verdict


@dataclass(frozen=True)
class AccessGate:
    channels: Mapping[str, ChannelAccess]
    name = "access"

    def check(self, candidate: Candidate) -> Verdict:
        message = candidate.message
        access = self.channels.get(message.address.channel, ChannelAccess())
        personal = personal_ids(message)
        wider = wider_ids(message)
        if access.deny & (personal | wider):
            return Drop("the sender is covered by `deny`", keep="verdict")
        if candidate.part == "quote":
            return Pass("the author of a quote need not be allowed")
        if access.allow & personal:
            return Pass("the sender is named in `allow`")
        if candidate.facts.paired:
            return Pass("the sender is paired")
        if not (covering := access.allow & wider):
            reason = "the sender is neither in `allow` nor paired"
        elif message.sender.external:
            reason = "the sender is an outsider, whom `allow` must name"
        else:
            return Pass(f"the sender is covered by {max(covering)} in `allow`")
        return Drop(reason, keep="verdict", offer_pairing=access.pairing and message.address.direct)
