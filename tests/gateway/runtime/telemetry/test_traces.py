"""One trace follows a message, in the receiver and in `gatehouse trace` alike."""

import json

import pytest

from gateway.common.errors import ConfigError, GatehouseError
from tests import speech
from tests.gateway.agent.team.scripts import PIPELINE, cast, handoff
from tests.gateway.runtime.telemetry.watching import COST, PRICE, every_sink, lines, scrape, value
from tests.gateway.scenes import code_in
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, Upload

FIRST_DOWNLOAD = 300


def flat(node):
    return [node, *(each for child in node["children"] for each in flat(child))]


async def test_a_voice_note_that_causes_a_tool_call_is_one_connected_trace(
    world, telegram, model, receiver, program, monkeypatch
):
    program("espeak-ng")
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "process.command=/home/amy/gatehouse")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{receiver.url}/elsewhere")
    note = Upload("note.ogg", speech.speak("Please remember the report."), "audio/ogg", voice=True)
    model.will_answer(Call("remember", text="The report"), "Noted.")
    headers = '[telemetry.otlp_headers]\nAuthorization = "Bearer for-the-receiver"\n'
    async with world.running('[voice]\nmodel = "tiny"\nlanguage = "en"\n' + PRICE + every_sink(receiver) + headers):
        await telegram.reply(await telegram.say(AMY, "", upload=note), "Noted.", FIRST_DOWNLOAD)
        await until(lambda: receiver.named("delivery"))
        metrics = await scrape(world)

    [trace] = {span.trace for span in receiver.spans}
    assert len(receiver.drawn(trace)) == len(receiver.spans)
    assert receiver.drawn(trace) == [
        "accepted telegram",
        "  verdict",
        "  transcription",
        "  verdict",
        "  invoke_agent default",
        "    chat fake",
        "    execute_tool remember",
        "    chat fake",
        "    delivery telegram",
    ]
    assert receiver.named("chat")[0].attributes.items() >= {
        ("gen_ai.operation.name", "chat"),
        ("gen_ai.provider.name", "openai"),
        ("gen_ai.request.model", "fake"),
        ("gen_ai.usage.input_tokens", 100),
        ("gen_ai.usage.output_tokens", 10),
        ("gatehouse.cost_usd", COST),
    }
    assert receiver.named("execute_tool")[0].attributes["gen_ai.tool.name"] == "remember"
    assert 1 < receiver.named("transcription")[0].attributes["gatehouse.audio_seconds"] < 4
    assert all(span.start < span.end and not span.failed for span in receiver.spans)
    assert all(each == {"service.name": "gatehouse"} for each in receiver.resources)
    assert receiver.headers[0]["Authorization"] == "Bearer for-the-receiver"
    assert "report" not in receiver.everything.lower()
    assert {(line["trace_id"], line["span_id"]) for line in lines(world)} == {(trace, s.id) for s in receiver.spans}
    assert value(metrics, "messages_total") == 1
    assert value(metrics, "cost_usd_total") == pytest.approx(2 * COST)

    drawn = await world.command("trace", 1)
    assert drawn == await world.command("trace", f" {trace.upper()} ")
    assert f"Trace {trace}" in drawn
    assert "$0.0009" in drawn.splitlines()[0]
    assert "   ├─ tool call remember (done)" in drawn


async def test_a_trace_goes_on_through_an_approval_a_restart_a_subtask_and_a_handoff(
    world, telegram, model, receiver, demo
):
    refused, allowed = (Call("mcp__demo__update", key=key) for key in ("first", "second"))
    subtask = Call("dispatch_task", to="reviewer", task="Count the words")
    cast(model, writer=[[refused, allowed], subtask, ["The draft.", handoff()]], reviewer=["Two.", "Reviewed."])
    config = PIPELINE + demo.toml() + every_sink(receiver)
    async with world.running(config):
        said = await telegram.say(AMY, "write it")
        await world.command("approvals", "deny", code_in((await telegram.reply(said, "first")).text))
        request = await telegram.reply(said, "second")
    assert "approval mcp__demo__update (asking)" in (waiting := await world.command("trace", 1))
    assert " open" in waiting
    await world.command("approvals", "approve", code_in(request.text))  # while no daemon runs
    async with world.running(config):
        await telegram.reply(said, "Reviewed.")
        await world.settled()

    [trace] = {span.trace for span in receiver.spans}
    drawn = receiver.drawn(trace)
    assert len(drawn) == len(receiver.spans) == len({span.id for span in receiver.spans})
    assert drawn.count("        invoke_agent reviewer") == drawn.count("    handoff") == 2
    assert [span.attributes["gatehouse.outcome"] for span in receiver.named("approval")] == ["denied", "approved"]
    outcomes = [span.attributes["gatehouse.outcome"] for span in receiver.named("execute_tool")]
    assert outcomes == ["denied", "done", "done", "done"]

    stored = json.loads(await world.command("trace", 3, "--json"))
    assert (stored["trace_id"], stored["cost_usd"], stored["unpriced_calls"]) == (trace, None, 5)
    steps = [sorted((each["time"], each["event"]) for each in found) for found in (flat(stored["root"]), lines(world))]
    assert steps[0] == steps[1]


async def test_messages_that_share_a_turn_are_linked_to_it(world, telegram, model, receiver):
    async with world.running(every_sink(receiver)):
        go_on = model.will_stall()
        said = await telegram.say(AMY, "one")
        await model.asked()
        await telegram.say(AMY, "two"), await telegram.say(AMY, "three")
        await world.taken_in(3)
        go_on.set()
        await telegram.reply(said, "two + three")
        await world.settled()
        assert value(await scrape(world), "turns_total") == 2

    [joined] = receiver.named("turn")
    (_, turn) = receiver.named("invoke_agent")
    assert joined.links == [(turn.trace, turn.id)]
    assert receiver.drawn(joined.trace) == ["accepted telegram", "  verdict", "  turn default"]
    assert receiver.drawn(turn.trace)[-2:] == ["    chat fake", "    delivery telegram"]
    own, _, shared = (await world.command("trace", 3)).partition("answered together with message 2")
    assert "delivery" not in own
    assert "delivery answer (sent)" in shared


async def test_with_no_sink_nothing_is_exported_but_metrics_and_the_tree_work(world, telegram, receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "otlp")
    async with world.running():
        assert (await world.http.get("/metrics")).status == 401
        metrics = await scrape(world)
        assert value(metrics, "messages_total", channel="telegram") == value(metrics, "cost_usd_total") == 0
        await telegram.reply(await telegram.say(AMY, "mail amy@example.com"))
        await world.settled()
        metrics = await scrape(world)

    assert value(metrics, "verdicts_total", action="rewrite") == value(metrics, "deliveries_total", outcome="sent") == 1
    assert (value(metrics, "unpriced_model_calls_total"), value(metrics, "cost_usd_total")) == (1, 0)
    assert not receiver.headers
    assert not any(line.startswith("event") for line in world.log)
    drawn = await world.command("trace", 1)
    assert "verdict (rewrite, EMAIL_ADDRESS)" in drawn
    assert drawn.splitlines()[0].endswith("unpriced")
    for typed, error, words in [
        ("2", GatehouseError, "no message 2"),
        ("9" * 18, GatehouseError, "no message 9"),
        ("f" * 32, GatehouseError, "not made with this database"),
        ("hello", ConfigError, "32 hex digits"),
        ("9" * 40, ConfigError, "32 hex digits"),
    ]:
        with pytest.raises(error, match=words):
            await world.command("trace", typed)
