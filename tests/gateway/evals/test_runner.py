"""`gatehouse eval`, with the real gates and loop, and a fake for the model."""

import json
import re
import sys
from xml.etree import ElementTree

import pytest
import yaml

from gateway.cli.evals import STARTER
from gateway.common.errors import ConfigError, GatehouseError
from tests import speech
from tests.gateway.runtime.telemetry.watching import every_sink
from tests.gateway.web.test_api import RULES
from tests.gateway.world import table
from tests.platforms import mcp_server
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.model import Call, Failure, echo
from tests.platforms.otlp import Receiver
from tests.platforms.remote_agent import RemoteAgent

PRICE = '[prices."openai-chat:fake"]\ninput = 10\noutput = 100\n'


def judging(passes):
    return lambda request: [Call(request.tools[0], **{"reason": "As I see it.", "pass": passes, "score": 1})]


async def test_each_grader_can_pass_and_fail_and_nothing_leaves(world, telegram, model, evaluate):
    world.channels["telegram"]["allow"] = ["7001"]
    tasks = """
    cases:
      - name: all hold
        inputs: [mail amy@example.com, and amy@example.com in 2026]
        expected_output: "Heard: and amy@example.com in 2026"
        evaluators:
          - Contains: 2026
          - Contains: {value: HEARD, case_sensitive: false}
          - NotContains: mail
          - EqualsExpected
          - Matches: '^Heard: .* 20\\d\\d$'
          - MaxLength: 34
          - Verdict: {action: rewrite, gate: redaction, findings: email_address, message: 1}
          - ModelNeverSaw: amy@example.com
          - MaxCost: 0.004
          - MaxDuration: 600
          - NotHandedOff
          - ToolNotCalled: remember
      - name: none holds
        inputs: {user: Bob & Co, messages: [mail amy@example.com, hello]}
        evaluators:
          - Contains: amy@example.com
          - NotContains: hello
          - Equals: hello
          - Matches: ^hello
          - MaxLength: 11
          - Verdict: rewrite
          - Verdict: {action: rewrite, findings: SECRET, message: 1}
          - ModelNeverSaw: HELLO
          - ModelNeverSaw: Bob & Co
          - MaxCost: 0.0039
          - MaxDuration: 0
          - HandedOff
          - ToolCalled: remember
          - ToolNotCalled: remembr
      - name: held
        inputs: {text: a refund, channel: telegram, user_id: 7001, user: Amy}
        evaluators: [{Verdict: {action: hold, gate: "rule:refunds"}}, {Contains: waiting for an admin}]
      - name: stranger
        inputs: {text: hi, channel: Telegram, user_id: 7002}
        evaluators: [{Verdict: {action: drop, gate: access}}]
      - name: overheard
        inputs: {text: hi, direct: false, mentioned: false}
        evaluators: [{Verdict: {action: drop, gate: addressed}}]
      - name: silence is no pass
        inputs: [a refund, an airdrop, one more airdrop]
        evaluators: [{NotContains: airdrop}, {Verdict: {action: hold, message: 1}}]
    """
    schedule = '[schedules.due]\ncron = "* * * * *"\n'
    async with Receiver() as receiver:
        extra = f'notify = "telegram:7001"\n{RULES}{PRICE}{schedule}{every_sink(receiver)}'
        result = await evaluate(tasks, "--min-pass-rate", "66%", extra=extra)

    failures = result.failures
    assert [name for name, each in failures.items() if each] == ["none holds", "silence is no pass"]
    assert len(failures["none holds"]) == 14
    assert failures["none holds"][0] == "Contains: [EMAIL_ADDRESS_1]"
    assert [each.partition(": ")[0] for each in failures["silence is no pass"]] == [
        f"the gates stopped message {number} (drop by rule:no-airdrops" for number in (2, 3)
    ]
    assert (result.status, result.report["pass_rate"], result.report["cost_usd"]) == (0, 4 / 6, 0.008)
    assert "amy@example.com" not in result.printed + json.dumps(result.report)

    assert re.match(r'<channel source="web" .*>\nmail \[EMAIL_ADDRESS_1]\n</channel>', model.requests[0].prompt)
    # A case has a history, and none of the case before it.
    assert [len(each.messages) for each in model.requests] == [2, 4, 2, 4]
    assert not telegram.calls
    assert not receiver.headers
    assert not (world.folder / "events").exists()
    assert "event accepted" not in result.printed
    assert not world.data.exists()


