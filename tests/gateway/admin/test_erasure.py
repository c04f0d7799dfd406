from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from sqlalchemy import event, select

from gateway.admin.erasure import apply_retention
from gateway.admin.settings import RetentionSettings
from gateway.common.errors import ConfigError, GatehouseError
from gateway.store.database import Store, StoreError
from gateway.store.schema.access import vault
from gateway.store.schema.messages import verdicts
from tests.gateway.scenes import code_in
from tests.gateway.store.rows import stored
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN

HOLD = "[[gates.rules]]\nname = 'review'\nwhen = 'text.contains(\"review\")'\naction = 'hold'\n"
KEY = "a key of sixteen or more characters"
OTHER_KEY = "another key that is long enough"


def encrypted_values(world):
    with world.open_store() as store, store.backend.connect() as db:
        return db.scalars(select(vault.c.sealed).order_by(vault.c.used_at)).all()


def let_days_pass(store, monkeypatch, days):
    """As a clock that retention has come to believe."""
    later = datetime.now(UTC) + timedelta(days=days)
    monkeypatch.setattr("gateway.admin.erasure.now", lambda: later)
    with store.transaction() as tx:
        tx.retention.believed_time(later - timedelta(days=1))
        tx.retention.believed_time(later)


async def test_an_erasure_is_on_record_although_the_files_could_not_be_cleaned_at_once(world, slack):
    async with world.running():
        await slack.reply(await slack.say(AMY, "amys-dm"))
        await world.settled()
    forget = ("forget", "--user", f"slack:{slack.user_id(AMY)}")

    with patch.object(Store, "scrub", side_effect=StoreError("Another program is reading")), pytest.raises(StoreError):
        await world.command(*forget)
    with pytest.raises(GatehouseError, match="Nothing is stored"):
        await world.command(*forget)

    assert b"amys-" not in stored(world)
    with world.open_store() as store, store.transaction() as tx:
        assert [each.what for each in tx.actions.latest(5)] == ["Erased a user on slack"]


async def test_forgetting_a_user_removes_the_bytes_and_spares_the_others(world, slack, model):
    # The fake model repeats a quote's author beside her address, which would make her name a fourth value.
    async with world.running('gates.redact.treat.PERSON = "leave"'):
        await slack.reply(await slack.say(AMY, "amys-dm " * 400 + "amy@example.com"))
        root = await slack.say(AMY, "amys-root amy@example.com", room=0)
        await slack.reply(await slack.say(BEN, "quoting her", room=0, thread=root, mention=True))
        await slack.reply(await slack.say(BEN, "bens-own ben@example.com", room=0, thread=root), "bens-own")
        await slack.reply(await slack.say(AMY, "amys-follow-up", room=0, thread=root), "amys-follow-up")
        await world.settled()
        hers, again, his = encrypted_values(world)
        assert b"amys-" in stored(world)

        with pytest.raises(GatehouseError, match="Nothing is stored"):  # and not a part of it, called done
            await world.command("forget", "--user", f"slack:{slack.user_id(AMY).lower()}")
        await world.command("forget", "--user", f"slack:{slack.user_id(AMY)}")

        disk = stored(world)
        assert not any(each in disk for each in (b"amys-", slack.user_id(AMY).encode(), hers, again))
        assert his in disk
        await slack.reply(await slack.say(BEN, "new@example.com", room=0, thread=root), "new@")

    assert "amys-" not in model.requests[-1].everything
    assert "bens-own [EMAIL_ADDRESS_2]" in model.requests[-1].everything
    assert "[EMAIL_ADDRESS_3]" in model.requests[-1].prompt


@on_both_databases
async def test_a_forgotten_user_is_not_named_in_the_admins_alerts_or_on_a_call_that_they_approved(world, model):
    slack = await world.add("slack")
    amy, ben = (f"slack:{slack.user_id(each)}" for each in (AMY, BEN))
    world.channels["slack"]["allow"] = [slack.user_id(BEN)]
    settings = f"""notify = "slack:C0ADMINS"
        roles.admin.users = ["{amy}"]
        tools.rules = [{{tool = "remember", action = "ask"}}]"""
    async with world.running(settings):
        await slack.reply(await slack.say(AMY, "let me in"))
        await world.command("pair", "approve", (await world.command("pair")).splitlines()[1].split()[2])
        model.will_answer([Call("remember", text="tea")], "Kept.")
        said = await slack.say(BEN, "keep this")
        await slack.say(AMY, f"!approve {code_in((await slack.reply(said, 'May I run')).text)}")
        await slack.reply(said, "Kept.")
        await world.settled()
        assert f"{amy} asks to be let in".encode() in stored(world)

        await world.command("forget", "--user", amy)

        assert slack.user_id(AMY).encode() not in stored(world)
        assert f"from {ben}" in (explained := await world.command("explain", 2))
        assert "answered by slack:(forgotten)" in explained


