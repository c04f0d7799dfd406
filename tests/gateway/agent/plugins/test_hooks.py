import json
import os
import shlex
from pathlib import Path

import anyio
import psutil
import pytest

from gateway.agent.plugins.hooks import MAX_RUNNING
from gateway.agent.plugins.outcome import HookOutcome
from gateway.agent.plugins.process import run_command


def says(answer=None, **specific):
    return f"printf %s {shlex.quote(json.dumps(answer or {'hookSpecificOutput': specific}))}"


def hooks(project, event, *commands, matcher="", files=None, **keys):
    entries = [{"type": "command", "command": each, **keys} if isinstance(each, str) else each for each in commands]
    table = {"description": "x", "hooks": {event: [{"matcher": matcher, "hooks": entries}]}}
    return project.plugins({"hooks/hooks.json": table, **(files or {})}).hooks


async def until(condition):
    """Files and other processes' children send no event."""
    with anyio.fail_after(30):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.01)


def is_dead(pid_file):
    status = Path("/proc", pid_file.read_text().strip(), "stat")
    try:
        return status.read_text().split()[2] == "Z"
    except OSError:
        return True


async def test_chat_text_reaches_a_hook_only_as_json_and_our_tokens_not_at_all(project):
    os.environ["SOME_TOKEN"] = "hush"
    command = 'cat > "${CLAUDE_PLUGIN_DATA}/in"; env; echo "${SOME_TOKEN}" "$@" \'${CLAUDE_PLUGIN_ROOT}\''
    listening, prompt = hooks(project, "UserPromptSubmit", command), "'; touch ran; $(touch ran) é"
    outcome = await listening.run("UserPromptSubmit", session_id="7", prompt=prompt)
    told = json.loads((project.folder / "data/plugins/state/kit/in").read_text())
    assert (told["prompt"], told["session_id"], told["hook_event_name"]) == (prompt, "7", "UserPromptSubmit")
    assert outcome.context.endswith(f" {project.installed / 'kit'}")
    assert "hush" not in outcome.context
    assert "touch" not in outcome.context
    assert not (project.folder / "ran").exists()
    assert (listening.listens("UserPromptSubmit"), listening.listens("Stop")) == (True, False)


async def test_paths_stay_text_whatever_the_data_folder_is_called(project):
    project.write("data_dir = 'my $(touch ran) data'")
    exec_form = {"command": "echo", "args": ["$HOME;", "${CLAUDE_PLUGIN_ROOT}"]}
    listening = hooks(project, "SessionStart", 'echo "${CLAUDE_PLUGIN_ROOT}"', exec_form)
    root = project.folder / "my $(touch ran) data/plugins/installed/kit"
    assert (await listening.run("SessionStart", session_id="1")).context == f"{root}\n\n$HOME; {root}"


@pytest.mark.parametrize(
    ("event", "command", "expected"),
    [
        ("SessionStart", "echo hello", {"context": "hello"}),
        ("SessionStart", "echo no >&2; exit 2", {}),
        ("UserPromptSubmit", "echo no >&2; exit 2", {"blocked": "no"}),
        ("UserPromptSubmit", "exit 2", {"blocked": "A hook of the plugin kit blocked it."}),
        ("UserPromptSubmit", "echo hello; exit 1", {}),
        ("UserPromptSubmit", "echo '{broken'", {}),
        ("UserPromptSubmit", says({"decision": "block", "reason": "no"}) + "; exit 1", {"blocked": "no"}),
        ("UserPromptSubmit", says(additionalContext="more", permissionDecision="deny"), {"context": "more"}),
        ("UserPromptSubmit", "head -c 3000000 /dev/zero", {}),
        ("PreToolUse", "echo hello", {}),
        (
            "PreToolUse",
            says(permissionDecision="allow") + "; echo no >&2; exit 2",
            {"decision": "deny", "blocked": "no"},
        ),
        (
            "PreToolUse",
            says(permissionDecision="deny", permissionDecisionReason="no"),
            {"decision": "deny", "blocked": "no"},
        ),
        ("PreToolUse", says(permissionDecision="defer"), {"decision": "ask"}),
        ("PreToolUse", says(updatedInput={"a": 1}), {"updated_input": {"a": 1}}),
        ("PreToolUse", says(updatedInput="a", permissionDecision=[1], additionalContext=5), {}),
        ("PostToolUse", says(updatedToolOutput={"a": 1}), {"updated_output": '{"a": 1}'}),
        ("PostToolUse", "echo look >&2; exit 2", {"blocked": "look"}),
        ("Stop", says({"decision": "block", "reason": "go on"}), {"blocked": "go on"}),
        ("Stop", says({"continue": False, "stopReason": "enough"}), {"stop": "enough"}),
        ("Stop", {"command": "no-such-program", "args": []}, {}),
    ],
)
async def test_what_a_hook_decides(project, event, command, expected):
    unread = "x" * 300_000
    assert await hooks(project, event, command).run(event, session_id="1", more=unread) == HookOutcome(**expected)


@pytest.mark.parametrize(("decisions", "strictest"), [("allow ask allow", "ask"), ("ask deny allow", "deny")])
async def test_the_strictest_decision_stands(project, decisions, strictest):
    commands = [says(permissionDecision=each, updatedInput={"n": n}) for n, each in enumerate(decisions.split())]
    outcome = await hooks(project, "PreToolUse", *commands).run("PreToolUse", session_id="1", match="t")
    assert (outcome.decision, outcome.updated_input) == (strictest, None if strictest == "deny" else {"n": 2})


