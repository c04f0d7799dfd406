import pytest

from gateway.common.word_search import best_matches, words_of
from tests.platforms.model import Call
from tests.platforms.platform import AMY

NOTES = [
    "週五在台北開會",
    "北京的會議改到週一",
    "The Deploys happen on Fridays",
    "lunch is at noon",
    "ＡＷＳ region is Tokyo",
]


@pytest.mark.parametrize(
    ("query", "best"), [("台北", 0), ("會議時間", 1), ("when do we deploy?", 2), ("aws", 4), ('"; DROP *', None)]
)
def test_search(query, best):
    assert best_matches(query, [(index, words_of(text)) for index, text in enumerate(NOTES)], 1) == [best] * (
        best is not None
    )


async def test_a_memory_outlasts_new_and_a_restart_and_stays_in_its_chat(world, slack, model):
    async def result_of(call, **where):
        model.will_answer(call)
        asked = len(model.requests)
        await slack.say(AMY, "about jo@example.com", **where)
        await world.taken_in(len(world.records()) + 1)
        await world.settled()
        return model.requests[asked + 1].results[0]

    async with world.running():
        await result_of(Call("remember", text="午餐訂位找 [EMAIL_ADDRESS_1]"))
        await slack.reply(await slack.say(AMY, "!new"), "afresh")
    async with world.running():
        assert await result_of(Call("recall", query="訂位"), room=0, mention=True) == "Nothing."
        assert "no such memory" in await result_of(Call("forget", id=1), room=0, mention=True)
        assert "午餐訂位找 [EMAIL_ADDRESS_1]" in await result_of(Call("recall", query="訂位"))
        assert await result_of(Call("forget", id=1)) == "Forgotten."
        assert await result_of(Call("recall")) == "Nothing."


@pytest.mark.parametrize(("name", "posts"), [("slack", 1), ("discord", 1), ("telegram", 1), ("line", 3)])
async def test_a_plan_is_shown_as_it_advances_in_one_message_where_that_can_be_edited(world, model, name, posts):
    platform = await world.add(name)
    async with world.running():
        model.will_answer(
            *(Call("plan", steps=["Ask [EMAIL_ADDRESS_1]", "Book"], done=done) for done in range(3)), "Booked."
        )
        await platform.reply(await platform.say(AMY, "book with jo@example.com"), "Booked.")

    plans = [post for post in platform.posts if post.text.startswith("Plan:")]
    assert len(plans) == posts
    assert [text for post in plans for _, text in post.versions] == [
        "Plan:\n→ Ask jo@example.com\n○ Book",
        "Plan:\n✓ Ask jo@example.com\n→ Book",
        "Plan:\n✓ Ask jo@example.com\n✓ Book",
    ]