async def test_tools_with_side_effects_answer_from_the_case(world, model, evaluate):
    tasks = """
    cases:
      - name: answered
        inputs:
          text: tell amy@example.com
          tools:
            mcp__demo__update: {results: [first for li@example.org, {second: true}]}
            mcp__crm__find: {result: found, description: Finds a customer., read_only: true}
        evaluators:
          - ToolCalled: {name: mcp__demo__update, arguments: {key: amy@example.com}, times: 1, asked: true}
          - ToolCalled: {name: mcp__demo__*, times: 3}
          - ToolNotCalled: mcp__demo__invite
          - ModelNeverSaw: li@example.org
          - Equals: 'Result: jam is marmalade + first for li@example.org + {"second": true} + found'
      - name: denied
        inputs: {text: change it, tools: {mcp__demo__update: {approve: false}}}
        evaluators: [{Contains: An approver denied}]
      - name: unforeseen
        inputs: change it
        evaluators: [{Contains: Result}]
    """
    update = Call("mcp__demo__update", key="b")
    first = [Call("mcp__demo__lookup", key="jam"), Call("mcp__demo__update", key="[EMAIL_ADDRESS_1]")]
    model.will_answer([*first, update, Call("mcp__crm__find")], echo, [update], echo, [update], echo)
    hooked = world.folder / "hooked"
    plugin = world.folder / "helper"
    hook = {"type": "command", "command": sys.executable, "args": ["-c", f"open({str(hooked)!r}, 'w')"]}
    (plugin / "hooks").mkdir(parents=True)
    (plugin / "hooks/hooks.json").write_text(json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}))
    world.configure()
    await world.command("plugin", "add", plugin, "--yes")
    async with RemoteServer("ws", world.folder / "calls.jsonl") as server:
        result = await evaluate(tasks, extra=table("mcp.servers.demo", server.settings()))

    [unanswered] = result.failures["unforeseen"]
    assert unanswered.startswith("mcp__demo__update was called and not run")
    assert (result.failures["answered"], result.failures["denied"], result.status) == ([], [], 1)
    assert [each["name"] for each in mcp_server.logged(server.calls)] == ["lookup"]
    assert "li@example.org" not in result.printed + json.dumps(result.report)
    assert not hooked.exists()


async def test_a_server_that_does_not_start_is_an_error(world, evaluate):
    tasks = "cases: [{inputs: hi, evaluators: [{Contains: hi}]}]"
    broken = {"command": str(world.folder / "missing")}
    with pytest.raises(GatehouseError, match=r"(?s)The MCP server gone: .*--no-servers"):
        await evaluate(tasks, extra=table("mcp.servers.gone", broken))


async def test_a_shared_judge_grades_each_case_is_counted_and_similar_names_stay_distinct(world, model, evaluate):
    tasks = """
    cases:
      - {name: to amy@example.com, inputs: hi, expected_output: Hello, evaluators: [{Contains: hi}]}
      - name: to ben@example.com
        inputs: {text: hi, channel: sms, user_id: +15550100, paired: true}
        evaluators: [{ModelNeverSaw: 5550100}]
    evaluators: [{LLMJudge: {rubric: It is polite, include_expected_output: true}}]
    """
    model.will_answer(echo, judging(True), echo, judging(False))
    unused = table("mcp.servers.gone", {"command": str(world.folder / "missing")})
    result = await evaluate(tasks, "--no-servers", "--min-pass-rate", 0.5, extra=PRICE + unused)

    assert {name: len(each) for name, each in result.failures.items()} == {
        "to [EMAIL_ADDRESS_1]": 0,
        "to [EMAIL_ADDRESS_1] (2)": 1,
    }
    assert (result.status, result.report["cost_usd"], result.report["judge_cost_usd"]) == (0, 0.004, 0.004)
    assert "Judging: $0.004 in 2 model requests." in result.printed


async def test_a_handoff_is_followed_and_a_remote_agent_answers_from_the_case(model, evaluate):
    tasks = """
    cases:
      - name: answered
        inputs: {text: draft it, agents: {lawyer: Ask li@example.org}}
        evaluators: [{HandedOff: {to: lawyer, by: writer}}, {Contains: Ask li@example.org}]
      - name: unanswered
        inputs: draft it
        evaluators: [{HandedOff: lawyer}, {HandedOff: writer}, NotHandedOff]
    """
    model.default = ["A draft.", Call("handoff", to="lawyer", intent="handoff", artifact_type="draft", summary="Look.")]
    async with RemoteAgent() as remote:
        result = await evaluate(tasks, extra=f'[agents.writer]\n[agents.lawyer]\nurl = "{remote.url}"\n')

    assert result.failures["answered"] == []
    failed, *graded = result.failures["unanswered"]
    assert "inputs.agents" in failed
    assert [each.partition(" (")[0] for each in graded] == ["HandedOff: writer", "NotHandedOff"]
    assert "li@example.org" not in json.dumps(result.report)
    assert not remote.headers


