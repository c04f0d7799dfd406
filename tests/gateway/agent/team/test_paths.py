import json
import tomllib

import pytest

from gateway.agent.team.paths import may_pass
from gateway.config.model import config_model
from tests.gateway.agent.team.scripts import cast, handoff
from tests.platforms.model import Call
from tests.platforms.platform import AMY

TEAM = """
[agents.general]
[agents.writer]
[agents.hr]
description = "Knows the salaries"
model = "openai-chat:private"
passes_to = ["writer"]
"""


@pytest.mark.parametrize(
    ("source", "target", "allowed"),
    [
        ("general", "writer", True),
        ("general", "hr", False),
        ("hr", "general", False),
        ("hr", "writer", True),
        ("writer", "hr", False),
        ("hr", "hr", True),
        ("hr", "elsewhere", False),
        ("elsewhere", "general", False),
        ("intake", "hr", True),
        ("general", "remote", True),
        ("hr", "remote", False),
    ],
)
def test_work_crosses_between_models_only_on_a_named_path(source, target, allowed):
    more = """
    [agents.elsewhere]
    model = {name = "openai-chat:usual", base_url = "http://127.0.0.1:1/v1"}
    [agents.intake]
    next = "hr"
    [agents.remote]
    url = "http://127.0.0.1:1"
    """
    config = config_model().model_validate(tomllib.loads(f'model.name = "openai-chat:usual"\n{TEAM}{more}'))
    assert may_pass(config, source, target) == allowed


async def test_an_agent_with_its_own_model_cannot_be_reached_and_is_not_named(world, telegram, model):
    async with world.running(TEAM):
        cast(model, general=[[Call("dispatch_task", to="hr", task="list the pay"), handoff("hr")]])
        await telegram.reply(await telegram.say(AMY, "ask hr"), "Result")
    assert [json.loads(each)["error"] for each in model.requests[1].results] == [
        "Not done: `to` must be one of general, writer.",
        "Not done: with the intent handoff, `to` must be writer.",
    ]
    assert not model.saw("salaries")


async def test_the_prompt_does_not_speak_of_a_denied_tool(world, telegram, model):
    async with world.running('[agents.general]\npermissions.deny = ["handoff", "dispatch_task"]\n[agents.writer]\n'):
        await telegram.reply(await telegram.say(AMY, "hello"))
    assert not model.saw("handoff")
    assert not model.saw("dispatch_task")
