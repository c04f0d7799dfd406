import time

import anyio
import pytest

from adapters.adapter import ConnectionLostError, SetupError, WebhookRequest
from adapters.message import Malformed
from adapters.telegram import events
from tests.adapters.contract import hear, texts
from tests.adapters.harness import running
from tests.platforms.loopback import changed, until
from tests.platforms.platform import AMY
from tests.platforms.telegram import ApiError, TelegramByWebhook


@pytest.fixture
async def hooked():
    async with TelegramByWebhook() as fake:
        yield fake


def signed(hooked, body, secret=None):
    headers = {"x-telegram-bot-api-secret-token": secret or hooked.settings()["webhook_secret"]}
    return WebhookRequest(url=hooked.webhook_url, headers=headers, body=body)


async def test_readiness_does_not_wait_for_a_long_poll(telegram, host):
    await until(lambda: len(telegram.calls["getUpdates"]) == 2)

    assert [poll["timeout"] for poll in telegram.calls["getUpdates"]] == ["0", "25"]
    wanted = ["message", "edited_message", "callback_query", "message_reaction", "stopped_message_generation"]
    assert telegram.calls["getUpdates"][0]["allowed_updates"] == wanted


async def test_a_backlog_of_several_batches_is_taken_before_readiness(telegram):
    for number in range(230):
        await telegram.say(AMY, str(number))

    async with running(telegram) as host:
        assert texts(host) == [str(number) for number in range(230)]


async def test_one_bad_update_does_not_spoil_its_batch(telegram):
    await telegram.say(AMY, "one")
    await telegram.send_malformed()
    await telegram.say(AMY, "two")

    async with running(telegram) as host:
        assert texts(host) == ["one", "two"]
        await until(lambda: not telegram.unacknowledged)


async def test_update_ids_may_restart_lower_after_an_idle_time(telegram, monkeypatch):
    monkeypatch.setattr(events, "POLL_SECONDS", 1)
    async with running(telegram) as host:
        await hear(telegram, host, "one")
        await until(lambda: "offset" in telegram.calls["getUpdates"][-1])
        await until(lambda: "offset" not in telegram.calls["getUpdates"][-1])
        telegram.update_ids = iter([7])
        await hear(telegram, host, "a week later")


async def test_commands_are_registered(telegram, host):
    [call] = telegram.calls["setMyCommands"]
    assert {each["command"]: each["description"] for each in call["commands"]} == host.commands


async def test_a_refused_command_menu_stops_nothing(telegram):
    telegram.errors["setMyCommands"].append(ApiError(429, "Too Many Requests", retry_after=900))
    async with running(telegram) as host:
        assert host.errors == []


async def test_a_conflict_is_one_clear_line_and_may_pass(telegram):
    telegram.errors["getUpdates"].append(ApiError(409, "Conflict: terminated by other getUpdates request"))
    async with running(telegram) as host:
        [error] = host.errors

    assert isinstance(error, ConnectionLostError)
    assert "another program is reading this bot's updates" in str(error)


async def test_failing_polls_end_readiness_and_pass_on_retry_after(telegram, host):
    telegram.errors["getUpdates"].extend([ApiError(429, "Too Many Requests", retry_after=7)] * 1000)
    await telegram.say(AMY, "ends the poll")
    await until(lambda: len(host.errors) > 1)

    assert (host.connected, host.errors[0].retry_after) == (False, 7)


@pytest.mark.parametrize("answer", [True, [{"message": {}}], ["text"]])
async def test_an_answer_that_is_no_list_of_updates_is_a_lost_connection(telegram, answer):
    telegram.results["getUpdates"].append(answer)
    async with running(telegram) as host:
        assert [type(error) for error in host.errors] == [ConnectionLostError]


async def test_someone_elses_webhook_is_left_alone(telegram):
    telegram.hook = {"url": "https://elsewhere.example/hook"}
    async with running(telegram, wait=False) as host:
        [error] = await until(lambda: host.errors)

    assert isinstance(error, SetupError)
    assert "deleteWebhook" in str(error)
    assert telegram.hook


async def test_our_own_old_webhook_is_removed_without_dropping_updates(telegram):
    await telegram.say(AMY, "queued")
    async with running(telegram, wait=False) as host:
        telegram.hook = {"url": host.webhook_url}
        await host.message("queued")

    assert telegram.calls["deleteWebhook"] == [{}]


async def test_a_polled_bot_takes_no_webhook(telegram, host):
    request = WebhookRequest(url=host.webhook_url, headers={}, body=b"{}")
    assert (await host.adapter.webhook(host, request)).status == 404


async def test_the_webhook_is_set_with_one_connection_and_nothing_is_polled(hooked):
    async with running(hooked) as host:
        await hear(hooked, host, "hi")
        assert (hooked.hook["url"], hooked.hook["max_connections"]) == (host.webhook_url, "1")
    assert "getUpdates" not in hooked.calls


@pytest.mark.parametrize("secret", ["wrong", "nicht-gültig"])
async def test_a_wrong_secret_is_refused(hooked, secret):
    async with running(hooked) as host:
        assert (await host.adapter.webhook(host, signed(hooked, b"{}", secret))).status == 401
    assert host.events == []


@pytest.mark.parametrize("body", [b"\xff", b"[]", b"[" * 100_000], ids=["bytes", "list", "deep"])
async def test_a_signed_body_that_is_no_update_is_recorded(hooked, body):
    async with running(hooked) as host:
        assert (await host.adapter.webhook(host, signed(hooked, body))).status == 200
    assert [type(event) for event in host.events] == [Malformed]


async def test_a_post_that_comes_before_the_bot_knows_its_name_is_put_off(hooked):
    async with running(hooked, wait=False) as host:
        assert (await host.adapter.webhook(host, signed(hooked, b"{}"))).status == 503


async def test_a_refused_webhook_address_names_the_key_to_fix(hooked):
    hooked.errors["setWebhook"].append(ApiError(400, "Bad Request: bad webhook: An HTTPS URL must be provided"))
    async with running(hooked, wait=False) as host:
        [error] = await until(lambda: host.errors)

    assert isinstance(error, SetupError)
    assert "http.public_url" in str(error)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"url": "https://elsewhere.example"}, "another program"), ({"last_error_date": time.time() + 9999}, "deliver")],
    ids=["replaced", "failing"],
)
async def test_a_webhook_that_stops_working_is_noticed_and_set_again(hooked, monkeypatch, change, words):
    monkeypatch.setattr(events, "WEBHOOK_CHECK_SECONDS", 0.01)
    async with running(hooked) as host:
        hooked.unacknowledged[1] = {"update_id": 1}
        hooked.hook = hooked.hook | change
        await until(lambda: len(hooked.calls["setWebhook"]) == 2)

    assert words in str(host.errors[0])


async def test_a_page_is_offered_at_once_in_order_and_confirmed_only_once_all_of_it_is_stored(telegram):
    page = list("abc")
    began = []
    storing = anyio.Event()
    for text in page:
        await telegram.say(AMY, text)

    async with running(telegram, wait=False) as host:

        async def store_page(events):
            began.extend(event.text for event in events)
            changed()
            await storing.wait()
            for event in events:
                host.failing = event.text != "a" and not host.errors
                await host.accept(event)

        host.accept_page = store_page
        await until(lambda: began == page)
        storing.set()
        await until(lambda: not telegram.unacknowledged)

    assert (texts(host), [type(error) for error in host.errors]) == (page, [OSError])
    assert ["offset" in poll for poll in telegram.calls["getUpdates"]] == [False, False, True]
