"""Text that a turn brings about: tools' results, hooks, remote answers and the model's own words."""

import threading
from dataclasses import replace
from functools import partial

import anyio
import pytest

from gates.decision import Decision
from gates.redaction.placeholders import placeholders_in, restore
from gateway.common.errors import AbandonedError
from gateway.config.load import load_config
from gateway.inbound.screener import SEARCHES_IN_A_THREAD, Screener
from gateway.inbound.screening_job import NOT_ALLOWED, WITHHELD
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.store.database import Store, StoreError
from gateway.store.vault import Vault
from tests.gates.building import message, pipeline

LONG = " and so on" * 200
RULES = "[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'"


class Chat:
    def __init__(self, store):
        self.store = store
        self.screener = Screener(store, LiveConfig(Snapshot(load_config(None), pipeline(RULES))))
        self.address = message().address
        with store.transaction() as tx:
            message_id = tx.verdicts.add(message(), Decision(action="pass"), None)
            tx.inbox.add(message_id, tx.conversations.open(self.address), "taken", message())
            self.cause = tx.inbox.get(message_id)

    async def screen(self, source, text, **options):
        return await self.screener.screen(source, text, self.cause, **options)

    def shown(self, text):
        with self.store.transaction() as tx:
            return restore(text, tx.vault.values(self.address, placeholders_in(text)))


@pytest.fixture
def chat(tmp_path):
    with Store(tmp_path) as store:
        yield Chat(store)


@pytest.mark.parametrize("tail", ["", LONG], ids=["short", "long"])
async def test_every_source_hides_what_the_chat_has_hidden(chat, tail):
    await chat.screen("tool_result", "SSN: 536228726, password: Zx9!kqPw28")
    for source in ("tool_result", "tool_description", "hook", "remote_answer", "model_output"):
        screened = await chat.screen(source, f"536228726,Zx9!kqPw28{tail}")
        assert screened.text == f"[US_SSN_1],[SECRET_1]{tail}"
        assert screened.outside == (source not in ("hook", "model_output"))


async def test_texts_that_belong_together_share_their_findings(chat):
    name, _ = await chat.screener.screen_all("tool_result", ["w2_536228726.txt", "SSN: 536228726"], chat.cause)
    assert name.text == "w2_[US_SSN_1].txt"


async def test_only_placeholders_that_were_sent_out_may_come_back(chat):
    screened = await chat.screen("tool_result", "[EMAIL_ADDRESS_1] [EMAIL_ADDRESS_2]", sent="to [EMAIL_ADDRESS_2]")
    assert placeholders_in(screened.text).count(("EMAIL_ADDRESS", 1)) == 0
    assert screened.text.endswith(" [EMAIL_ADDRESS_2]")
    assert (await chat.screen("model_output", "[EMAIL_ADDRESS_1]")).text == "[EMAIL_ADDRESS_1]"


async def test_a_placeholder_that_the_model_makes_up_never_comes_to_stand_for_a_value(chat):
    reply = await chat.screen("model_output", "Like [Email Address 1], or kim@example.com")
    assert chat.shown(reply.text) == "Like [Email Address 1], or kim@example.com"

    example = await chat.screen("model_output", "Dear [PERSON_LAST_NAME_1], [EMAIL_ADDRESS_4] [EMAIL_ADDRESS_99999]")
    later = await chat.screen("tool_result", "customer: Anna Schmidt, anna@example.com")
    assert (later.text, chat.shown(example.text)) == ("customer: [PERSON_2], [EMAIL_ADDRESS_5]", example.text)


@pytest.mark.parametrize("interruptions", [1, SEARCHES_IN_A_THREAD + 1])
async def test_a_value_that_the_chat_gains_while_a_text_is_searched_is_hidden_in_it(chat, monkeypatch, interruptions):
    passwords = [f"Zx9!kqPw2{number}" for number in range(interruptions)]
    to_come = list(passwords)
    in_thread = Screener.in_thread

    async def interrupted(*arguments):
        result = await in_thread(*arguments)
        if to_come:
            await chat.screen("hook", f"password: {to_come.pop(0)}")
        return result

    monkeypatch.setattr(Screener, "in_thread", interrupted)
    screened = await chat.screen("tool_result", f"try {' or '.join(passwords)}{LONG}")
    assert (screened.text.count("[SECRET_"), to_come) == (interruptions, [])