async def test_hooks_run_side_by_side_and_are_heard_in_order(project):
    listening = hooks(
        project, "SessionStart", "until [ -e b ]; do sleep .01; done; echo a", "echo b | tee b", timeout=9
    )
    assert (await listening.run("SessionStart", session_id="1")).context == "a\n\nb"


async def test_long_context_is_cut_between_lines(project):
    outcome = await hooks(project, "SessionStart", "yes 4111111111111111 | head -999").run(
        "SessionStart", session_id=""
    )
    assert len(outcome.context) < 10_100
    assert set(outcome.context.splitlines()[:-1]) == {"4111111111111111"}


@pytest.mark.parametrize(
    ("matcher", "only_if", "runs"),
    [
        ("*", "", True),
        ("Edit|mcp__git__run", "", True),
        ("Edit, mcp__git__run", "", True),
        ("mcp__git", "", False),
        ("git__r.*", "", True),
        ("^(?!mcp__)", "", False),
        ("mcp__plugin_kit_git__.*", "", True),
        ("mcp__plugin_other_git__.*", "", False),
        ("", "Bash(git commit:*)", False),
        ("", "mcp__git__run(git commit:*)", True),
        ("", "mcp__git__run(git push *)", False),
        ("", "mcp__plugin_kit_git", True),
    ],
)
async def test_matchers_and_if_filters(project, matcher, only_if, runs):
    files = {".mcp.json": {"git": {"command": "x"}}}
    listening = hooks(project, "PreToolUse", "exit 2", matcher=matcher, files=files, **{"if": only_if})
    call = {"match": "mcp__git__run", "tool_input": {"command": "git commit -m x"}}
    assert bool((await listening.run("PreToolUse", session_id="1", **call)).blocked) == runs


async def test_one_command_under_several_filters_runs_once(project):
    entries = [{"command": "echo x >> runs", "if": each, "rewakeMessage": "x"} for each in ("t", "t(*)", "other")]
    await hooks(project, "PostToolUse", *entries).run("PostToolUse", session_id="1", match="t")
    assert (project.folder / "runs").read_text() == "x\n"


async def test_a_hook_out_of_time_decides_nothing_and_its_children_die(project, caplog):
    listening = hooks(project, "Stop", f"sleep 60 & echo $! > pid; {says({'decision': 'block'})}; wait", timeout=0.5)
    assert await listening.run("Stop", session_id="1") == HookOutcome()
    assert "killed after 0.5 s" in caplog.text
    await until(lambda: is_dead(project.folder / "pid"))


async def test_a_child_left_behind_does_not_hold_up_the_answer(project):
    listening = hooks(project, "SessionStart", "sleep 60 & echo $! > pid; echo done", timeout=10)
    assert (await listening.run("SessionStart", session_id="1")).context == "done"
    await until(lambda: is_dead(project.folder / "pid"))


async def test_only_so_many_run_at_once_and_cancelling_kills_them(project):
    listening = hooks(project, "Stop", "echo $$ > $$.tmp; mv $$.tmp $$.pid; sleep 60")
    async with anyio.create_task_group() as tasks:
        for _ in range(MAX_RUNNING * 2):
            tasks.start_soon(lambda: listening.run("Stop", session_id="1"))
        await until(lambda: len(list(project.folder.glob("*.pid"))) >= MAX_RUNNING)
        tasks.cancel_scope.cancel()
    started = list(project.folder.glob("*.pid"))
    assert len(started) == MAX_RUNNING
    await until(lambda: all(map(is_dead, started)))


@pytest.mark.parametrize("steps", [0, 2, 4])
async def test_a_hook_that_is_cancelled_as_it_starts_leaves_no_child(tmp_path, steps):
    """Connecting the pipes takes several steps of the event loop, and the script is already running by then."""
    command = ["sh", "-c", "sleep 60 & echo $! > tmp; mv tmp pid; wait"]
    earlier = set(psutil.Process().children())
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: run_command(command, b"", folder=tmp_path, variables={}, seconds=30))
        while set(psutil.Process().children()) <= earlier:
            await anyio.lowlevel.checkpoint()
        while not (tmp_path / "pid").exists():
            os.sched_yield()  # without a step of the loop
        for _ in range(steps):
            await anyio.lowlevel.checkpoint()
        tasks.cancel_scope.cancel()
    await until(lambda: is_dead(tmp_path / "pid"))


async def test_the_hooks_of_a_removed_plugin_block_nothing(project):
    listening = hooks(project, "UserPromptSubmit", "exit 2")
    project.run("plugin", "remove", "kit")
    assert await listening.run("UserPromptSubmit", session_id="1") == HookOutcome()


def test_unsupported_and_broken_hooks_are_listed_and_the_rest_load(project):
    good = {"type": "command", "command": "true"}
    events = {
        "PreCompact": [{"hooks": [good]}],
        "PreToolUse": [{"matcher": "(", "hooks": [good]}, "x", {"hooks": [{"type": "prompt"}, {"timeout": 1}, 5]}],
        "Stop": [{"hooks": [good | {"asyncRewake": True}, good]}],
    }
    listening = project.plugins({".claude-plugin/plugin.json": {"name": "kit", "hooks": events}}).hooks
    assert [event for event in events if listening.listens(event)] == ["Stop"]
    skipped = "\n".join(project.listed()["kit"]["skipped"])
    for why in ("PreCompact hooks", "regular expression", "needs a list", "type prompt", "missing", "background"):
        assert why in skipped
