"""The model's own words are screened before they are stored or shown."""

import asyncio

import pytest
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart

from gateway.agent.history import PRIVATE_REASONING, storable
from gateway.turns.drafts import without_unfinished_value
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY

CARD = "4111 1111 1111 1111"


async def test_replies_arguments_reasoning_and_summaries_hold_no_private_value(world, telegram, model):
    async with world.running():
        model.will_answer(
            [f"<think>It is {CARD}</think>", Call("remember", text="536228726", more={CARD: 4111111111111111})],
            f"It is 536228726, card {CARD}, and kim@example.com.",
            f"They spoke of {CARD}.",
        )
        reply = await telegram.reply(await telegram.say(AMY, "my SSN is 536228726"), "It is")
        await telegram.reply(await telegram.say(AMY, "/compact"), "Summarised.")

    assert reply.text == "It is [US_SSN_1], card [CREDIT_CARD_1], and kim@example.com."
    on_disk = world.on_disk().decode(errors="replace")
    assert [each for each in ("536228726", CARD, "4111111111111111", "kim@") if each in on_disk] == []


async def test_a_draft_holds_no_private_value_half_of_one_or_reasoning(world, telegram, model):
    async with world.running():
        model.will_answer("mulling it over</think>Hello.")
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said, "Hello.")

        # From its first answer it is known that this model's text begins with reasoning.
        thinking = asyncio.Event()
        writing = asyncio.Event()
        model.will_answer(["mulling again", thinking, f"</think>Use {CARD} or else 5555 5555 5555", writing, " 4444."])
        asyncio.get_running_loop().call_later(1.5, thinking.set)
        await telegram.say(AMY, "which card?")
        [draft] = await until(lambda: telegram.calls["sendMessageDraft"])
        assert draft["text"].strip() == "Use [hidden] or else"
        assert not any(each in world.on_disk() for each in (b"4111 1111", b"5555 5555", b"mulling"))
        writing.set()
        await telegram.reply(said, "[CREDIT_CARD_2].")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Pay to DE89 3704 0044 ", "Pay to "),
        ("請寄給kim@exam", "請寄給"),
        ("We shut at 6 on Fridays", "We shut at 6 on Fridays"),
        ("Write to [EMAIL_ADDRESS_1]", "Write to [EMAIL_ADDRESS_1]"),
    ],
)
def test_only_what_may_begin_a_value_is_held_back(text, shown):
    assert without_unfinished_value(text) == shown


def test_private_reasoning_is_stored_neither_as_text_nor_by_the_id_of_what_follows_it():
    parts = [ThinkingPart(CARD, id="rs_1", provider_name="openai"), TextPart("Hi", id="msg_1", provider_name="openai")]
    stored = storable([ModelResponse(parts, metadata={PRIVATE_REASONING: True})])
    assert [each in stored for each in (CARD, "msg_1", "Hi")] == [False, False, True]
