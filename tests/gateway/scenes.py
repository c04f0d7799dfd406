"""Situations that several tests start from."""

import re

from tests.platforms.platform import BEN

HOLD = "[[gates.rules]]\nname = 'refunds'\nwhen = 'text.contains(\"refund\")'\naction = 'hold'\n"


def code_in(request):
    return re.search(r"!approve ([a-z]{5})", request)[1]


async def share_a_turn(world, platform, model, messages, *answers):
    """The messages arrive while the conversation is busy, so that the next turn takes them all."""
    busy = model.will_stall()
    model.will_answer(*answers)
    said = await platform.say(BEN, "wait", room=0, mention=True)
    await model.asked("wait")
    for person, words in messages:
        await platform.say(person, words, room=0, mention=True)
    await world.taken_in(1 + len(messages))
    busy.set()
    return said
