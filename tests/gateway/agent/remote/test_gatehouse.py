"""Two daemons, each of which can give work to the other."""

import re

import pytest

from tests.gateway.agent.team.scripts import cast, handoff
from tests.gateway.world import World, table
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN

KEY = "a-long-key-between-two-daemons"


@pytest.fixture
async def other(tmp_path_factory):
    async with World(tmp_path_factory.mktemp("other")) as other:
        yield other


def peering(peer):
    serving = table("a2a", {"enabled": True, "api_keys.peer": KEY})
    return serving + "[agents.lead]\n" + table("agents.peer", {"url": peer.url, "api_key": KEY})


async def test_two_daemons_hand_work_to_each_other_and_no_value_is_mistaken(world, telegram, other):
    def book(request):
        ours = re.search(r"\(EMAIL_ADDRESS_\w+\)", request.prompt)[0]
        return f"Booked for {ours}. Ask [EMAIL_ADDRESS_1] or call +44 20 7946 0958."

    their_chat = await other.add("telegram")
    aliases = table("tools", {"keep_placeholders": ["agent:*"]})
    async with world.running(peering(other) + aliases), other.running(peering(world) + aliases):
        cast(world.model, lead=[["Book a room for [EMAIL_ADDRESS_1].", handoff("peer")]])
        cast(other.model, lead=[book])
        said = await telegram.say(AMY, "a room for jo@example.com")
        await telegram.reply(said, "Booked")
        assert telegram.texts(said)[-1] == "Booked for jo@example.com. Ask (EMAIL_ADDRESS_1) or call +44 20 7946 0958."

        cast(other.model, lead=[Call("dispatch_task", to="peer", task="Greet [EMAIL_ADDRESS_1].")])
        await their_chat.reply(await their_chat.say(BEN, "greet kim@example.net"), "Heard: Greet kim@example.net.")

    assert not any(each.model.saw("jo@") or each.model.saw("kim@") for each in (world, other))


async def test_the_other_daemons_question_is_answered_from_the_chat(world, telegram, other):
    async with world.running(peering(other)), other.running(peering(world)):
        cast(world.model, lead=[["Book a room.", handoff("peer")]])
        cast(other.model, lead=["Which day?", "For how many?", "Booked."])
        await telegram.reply(await telegram.say(AMY, "a room"), "Which day?")
        await telegram.reply(await telegram.say(AMY, "On Friday"), "For how many?")
        await telegram.reply(await telegram.say(AMY, "two"), "Booked.")
    assert all(each in other.model.requests[-1].everything for each in ("Book a room.", "On Friday", "two"))
    assert len(world.model.requests) == 1


async def test_the_other_daemons_files_come_through_the_gates(world, telegram, other):
    guests = Call("return_file", name="guests.csv", text="Kim,kim@example.net")
    link = Call("return_file", name="map.png", url="https://maps.test/hall")
    async with world.running(peering(other)), other.running(peering(world)):
        cast(world.model, lead=[Call("dispatch_task", to="peer", task="List the guests.")])
        cast(other.model, lead=[[guests, link], "Listed."])
        await telegram.reply(await telegram.say(AMY, "who comes"), "Listed.")
    [result] = world.model.requests[-1].results
    assert result.split() == [
        "guests.csv:",
        "[PERSON_1],[EMAIL_ADDRESS_1]",
        "map.png:",
        "https://maps.test/hall",
        "Listed.",
    ]
