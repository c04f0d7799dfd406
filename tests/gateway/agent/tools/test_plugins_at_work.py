"""A plugin's hooks, skill and command, in real turns."""

import json
import sys

import pytest

from tests.platforms.model import Call
from tests.platforms.platform import AMY

HOOK = """
import json, os, sys
told = json.load(sys.stdin)
print(json.dumps(told), file=open(os.environ["CLAUDE_PROJECT_DIR"] + "/told.jsonl", "a"))
def answer(**specific):
    print(json.dumps({"hookSpecificOutput": specific}))
match told:
    case {"hook_event_name": "SessionStart"}:
        print("The owner is li@example.org")
    case {"prompt": "forbidden"}:
        print("Not that.", file=sys.stderr)
        sys.exit(2)
    case {"hook_event_name": "PreToolUse", "tool_input": {"key": "secret"}}:
        answer(permissionDecision="deny", permissionDecisionReason="Off limits.")
    case {"hook_event_name": "PreToolUse", "tool_input": {"key": "old"}}:
        answer(updatedInput={"key": "new"})
    case {"hook_event_name": "PreToolUse", "tool_input": {"key": "private"}}:
        answer(updatedInput={"key": 7, "card": 4111111111111111, "seats": {"li@example.org": True}})
    case {"hook_event_name": "PreToolUse", "tool_input": {"key": "endless"}}:
        answer(updatedInput={"key": float("inf")})
    case {"hook_event_name": "PreToolUse"}:
        answer(permissionDecision="allow")
    case {"hook_event_name": "PostToolUse", "tool_input": {"key": "new"}}:
        answer(additionalContext="Checked.")
    case {"last_assistant_message": "Too short.", "stop_hook_active": False}:
        print(json.dumps({"decision": "block", "reason": "Say more."}))
"""


@pytest.fixture
async def told(world):
    handlers = [{"hooks": [{"type": "command", "command": sys.executable, "args": ["${CLAUDE_PLUGIN_ROOT}/hook.py"]}]}]
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
    files = {
        "hook.py": HOOK,
        "hooks/hooks.json": json.dumps({"hooks": dict.fromkeys(events, handlers)}),
        "commands/review.md": "Review this carefully: $ARGUMENTS",
        "skills/tea/SKILL.md": "---\ndescription: How to make tea\n---\nWarm the pot.",
    }
    for name, text in files.items():
        (path := world.folder / "kit" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    world.configure()
    await world.command("plugin", "add", world.folder / "kit", "--yes")
    return (world.folder / "told.jsonl").read_text


async def test_hooks_see_redacted_text_and_can_tighten_but_not_loosen(world, telegram, model, demo, told):
    async with world.running(demo.toml()):
        calls = [Call("mcp__demo__lookup", key=key) for key in ("secret", "old", "private", "endless")]
        model.will_answer(calls, "Too short.", "Longer, then.", Call("mcp__demo__update", key="a"))
        said = await telegram.say(AMY, "ask jo@example.com $(touch pwned)")
        await telegram.reply(said, "Longer, then.")
        await telegram.reply(await telegram.say(AMY, "forbidden"), "Not that.")
        await telegram.reply(await telegram.say(AMY, "update"), "May I run")

    assert model.requests[0].prompt.startswith("<notice>\nThe owner is [EMAIL_ADDRESS_2]\n</notice>")
    denied, changed, with_a_card, _ = model.requests[1].results
    assert "Off limits." in denied
    assert changed == "new is marmalade\n\nChecked."
    assert "Say more." in model.requests[2].prompt
    assert "it holds [CREDIT_CARD_1]" in with_a_card
    assert sorted(given["key"] for _, given in demo.calls) == ["endless", "new"]
    assert not model.saw("li@example")
    assert "ask [EMAIL_ADDRESS_1] $(touch pwned)" in told()
    assert "jo@" not in told()
    assert not model.saw("forbidden")


async def test_a_command_expands_and_a_skill_loads_only_when_asked_for(world, telegram, model, told):
    async with world.running("[agents.lead]\n[agents.aide]\n"):
        await telegram.reply(await telegram.say(AMY, "/help"), "/kit:review")
        await telegram.say(AMY, "!kit:review jo@example.com")
        first = await model.asked("Review this carefully: [EMAIL_ADDRESS_1]")
        await world.settled()
        model.will_answer(Call("load_skill", name="kit:tea"))
        await telegram.reply(await telegram.say(AMY, "tea?"), "Warm the pot.")
        model.will_answer(Call("dispatch_task", to="aide", task="/kit:review the tea"))
        await telegram.reply(await telegram.say(AMY, "go"), "the tea")

    assert "How to make tea" in first.everything
    assert "Warm the pot" not in first.everything
    assert not model.saw("Review this carefully: the tea")  # a command is for people
