"""What reaches a sink, and what a bad sink costs."""

import json
import threading

from gateway.runtime.telemetry import service
from tests.gateway.runtime.telemetry.watching import every_sink, lines, scrape, value
from tests.platforms.loopback import until
from tests.platforms.model import Call, Failure
from tests.platforms.platform import AMY, BEN, Fault, Person, Upload


async def test_a_turn_completes_beside_a_sink_that_hangs_and_one_that_raises(world, telegram, receiver, monkeypatch):
    def raises(events):
        raise ValueError("the sink's own words")

    hanging = threading.Event()
    release = threading.Event()
    configured = service.configured_sinks
    bad = {"hangs": lambda events: (hanging.set(), release.wait()), "raises": raises}
    monkeypatch.setattr(service, "configured_sinks", lambda *arguments: bad | configured(*arguments))
    monkeypatch.setattr(service, "CLOSING_SECONDS", 0.2)
    receiver.status = 401
    try:
        async with world.running(every_sink(receiver)):
            await telegram.reply(await telegram.say(AMY, "one"), "one")
            await world.logged("otlp fails")
            await world.poll(hanging.is_set)
            receiver.status = 200
            await telegram.reply(await telegram.say(BEN, "two"), "two")
            await world.logged("otlp works again")
            await world.poll(lambda: len(lines(world)) == 10)
            metrics = await scrape(world)
    finally:
        release.set()

    assert value(metrics, "events_dropped_total", where="raises") >= 5
    assert value(metrics, "events_dropped_total", where="otlp") > 0
    assert value(metrics, "events_dropped_total", where="file") == 0
    log = "\n".join(world.log)
    assert log.count("raises fails") == 1
    assert "own words" not in log
    assert "hangs did not take its last events" in log


async def test_planted_values_tokens_and_paths_reach_no_sink(world, telegram, model, receiver):
    sender = Person(987654, "Wilhelmina")
    world.model_keys["name"] = "openai-chat:/srv/planted-folder/small.gguf"
    telegram.download_status = 404
    telegram.faults.append(Fault("lose"))
    calls = [Call("remember", text="planted-argument"), Call("planted_tool_name"), Call("planted_bad", raw="{")]
    model.will_answer(calls, "planted-answer", Failure(400, "planted_code"))
    async with world.running(every_sink(receiver)):
        said = await telegram.say(sender, "planted-prompt: amy@example.com, 4012 8888 8888 1881")
        await telegram.reply(said, "planted-answer")
        await telegram.reply(await telegram.say(BEN, "planted-failure"), "could not answer")
        await telegram.say(AMY, "", upload=Upload("planted-name.ogg", b"OggS", "audio/ogg", voice=True))
        await until(lambda: receiver.named("transcription") and len(receiver.named("delivery")) >= 4)
        metrics = await scrape(world)

    errors = {span.name: span.attributes["error.type"] for span in receiver.spans if span.failed}
    assert errors == {
        "execute_tool unknown": "failed",
        "chat small.gguf": "400",
        "invoke_agent default": "failed",
        "transcription": "DownloadError",
        "delivery telegram": "unsent",
    }
    outputs = {
        "otlp": receiver.everything,
        "file": json.dumps(lines(world)),
        "log": "\n".join(line for line in world.log if line.startswith("event")),
        "metrics": metrics,
        "trace": "".join([await world.command("trace", number, "--json") for number in (1, 2, 3)]),
    }
    private = ("planted", "amy@example", "8888 1881", "Wilhelmina", "not-a-real-token", "fake-model-key")
    for name, text in outputs.items():
        assert "small.gguf" in text, name
        assert "DownloadError" in text, name
        assert [each for each in (*private, telegram.user_id(sender), str(world.folder)) if each in text] == [], name


async def test_sampling_keeps_whole_traces_that_failed_and_leaves_metrics_alone(world, telegram, model, receiver):
    model.will_answer("Fine.", Failure(400))
    async with world.running(every_sink(receiver, sample=0)):
        await telegram.reply(await telegram.say(AMY, "one"), "Fine.")
        await telegram.reply(await telegram.say(BEN, "two"), "could not answer")
        await world.settled()
        metrics = await scrape(world)

    assert [(line["message_id"], line["event"]) for line in lines(world)] == [
        (2, kind) for kind in ("accepted", "verdict", "model_call", "turn", "delivery")
    ]
    assert value(metrics, "messages_total") == value(metrics, "model_calls_total") == 2
    assert value(metrics, "tokens_total", type="input") == 100
