import io
import os
import re
from pathlib import Path

import aiohttp
import anyio
import pytest

from adapters.message import Address
from adapters.upload import OutboundFile
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.store.database import StoreError
from gateway.web.messages import Messages
from tests.gateway.scenes import HOLD
from tests.gateway.world import ADMIN_TOKEN
from tests.platforms.model import Failure
from tests.speech import speak

PHONE = "fake-but-long-key-of-the-phone"
SCRIPT = "fake-but-long-key-of-the-script"
KEYS = f'[api]\nkeys = {{ phone = "{PHONE}", script = "{SCRIPT}" }}\n[voice]\nmodel = "tiny"\n'
RULES = f"[[gates.rules]]\nname = 'no-airdrops'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'\n{HOLD}"


async def call(world, url="/api/messages", key=PHONE, headers=None, **body):
    headers = {"Authorization": f"Bearer {key}", **(headers or {})}
    path = url.removeprefix(world.url)
    async with world.http.request("POST" if body else "GET", path, headers=headers, **body) as response:
        return response.status, await response.json()


async def test_a_script_gets_its_answer_once_and_the_model_sees_nothing_private(world, model):
    message = {"text": "mail amy@example.com", "conversation": "+1 415 555 0132"}
    async with world.running(KEYS):
        first = await call(world, json=message, headers={"Idempotency-Key": "bob@example.com"})
        again = await call(world, json=message, headers={"Idempotency-Key": "bob@example.com"})
        other = await call(world, key=SCRIPT, json=message, headers={"Idempotency-Key": "bob@example.com"})
        assert (await call(world, first[1]["url"], key=SCRIPT))[0] == 404
        assert (await call(world, data="\ufeff/whoami\r\n"))[1]["answer"].startswith("You are api:phone")

    assert first == again
    assert (first[0], first[1]["answer"]) == (200, "Heard: mail amy@example.com")
    assert other[1]["id"] != first[1]["id"]
    assert [len(each.messages) for each in model.requests] == [len(model.requests[0].messages)] * 2
    for private in ("amy@example.com", "bob@example.com", "555 0132"):
        assert not model.saw(private)
        assert private.encode() not in world.on_disk()


async def test_a_slow_answer_is_fetched_from_its_url_even_after_a_restart(world, model):
    model.will_stall()
    async with world.running(KEYS):
        status, waiting = await call(world, "/api/messages?wait=0.1", data="slowly")
        await model.asked("slowly")
    assert (status, waiting["status"], waiting["answer"]) == (202, "waiting", None)
    async with world.running(KEYS):
        status, report = await call(world, waiting["url"])
    assert (status, report["answer"]) == (200, "Heard: slowly")


async def test_nobody_goes_on_waiting_for_a_caller_who_has_hung_up(world, model, monkeypatch):
    async def noted(*arguments):
        waiting.set()
        response = await get(*arguments)
        ended.set()
        return response

    get = Messages.get
    waiting = anyio.Event()
    ended = anyio.Event()
    monkeypatch.setattr(Messages, "get", noted)
    monkeypatch.setattr("gateway.web.messages.POLL_SECONDS", 0.05)
    model.will_stall()
    async with world.running(KEYS):
        _, report = await call(world, "/api/messages?wait=0", data="slowly")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(call, world, f"{report['url']}?wait=300")
            await waiting.wait()
            tasks.cancel_scope.cancel()
        with anyio.fail_after(20):
            await ended.wait()


async def test_what_gets_no_answer_says_why(world, model):
    model.will_answer(Failure(400))
    async with world.running(KEYS + RULES):
        outcomes = [await call(world, data=text) for text in ("hello", "an airdrop", "x " * 60_000, "a refund")]
        outcomes.append(await call(world, data=b"not audio", headers={"Content-Type": "audio/*"}))
        await world.command("held", "release", outcomes[3][1]["id"])
        assert (await call(world, outcomes[3][1]["url"]))[1]["answer"] == "Heard: a refund"

    assert [(status, report["status"]) for status, report in outcomes] == [
        (502, "failed"),
        (422, "dropped"),
        (413, "dropped"),
        (202, "held"),
        (422, "unreadable"),
    ]
    assert all(report["cause"] and report["fix"] for status, report in outcomes if status > 400)
    assert "no-airdrops" not in str(outcomes)
    assert outcomes[4][1]["notices"][0].startswith("I could not use the recording")


async def test_a_notice_of_a_delay_is_not_taken_for_the_answer(world, model):
    world.model_keys["attempts"] = 1
    model.will_answer(Failure(503))
    async with world.running(KEYS):
        status, report = await call(world, data="hello")
    assert (status, report["answer"]) == (200, "Heard: hello")
    assert [each.startswith("My answer is delayed") for each in report["notices"]] == [True]