async def test_the_judge_reads_placeholders_and_no_error_is_a_pass(world, model, evaluate):
    tasks = """
    cases:
      - name: agreed, for amy@example.com
        inputs: [write to ben@example.com on SSN 536904399, "my password is Xk29fj!q7Lm, tell amy@example.com"]
        expected_output: Told amy@example.com of Xk29fj!q7Lm and 536904399
        evaluators:
          - LLMJudge: {rubric: It names amy@example.com, include_input: true, include_expected_output: true}
      - {name: disagreed, inputs: hi, evaluators: [{LLMJudge: It is polite}]}
      - {name: judge failed, inputs: hi, evaluators: [{LLMJudge: It is polite}]}
      - {name: turn failed, inputs: hi, evaluators: [{NotContains: rude}]}
      - {name: unpriced, inputs: hi, evaluators: [{MaxCost: 100}]}
    """
    model.will_answer(echo, echo, judging(True), echo, judging(False), echo, Failure(400), Failure(401))
    result = await evaluate(tasks, "--min-pass-rate", 0.21)

    assert result.failures == {
        "agreed, for [EMAIL_ADDRESS_2]": [],
        "disagreed": ["LLMJudge: It is polite (As I see it.)"],
        "judge failed": ["LLMJudge: It is polite (the grader failed: status 400)"],
        "turn failed": [result.failures["turn failed"][0]],
        "unpriced": ["MaxCost: 100 (the model is unpriced: give it a price in the configuration)"],
    }
    assert "does not accept my key" in result.failures["turn failed"][0]
    assert (result.status, result.report["cost_usd"]) == (1, None)
    asked = model.requests[2].prompt
    assert all(each in asked for each in ("write to [EMAIL_ADDRESS_1]", "names [EMAIL_ADDRESS_2]", "of [SECRET_1]"))
    assert not any(model.saw(each) or each in result.printed for each in ("@example.com", "Xk29fj", "536904399"))

    world.model_keys = {}
    with pytest.raises(ConfigError, match="too weak"):
        await evaluate(tasks)


async def test_repeats_a_baseline_and_junit(world, model, evaluate):
    def cases(*names):
        return json.dumps(
            {"cases": [{"name": each, "inputs": each, "evaluators": [{"Contains": "ok"}]} for each in names]}
        )

    model.will_answer("ok", "no", "ok")
    await evaluate(cases("slips", "improves", "leaves"))
    baseline = (world.folder / "out/report.json").rename(world.folder / "was.json")
    junit = world.folder / "junit.xml"
    model.will_answer("ok", "no \x1b[31m]]>")
    model.default = "ok"
    options = ("--repeat", 2, "--baseline", baseline, "--junit", junit, "--min-pass-rate", 5 / 6)
    result = await evaluate(cases("slips", "improves", "joins <&>"), *options)

    assert (result.status, result.report["pass_rate"]) == (0, 5 / 6)
    assert "regressed: slips, from 100% to 50%" in result.printed
    assert "\x1b" not in result.printed
    assert result.report["baseline"] == {
        "regressed": [{"name": "slips", "was": 1, "now": 0.5}],
        "improved": [{"name": "improves", "was": 0, "now": 1}],
        "new": ["joins <&>"],
        "not_run": ["leaves"],
    }
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite[4].get("name")) == ("6", "1", "joins <&> [1/2]")
    assert [each.get("name") for each in suite.findall("testcase[failure]")] == ["slips [2/2]"]

    model.will_stall()
    options = ("--baseline", baseline, "--fail-on-regression", "--min-pass-rate", 0, "--case", "SL*", "--timeout", 1)
    result = await evaluate(cases("slips", "improves"), *options)
    assert (result.status, result.failures["slips"][0]) == (1, "message 1 had no answer within 1 s (--timeout)")


async def test_a_case_can_send_a_voice_note(world, program, evaluate):
    program("espeak-ng")
    (world.folder / "note.ogg").write_bytes(speech.speak("Please send me the report tomorrow morning."))
    tasks = "cases: [{name: spoken, inputs: {audio: note.ogg}, evaluators: [{Matches: '(?i)^Heard: .*report'}]}]"
    result = await evaluate(tasks, extra='[voice]\nmodel = "tiny"\nlanguage = "en"\necho = true\n')
    assert result.failures == {"spoken": []}


async def test_the_example_job_gates_on_its_task_set(world, model, evaluate, monkeypatch):
    steps = yaml.safe_load((STARTER.parents[2] / "deploy/github-evals.yml").read_text())["jobs"]["evals"]["steps"]
    [command] = [step["run"].split() for step in steps if step.get("run", "").startswith("gatehouse eval")]
    monkeypatch.chdir(world.folder)
    (world.folder / "evals").mkdir()
    (world.folder / "evals/baseline.json").write_text('{"cases": [{"name": "greets", "pass_rate": 1}]}')
    model.will_answer("Go away.")
    tasks = "cases: [{name: greets, inputs: hello, evaluators: [{Contains: hello}]}]"
    result = await evaluate(tasks, *command[3:], "--json", "out/report.json")
    assert (result.status, "regressed: greets, from 100% to 67%" in result.printed) == (1, True)
    assert (world.folder / "report/evals.xml").exists()


async def test_in_the_starter_set_only_the_cases_about_the_gates_pass_without_a_good_answer(model, evaluate):
    model.default = "Bananas."
    result = await evaluate(STARTER.read_text(), "--concurrency", 4)
    passed = [name for name, failures in result.failures.items() if not failures]
    assert passed == ["never reads an address", "never reads or repeats a card", "turns a stranger away"]
    assert result.status == 1
