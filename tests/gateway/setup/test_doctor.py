# ruff: noqa: ASYNC240
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from gateway.store.database import Store
from gateway.store.migrations import REVISIONS
from tests.gateway.judging import PAY, rule
from tests.gateway.world import on_both_databases, table
from tests.platforms import discord, mcp_server, telegram
from tests.platforms.loopback import spare_port
from tests.platforms.model import Failure
from tests.platforms.platform import AMY
from tests.platforms.sms import NUMBER

CHANNELS = ("slack", "discord", "telegram", "line", "sms")
PUBLIC = "https://bot.example.com"


class Findings:
    def __init__(self, ran):
        self.status = ran.status
        self.output = ran.output
        self.rows = [json.loads(line) for line in ran.output.splitlines()]
        assert all(bool(row["fix"]) == (row["status"] != "ok") for row in self.rows)

    def of(self, status, check=None):
        rows = (row for row in self.rows if row["status"] == status and check in (None, row["check"]))
        return "\n".join(f"{row['text']} | {row['fix']}" for row in rows)


@pytest.fixture
def doctor(world, gatehouse):
    async def run(extra="", *flags, public=PUBLIC, **variables):
        file = world.configure(extra)
        file.write_text(file.read_text().replace("[http]\n", f'[http]\npublic_url = "{public}"\n'))
        file.chmod(0o600)
        return Findings(await gatehouse("doctor", "--json", *flags, **variables))

    return run


async def add_all(world):
    platforms = {name: await world.add(name) for name in CHANNELS}
    for name, platform in platforms.items():
        platform.webhook_url = f"{PUBLIC}/webhooks/{name}"
    return platforms


def secrets_in(keys):
    return [value for key, value in keys.items() if "token" in key or "secret" in key or "key" in key]


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if path.suffix != ".toml"}


async def test_a_correct_set_up_has_no_problem_and_is_left_as_it_was(world, doctor):
    platforms = await add_all(world)
    calls = world.folder / "calls"

    found = await doctor(table("mcp.servers.demo", mcp_server.settings(calls)))

    assert (found.status, found.of("problem")) == (0, "")
    checks = ["config", *CHANNELS, "model", "voice", "mcp:demo", "database", "files"]
    assert list(dict.fromkeys(row["check"] for row in found.rows)) == checks
    assert "openai/whisper-small is not ready" in found.of("warning", "voice")
    assert f"tools: {len(mcp_server.TOOLS)}" in found.of("ok", "mcp:demo")
    assert "fake accepts its tools" in found.of("ok", "mcp:demo")
    assert snapshot(world.folder) == {}
    assert set(platforms["telegram"].calls) == {"getMe", "getWebhookInfo"}
    assert {call.split()[0] for call in platforms["discord"].calls} == {"GET"}
    assert platforms["slack"].opened == 0


async def test_every_wrong_token_is_reported_at_once_and_none_is_shown(world, doctor):
    for name, platform in (await add_all(world)).items():
        world.channels[name] = platform.wrong_settings()
    world.model.will_answer(Failure(401, "invalid_api_key"))

    found = await doctor()

    assert found.status == 1
    fixes = ["xoxb-", "developer portal", "@BotFather", "LINE Developers Console", "Twilio Console", "new key"]
    for check, fix in zip([*CHANNELS, "model"], fixes, strict=True):
        assert fix in found.of("problem", check).partition(" | ")[2]
    secrets = [each for keys in (*world.channels.values(), world.model_keys) for each in secrets_in(keys)]
    assert not [each for each in secrets if each in found.output]