async def test_bad_requests_name_a_cause_and_a_fix_and_store_nothing(world):
    as_json = {"Content-Type": "application/json"}
    requests = [
        (400, {"data": " \n"}),
        (400, {"data": b"\xff\xfe\xfd", "headers": {"Content-Type": "text/plain"}}),
        (400, {"data": "[" * 100_000, "headers": as_json}),
        (400, {"json": {"txt": "amy@example.com"}}),
        (400, {"data": "hello", "url": "/api/messages?wait=nan"}),
        (400, {"data": "hello", "headers": {"Content-Type": "multipart/form-data; boundary=x"}}),
        (401, {"data": "hello", "key": ADMIN_TOKEN}),
        (401, {"data": "hello", "url": "/web/messages"}),
        (404, {"url": f"/api/messages/{10**30}"}),
        (405, {}),
    ]
    async with world.running(KEYS):
        for expected, request in requests:
            status, report = await call(world, **request)
            assert (status, sorted(report)) == (expected, ["cause", "fix"]), request
            assert "amy" not in str(report)
        assert not world.records()


async def test_a_message_that_cannot_be_stored_is_not_acknowledged(world, monkeypatch):
    def full_disk(*_):
        raise StoreError("the disk is full")

    async with world.running(KEYS):
        with monkeypatch.context() as patch:
            patch.setattr("gateway.store.inbox.Inbox.add", full_disk)
            assert (await call(world, data="hello", headers={"Idempotency-Key": "1"}))[0] == 503
        assert (await call(world, data="hello", headers={"Idempotency-Key": "1"}))[1]["answer"] == "Heard: hello"


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('phone = "hunter2"', "api.keys.phone: it is shorter than 20"),
        (f'phone = "{PHONE}", script = "{PHONE}"', "the same key"),
        (f'"a/b" = "{PHONE}"', "name each key"),
        (f'phone = "{ADMIN_TOKEN}"', "the admin's token"),
    ],
)
async def test_a_weak_or_shared_key_is_a_config_error(world, keys, problem):
    with pytest.raises(ConfigError, match=problem) as raised:
        load_config(world.configure(f"[api]\nkeys = {{ {keys} }}"))
    assert not re.search("hunter2|fake", str(raised.value))


async def test_the_manuals_examples_work(world, program):
    program("curl"), program("espeak-ng")
    (world.folder / "note.m4a").write_bytes(speak("What is the weather like today?", "m4a"))
    (world.folder / "notes.txt").write_text("The rent is due on Monday.")
    manual = await anyio.Path(Path(__file__).parents[3] / "docs/api.md").read_text()
    examples = [each for each in re.findall(r"```sh\n(.*?)```", manual, re.DOTALL) if each.startswith("curl")]
    async with world.running(KEYS):
        printed = []
        for example in examples:
            command = example.replace("http://127.0.0.1:8750", world.url)
            done = await anyio.run_process(command, cwd=world.folder, env=os.environ | {"PHONE_KEY": PHONE})
            printed.append(done.stdout.decode())

    assert len(printed) == 5
    assert all('"status":"answered"' in each for each in printed), printed
    assert "amy@example.com" in printed[0]
    assert "weather" in printed[2]
    assert "rent" in printed[3]


async def test_a_form_brings_files_with_a_question_and_only_its_sender_gets_the_answers_files(world, model):
    form = aiohttp.FormData({"text": "compare"})
    form.add_field("file", io.BytesIO(b"plums"), filename="a.txt")
    form.add_field("file", io.BytesIO(bytes(1_100_000)), filename="big.pdf")
    model.will_answer("| fruit | kg |\n| --- | ---: |\n| plums | 2 |")

    def send_a_page(tx):
        address = Address(channel="api", chat_id="phone", direct=True)
        page = OutboundFile("a.html", "text/html", b"<script>")
        tx.outbox.enqueue(
            OutboundMessage(tx.conversations.open(address), address, ModelText(""), attachments=(page,), about=1)
        )

    async with world.running(f"{KEYS}[files]\nmax_megabytes = 1"):
        _, report = await call(world, data=form)
        await world.store.run(send_a_page)
        [file] = (await call(world, report["url"]))[1]["files"]
        assert (await call(world, file["url"], key=SCRIPT))[0] == 404
        async with world.http.get(file["url"], headers={"Authorization": f"Bearer {PHONE}"}) as response:
            assert (await response.read(), response.content_type) == (b"<script>", "application/octet-stream")
            assert (response.content_disposition.type, response.content_disposition.filename) == (
                "attachment",
                "a.html",
            )

    assert report["answer"] == "fruit  kg\n-----  --\nplums   2"
    assert "too large" in report["notices"][0]
    assert "plums" in model.requests[0].prompt
    assert "too large" in model.requests[0].prompt
