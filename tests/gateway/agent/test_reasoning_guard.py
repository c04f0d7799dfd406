from gateway.agent.reasoning_guard import GUARDED_ANSWERS, ReasoningGuard
from gateway.agent.settings import ModelSettings

MODEL = ModelSettings(name="openai:house-model")


async def test_a_first_answer_that_begins_like_reasoning_is_not_shown_before_its_closing_tag(tmp_path):
    guard = ReasoningGuard(MODEL, tmp_path)
    texts = ("Okay, the user wants", "嗯，用户想", "Okay, the user wants</think>Hi", "Paris is")
    assert [guard.may_show(each) for each in texts] == [False, False, True, True]

    await guard.note_answer("Okay, here it is.")
    assert guard.may_show("Okay, the")


async def test_what_was_learnt_of_a_model_outlasts_a_restart_until_it_proves_outdated(tmp_path):
    await ReasoningGuard(MODEL, tmp_path).note_answer("mulling</think>Hello.")
    restarted = ReasoningGuard(MODEL, tmp_path)
    assert not restarted.may_show("mulling")
    assert ReasoningGuard(ModelSettings(name="openai:another"), tmp_path).may_show("mulling")

    for _ in range(GUARDED_ANSWERS):
        await restarted.note_answer("Hello.")
    assert ReasoningGuard(MODEL, tmp_path).may_show("Hello")