async def test_a_cut_halves_no_value_and_is_reported(chat):
    screened = await chat.screen("tool_result", "pay 4111 1111 1111 1111 today", limit=10)
    assert screened.text.startswith("pay [CREDIT_CARD_1]… (It was cut here")
    assert screened.left_out > 0


async def test_a_password_that_the_model_invents_is_shown_but_a_persons_password_or_a_card_is_not(chat):
    await chat.screen("tool_result", "password: Zx9!kqPw28")
    words = "password: Nw7#plQz41 or password: Zx9!kqPw28 or password: zx9!KQpw28 or 4111 1111 1111 1111"
    for _ in range(2):
        screened = await chat.screen("model_output", words)
        assert "Nw7" not in screened.text
        shown = chat.shown(screened.text)
        assert shown == "password: Nw7#plQz41 or password: [SECRET_1] or password: [SECRET_3] or [CREDIT_CARD_1]"


async def test_a_remote_answer_meets_the_rules_and_has_a_verdict(chat):
    screened = await chat.screen("remote_answer", "free airdrop for jo@example.com", agent="partner")
    assert (screened.text, screened.stopped) == (NOT_ALLOWED, "dropped")
    with chat.store.transaction() as tx:
        record = tx.verdicts.get(screened.verdict_id)
    assert (record.decision.gate, record.envelope.by) == ("rule:no", "partner")
    assert chat.shown(record.envelope.message.text) == "free airdrop for [EMAIL_ADDRESS_1]"


async def test_a_text_that_cannot_be_searched_is_withheld(chat, monkeypatch):
    monkeypatch.setattr(chat.screener.live.pipeline.redaction.detector, "find", lambda *_, **__: 1 / 0)
    assert (await chat.screen("tool_result", "jo@example.com")).text == WITHHELD
    assert await chat.screener.mask("tool_description", "jo@example.com") == WITHHELD


@pytest.mark.parametrize("rest", ["", LONG], ids=["within a transaction", "in a thread"])
async def test_an_outage_of_the_database_is_raised_and_is_no_verdict(chat, monkeypatch, rest):
    def fail(*_):
        raise StoreError("down")

    await chat.screen("tool_result", "SSN: 536228726")
    monkeypatch.setattr(Vault, "with_fingerprints", fail)
    with pytest.raises(StoreError):
        await chat.screen("tool_result", f"536228726{rest}")


async def test_nothing_is_stored_for_a_message_that_is_gone(chat):
    with pytest.raises(AbandonedError):
        await chat.screener.screen("tool_result", "jo@example.com", replace(chat.cause, id=99))
    assert chat.shown("[EMAIL_ADDRESS_1]") == "[EMAIL_ADDRESS_1]"


async def test_masking_stores_nothing(chat):
    assert await chat.screener.mask("tool_description", "ask jo@example.com") == "ask [hidden]"
    assert chat.shown("[EMAIL_ADDRESS_1]") == "[EMAIL_ADDRESS_1]"


async def test_a_placeholder_that_the_model_respells_is_not_taken_for_a_new_secret(chat):
    words = "pw=SECRET_1 and password: <EMAIL_ADDRESS_1>"
    assert (await chat.screen("model_output", words)).text == words


async def test_one_senders_long_texts_take_turns_and_nothing_else_waits_for_them(chat):
    started = []
    opened = threading.Event()

    def work(name, _):
        started.append(name)
        if name == "first":
            opened.wait(30)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(chat.screener.in_thread, message(LONG), partial(work, "first"))
        tasks.start_soon(chat.screener.in_thread, message(LONG), partial(work, "second"))
        await anyio.wait_all_tasks_blocked()
        await chat.screener.in_thread(message("short"), partial(work, "short"))
        await chat.screener.in_thread(message(LONG, user_id="U2"), partial(work, "another sender"))
        overtaking = set(started) - {"first"}
        opened.set()

    assert (overtaking, started[-1]) == ({"short", "another sender"}, "second")