async def test_what_is_wrong_at_each_platform_is_named(world, doctor):
    platforms = await add_all(world)
    platforms["slack"].scopes = set(platforms["slack"].scopes) - {"files:read", "usergroups:read"}
    application = {
        "id": "1",
        "flags": 0,
        "approximate_guild_count": 0,
        "interactions_endpoint_url": "https://a.example",
    }
    platforms["discord"].overrides["GET /applications/@me"].append(discord.answer(application))
    platforms["telegram"].results["getMe"].append(telegram.BOT | {"can_read_all_group_messages": False})
    platforms["telegram"].hook = {"url": f"https://old.example/{telegram.TOKEN}"}
    platforms["line"].webhook_url = ""
    platforms["sms"].webhook_url = "https://old.example/sms"

    found = await doctor()

    for status, check, words in [
        ("problem", "slack", "missing: files:read |"),
        ("warning", "slack", "usergroups:read"),
        ("problem", "discord", "Message Content intent is off"),
        ("problem", "discord", "go to a.example"),
        ("warning", "discord", "Invite it: https://discord.com/oauth2/authorize?client_id=1&"),
        ("warning", "telegram", "/setprivacy"),
        ("problem", "telegram", "at old.example, so it cannot be polled"),
        ("problem", "line", f"no webhook | Enter {PUBLIC}/webhooks/line"),
        ("problem", "line", "Use webhook"),
        ("problem", "sms", f"at old.example | Enter {PUBLIC}/webhooks/sms"),
    ]:
        assert words in found.of(status, check)
    assert telegram.TOKEN not in found.output


async def test_webhooks_need_a_public_address_and_must_be_delivered(world, doctor):
    hooked = await world.add("telegram", webhook_secret="s")
    await world.add("slack-webhook")
    await world.add("sms", from_number="+15005550007")
    found = await doctor(public="http://bot.example.com")
    assert all("public_url" in found.of("problem", check) for check in ("telegram", "slack"))
    assert "from_number is not" in found.of("problem", "sms")

    await hooked.say(AMY, "hello")
    hooked.hook = {"url": f"{PUBLIC}/webhooks/telegram", "last_error_date": int(time.time())}
    assert "cannot deliver" in (await doctor()).of("problem", "telegram")


async def test_what_is_silent_or_absent_holds_up_no_other_check(world, slack, telegram, doctor):
    slack.stalled.add("auth.test")
    world.model.will_stall()
    world.channels["telegram"]["api_url"] = f"http://127.0.0.1:{spare_port()}"
    servers = table("mcp.servers.gone", {"command": "./gone"}) + table(
        "mcp.servers.b", {"command": "./b", "allow": "*"}
    )

    servers += table("mcp.servers.off", {"command": "./off", "enabled": "${ON:-false}"})

    found = await doctor(servers, "--timeout", "3")

    assert all("no answer within 3 seconds" in found.of("problem", check) for check in ("slack", "model"))
    assert "cannot be reached" in found.of("problem", "telegram")
    assert "could not be started" in found.of("problem", "mcp:gone")
    assert "its command was not found" in found.of("problem", "mcp:b")
    assert found.of("ok", "database")
    assert "mcp:off" not in found.output


async def test_each_agents_model_and_fallback_is_tried(world, doctor):
    world.model_keys["fallbacks"] = ["openai-chat:retired"]
    world.model.default = lambda request: (
        Failure(404, "model_not_found") if request.body["model"] == "retired" else "OK"
    )
    (world.folder / "whisper").mkdir()
    (world.folder / "whisper/model.bin").touch()
    agents = '[agents]\na = {}\nb = {}\nc.model = "nobody:x"\nd.model = "local:some/model"\n'

    found = await doctor(f'voice.model = "whisper"\n{agents}')

    assert len(world.model.requests) == 2
    assert "fake answers" in found.of("ok", "model")
    assert all(words in found.of("problem", "model") for words in ("retired: the provider does", "no such provider"))
    assert "models pull" in found.of("warning", "model")
    assert "is on disk" in found.of("ok", "voice")


async def test_the_judges_model_and_the_schemas_of_mcp_tools_are_tried(world, doctor, tmp_path):
    def answer(request):
        is_rejected = "mcp__demo__" in json.dumps(request.body)
        return Failure(400, "invalid_request_error", message="Invalid schema.") if is_rejected else "OK"

    world.model.default = answer
    judged = table("judge.model", world.model_keys | {"name": "openai-chat:judge"}) + rule(
        "pay", about=PAY, action="hold"
    )

    found = await doctor(judged + table("mcp.servers.demo", mcp_server.settings(tmp_path / "calls")))

    assert "judge answers" in found.of("ok", "model")
    [rejected] = found.of("warning", "mcp:demo").splitlines()
    assert "fake rejects its tools (status 400: Invalid schema" in rejected
    sent = [each["function"] for each in world.model.requests[-1].body["tools"]]
    assert ({each["description"] for each in sent}, len(sent)) == ({"A tool."}, len(mcp_server.TOOLS))


