"""Has the fake model make one call, and returns the result that it reads."""

from tests.platforms.loopback import until


async def result_of(world, platform, person, call, text="please", **where):
    model = world.model
    model.will_answer(call, "Done.")
    asked = len(model.requests)
    await platform.say(person, text, **{"mention": "room" in where or "thread" in where} | where)
    await until(lambda: len(model.requests) > asked + 1, 120)
    await world.settled()
    return model.requests[asked + 1].results[0]