async def test_a_value_that_another_member_wrote_too_stays_theirs_and_hidden(world, slack, model):
    async with world.running():
        await slack.reply(await slack.say(AMY, "call (415) 555-0122", room=0, mention=True))
        await slack.reply(bens := await slack.say(BEN, "mine is (415) 555-0122", room=0, mention=True), "mine is")
        await world.settled()
        await world.command("forget", "--user", f"slack:{slack.user_id(AMY)}")
        assert slack.user_id(AMY).encode() not in stored(world)

        model.will_answer("It is [PHONE_NUMBER_1]")
        await slack.say(BEN, "so (415) 555-0122?", room=0, thread=bens)
        await slack.reply(bens, "It is (415) 555-0122")
        assert "so [PHONE_NUMBER_1]?" in model.requests[-1].prompt

        await world.settled()
        await world.command("forget", "--user", f"slack:{slack.user_id(BEN)}")
        assert encrypted_values(world) == [None]


async def test_a_forgotten_chat_is_not_fetched_again_by_the_next_backfill(world, slack, model):
    async with world.running():
        said = await slack.say(AMY, "forget-me")
        await slack.reply(said)
        await world.settled()
    await world.command("forget", "--chat", f"slack:{said.chat}")
    with pytest.raises(GatehouseError, match="Nothing is stored"):
        await world.command("forget", "--chat", f"slack:{said.chat}")
    async with world.running():
        await slack.reply(await slack.say(AMY, "hello"), "hello")

    assert b"forget-me" not in stored(world)
    assert "forget-me" not in model.requests[-1].everything


async def test_a_user_is_forgotten_by_their_phone_number_even_mid_turn(world, model):
    sms = await world.add("sms")
    async with world.running():
        go_on = model.will_stall("an answer about forget-me")
        await sms.say(AMY, "forget-me")
        await model.asked()
        await world.command("forget", "--user", f"sms:{sms.user_id(AMY)}")
        go_on.set()
        await until(lambda: not model.busy)
        await sms.reply(await sms.say(AMY, "hello"), "hello")
    assert b"forget-me" not in stored(world)


async def test_retention_removes_what_is_old_and_tells_the_sender_of_a_hold(world, telegram, model, monkeypatch):
    async with world.running(HOLD):
        said = await telegram.say(AMY, "ancient jo@example.com")
        await telegram.reply(said)
        await telegram.reply(await telegram.say(AMY, "please review"), "admin")
        await world.settled()

        def days_later(days, **settings):
            let_days_pass(world.store, monkeypatch, days)
            apply_retention(world.store, RetentionSettings(**settings))

        days_later(6)
        assert [record.state for record in world.records()] == ["answered", "held"]
        days_later(8)
        await telegram.reply(said, "in time")
        await world.settled()
        days_later(91)
        assert world.records() == []
        assert b"ancient" in stored(world)
        days_later(91, history_days=30, value_days=30)
        assert b"ancient" not in stored(world)
        assert encrypted_values(world) == [None]


async def test_retention_takes_a_backlog_in_short_transactions(world, telegram, monkeypatch):
    async with world.running():
        for word in ("one", "two", "three"):
            await telegram.reply(await telegram.say(AMY, f"ancient {word}"), word)
        await world.settled()
    monkeypatch.setattr("gateway.admin.erasure.ROWS_AT_A_TIME", 2)
    left = []
    with world.open_store() as store:
        let_days_pass(store, monkeypatch, 91)
        event.listen(store.backend.engine, "commit", lambda db: left.append(len(db.execute(select(verdicts)).all())))
        apply_retention(store, RetentionSettings(history_days=30))
    assert list(dict.fromkeys(left)) == [3, 1, 0]
    assert b"ancient" not in stored(world)


async def test_rotating_the_key_keeps_the_data_and_retires_the_old_key(world, telegram, model, monkeypatch):
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "jo@example.com"))
        first = (world.data / "key").read_text()
        await world.command("key", "rotate")
    monkeypatch.setenv("GATEHOUSE_KEY", first)
    with pytest.raises(ConfigError, match="not the vault's key"):
        world.open_store()

    monkeypatch.delenv("GATEHOUSE_KEY")
    monkeypatch.setenv("GATEHOUSE_NEW_KEY", KEY)
    await world.command("key", "rotate")
    assert not (world.data / "key").exists()
    monkeypatch.setenv("GATEHOUSE_KEY", KEY)
    async with world.running():
        model.will_answer("Still [EMAIL_ADDRESS_1]")
        await telegram.reply(await telegram.say(AMY, "who?"), "Still jo@example.com")


@pytest.mark.parametrize(("key", "complaint"), [("", "key is missing"), (OTHER_KEY, "not the vault's key")])
def test_a_missing_or_wrong_key_stops_the_start_and_destroys_nothing(tmp_path, monkeypatch, key, complaint):
    monkeypatch.setenv("GATEHOUSE_KEY", KEY)
    with Store(tmp_path) as store:
        encrypted = store.keys.encrypt(b"a value")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    monkeypatch.setenv("GATEHOUSE_KEY", key)
    with pytest.raises(ConfigError, match=complaint):
        Store(tmp_path)

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    monkeypatch.setenv("GATEHOUSE_KEY", KEY)
    with Store(tmp_path) as store:
        assert store.keys.decrypt(encrypted) == b"a value"
