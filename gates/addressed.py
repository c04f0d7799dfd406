"""Lets through only what is meant for the bot."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gates.chats import Chats
from gates.people import ChannelAccess, personal_ids
from gates.verdict import Candidate, Drop, Pass, Verdict


@dataclass(frozen=True)
class AddressedGate:
    channels: Mapping[str, ChannelAccess]
    chats: Chats = field(default_factory=Chats)
    name = "addressed"

    def check(self, candidate: Candidate) -> Verdict:
        message = candidate.message
        access = self.channels.get(message.address.channel, ChannelAccess())
        if message.sender.is_bot and not access.allow & personal_ids(message):
            # Not even a refusal: two bots would answer each other for ever.
            return Drop("from a bot that `allow` does not name", keep="count")
        if message.address.direct:
            return Pass("a direct message")
        if message.mentioned:
            return Pass("it mentions the bot or replies to it")
        answers = self.chats.of(message.address).answers
        if answers == "all" and not message.to_someone_else:
            return Pass("this chat has every question answered")
        if candidate.facts.following and access.follow_threads and answers != "mentions":
            return Pass("a follow-up in a thread that the bot is part of")
        return Drop("not addressed to the bot", keep="count")
