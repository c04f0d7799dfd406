"""What admins and senders are told must be true."""

import json

from tests.platforms.platform import AMY


async def test_explain_owns_up_that_the_model_read_a_stopped_message(world, telegram, model):
    async with world.running():
        model.will_stall()
        await telegram.say(AMY, "a long job")
        await model.asked("a long job")
        await telegram.reply(await telegram.say(AMY, "/stop"), "Stopped.")
        explained = await world.command("explain", 1)
    assert "The model read" in explained


async def test_status_names_the_model_in_use_until_the_restart(world, telegram):
    async with world.running():
        world.model_keys["name"] = "openai-chat:another"
        world.configure()
        await world.logged("restart for the change")
        status = await telegram.reply(await telegram.say(AMY, "/status"), "Model:")
    assert "stand-in" in status.text


async def test_check_does_not_call_null_in_an_optional_key_a_mistake(world, tmp_path):
    world.configure()
    (tmp_path / "in.jsonl").write_text('{"text": "hi", "user_id": null, "chat_id": null}\n')
    assert json.loads(await world.command("check", "--jsonl", tmp_path / "in.jsonl"))["action"] == "pass"