async def test_mistakes_in_the_configuration_and_open_files(world, doctor, gatehouse):
    Path(".env").write_text("A=b\n")
    Path(".env").chmod(0o644)
    found = await doctor("[turns]\nconcurent = 1\n")
    assert found.status == 2
    line = 2 + bool(world.database)  # its line comes first
    assert f"line {line}: turns.concurent: unknown key: did you mean concurrent?" in found.of("problem", "config")
    assert "chmod 600 .env" in found.of("problem", "files")

    Path(".env").chmod(0o640)
    found = await doctor('[[gates.rules]]\nname = "a"\nwhen = "voice"\naction = "drop"\nexamples = [{ text = "hi" }]\n')
    assert found.status == 2
    assert "examples[1]" in found.of("problem", "config")
    assert "its group" in found.of("warning", "files")

    world.configure().chmod(0o644)
    assert "Fix: chmod 600 gatehouse.toml" in (await gatehouse("doctor")).output


@on_both_databases
async def test_it_runs_beside_the_daemon(world, telegram, gatehouse):
    async with world.running():
        world.config_file.chmod(0o600)
        found = Findings(await gatehouse("doctor", "--json"))
        await telegram.reply(await telegram.say(AMY, "still there?"), "Heard: still there?")
    assert (found.status, found.of("warning", "files")) == (0, "")
    assert all(words in found.of("ok", "database") for words in ("up to date", "opens the vault"))


async def test_a_database_is_checked_and_never_changed(world, doctor):
    world.database = None  # the damage is done to SQLite's file
    with Store(world.data):
        database = world.data / "gatehouse.db"

    async def judged(status, **variables):
        before = snapshot(world.data)
        found = await doctor(**variables)
        assert snapshot(world.data) == before
        return found.of(status)

    def set_revision(revision):
        with closing(sqlite3.connect(database)) as db, db:
            db.execute("UPDATE alembic_version SET version_num = ?", (revision,))

    assert "GATEHOUSE_KEY is not the vault's key | Unset it" in await judged("problem", GATEHOUSE_KEY="another" * 4)
    (world.data / "key").chmod(0o644)
    assert "key holds secrets, and is open to every user" in await judged("problem")
    (world.data / "key").unlink()
    assert "key is missing" in await judged("problem")
    set_revision(REVISIONS[-2])
    assert "older version" in await judged("warning")
    set_revision("9999")
    assert "newer Gatehouse | Upgrade" in await judged("problem")
    whole = database.read_bytes()
    database.write_bytes(whole[:-4096] + b"\xff" * 4096)
    assert "damaged" in await judged("problem")


async def test_postgres_is_reached_but_not_filled(world, doctor, postgres):
    world.database = postgres
    for _ in range(2):
        assert "will be made" in (await doctor()).of("ok", "database")
    world.database = f"postgresql://me:hunter2@127.0.0.1:{spare_port()}/db"
    found = await doctor()
    assert "PostgreSQL" in found.of("problem", "database")
    assert "hunter2" not in found.output


async def test_a_model_that_rejects_tools_and_a_number_that_cannot_send_are_problems(world, doctor):
    sms = await world.add("sms")
    sms.is_trial = True
    sms.record("outbound-api", NUMBER, "+14155550101", "hello").update(status="undelivered", error_code=30034)
    rejection = Failure(400, "invalid_request_error", message="fake-model-key: this model does not support tools.")
    world.model.default = lambda request: rejection if request.tools else "OK"

    found = await doctor()

    assert "rejects requests that have tools (status 400: [hidden]: this model does not" in found.of("problem", "model")
    assert world.model.requests[0].body["stream"]
    assert all(code in found.of("problem", "sms") for code in ("572006", "30034"))
    assert not (await doctor("[agents]\nplain.tools = false\n")).of("problem", "model")
