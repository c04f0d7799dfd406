"""Two people in one thread, on Slack or Discord, who can mention each other."""

import json
import re

import pytest

from tests.gateway.scenes import code_in
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Said

on_slack_and_discord = pytest.mark.parametrize("platform", ["slack", "discord"], indirect=True)
_VIEW_READ_AND_SEND = str(1 << 10 | 1 << 16 | 1 << 11)


class Thread:
    def __init__(self, platform):
        self.platform = platform
        self._seen = set()

    async def open(self):
        """Amy brings the bot into it."""
        root = await self.platform.say(AMY, "planning", room=0)
        self.place = await self.platform.say(AMY, "hello", thread=root, mention=True)
        await self.next("Heard")
        return self

    async def say(self, person, text, *, mentioning=None):
        """The mention stands in the place of {}."""
        platform = self.platform
        if mentioning is None:
            return await platform.say(person, text, thread=self.place)
        text = text.format(f"<@{platform.user_id(mentioning)}>")
        if platform.name == "slack":
            return await platform.write(person, text, thread=self.place)
        return await platform.say(person, text, thread=self.place, mentions=[platform.user(mentioning)])

    async def next(self, containing, place=None):
        """The first post with these words that has not been returned before."""

        def find():
            fresh = (each for each in self.platform.posts_in(place or self.place) if id(each) not in self._seen)
            return next((each for each in fresh if containing in each.text), None)

        self._seen.add(id(post := await until(find)))
        return post

    async def approve(self, person, request):
        await self.say(person, f"!approve {code_in(request.text)}")

    def shown(self):
        return "\n".join(self.platform.texts(self.place))

    def direct(self, person):
        is_slack = self.platform.name == "slack"
        return Said(f"DPERSON{person.number}" if is_slack else str(840_000_000_000_000_000 + person.number), "", "")

    def room(self, number, *, open_to):
        """Lets these people, and nobody else, post there. Returns its name and its place."""
        platform = self.platform
        if platform.name == "slack":
            platform.membership.join(f"CROOM{number}", *open_to)
            return f"#room{number}", Said(f"CROOM{number}", "", "")
        allowed = [
            {"id": platform.user_id(each), "type": 1, "allow": _VIEW_READ_AND_SEND, "deny": "0"} for each in open_to
        ]
        platform.channels[platform.rooms[number]]["permission_overwrites"] = allowed
        return f"#room-{number}", Said(platform.rooms[number], "", "")

    def notified_by(self, post):
        """The ids of all whom the platform would notify, with any group's as it is written."""
        if self.platform.name == "slack":
            return set(re.findall(r"<[@!](\w+)", json.dumps(post.raw)))
        allowed = post.raw["allowed_mentions"]
        return {each for each in allowed.get("users", ()) if f"<@{each}>" in post.raw["content"]} | {*allowed["parse"]}
