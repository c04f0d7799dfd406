"""An answer that the model did not finish is never delivered as if it were whole."""

import pytest
from pydantic_ai.messages import ModelResponse, TextPart

from gateway.agent.cut_off import broke_off, joined, marked_as_cut_off
from tests.platforms.model import Call, Finish, NoFinish
from tests.platforms.platform import AMY

START = "To clean up, run: rm -rf /var/app"
WHOLE = f"{START}/tmp"
MARKED = "\n\n(This answer was cut off here, and is incomplete.)"
LENGTH = Finish("length")


async def test_it_is_continued_or_asked_again_and_otherwise_marked(world, telegram, model):
    cases = [
        ([[START, LENGTH], "/tmp"], WHOLE),
        ([[START, NoFinish], WHOLE], WHOLE),
        ([[Call("remember", raw='{"text": "half'), LENGTH], "Done."], "Done."),
        ([[START, LENGTH], ["/a", LENGTH], ["/b", LENGTH]], f"{START}/a/b{MARKED}"),
        ([[START, NoFinish]] * 2, START + MARKED),
        ([["mulling", LENGTH], " it over</think>Six."], "Six."),
    ]
    async with world.running():
        for count, (answers, expected) in enumerate(cases, 1):
            model.will_answer(*answers)
            await telegram.say(AMY, "how?")
            await world.taken_in(count)
            await world.settled()
            assert (telegram.posts[-1].text, len(model.script)) == (expected, 0)

    assert len(telegram.posts) == len(cases)
    assert not model.saw("half")


@pytest.mark.parametrize(
    "ending",
    [
        {"finish_reason": "error", "provider_details": {"finish_reason": "MALFORMED_FUNCTION_CALL"}},
        {"provider_details": {"finish_reason": "OTHER"}},
        {"state": "incomplete"},
    ],
)
def test_other_providers_broken_endings_are_recognised(ending):
    assert broke_off(ModelResponse([TextPart(START)], **ending), streamed=False)


@pytest.mark.parametrize("more", ["/tmp", "rm -rf /var/app/tmp", WHOLE])
def test_what_a_continuation_repeats_is_shown_once(more):
    assert joined(START, more) == WHOLE


def test_the_mark_stands_outside_an_open_code_block():
    assert marked_as_cut_off("```sh\nrm", MARKED.strip()) == f"```sh\nrm\n```{MARKED}"
