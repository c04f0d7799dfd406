import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest

from adapters.message import Address, Message, Sender
from gates.decision import Decision
from gateway.admin.erasure import apply_retention
from gateway.admin.settings import RetentionSettings
from gateway.agent.cost.ledger import record_usage
from gateway.agent.turn import Turn
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.domain.usage import Usage, today
from gateway.store.backend import ConflictError
from gateway.store.inbox import InboxItem
from gateway.store.spending import Payer
from tests.gateway.agent.cost.spending import DIME, PRICE, costs

FORMULA = '=HYPERLINK("x");+1'


@pytest.fixture
def with_spending(world, monkeypatch):
    """Days ago, channel, user, model and cost."""
    began = datetime.now(UTC)
    monkeypatch.setattr("gateway.domain.usage.now", lambda: began)  # in case midnight comes during the test
    world.configure(f"budgets.total.day = 2\n{PRICE}")
    requests = [
        (0, "slack", "U1", "a:big", 3 * DIME),
        (0, "slack", "U2", "a:big", 5 * DIME),
        (0, "slack", "U1", "a:unknown", None),
        (20, "telegram", "7", FORMULA, 1),
        (40, "slack", "U1", "a:big", 10 * DIME),
    ]
    with world.open_store() as world.store:
        with world.store.transaction() as tx:
            for ago, channel, user, model, cost in requests:
                at = datetime.now(UTC)
                address = Address(channel=channel, chat_id="C1")
                message = Message(
                    key=f"{ago}{user}{model}", id="1", address=address, sender=Sender(id=user), text="", sent_at=at
                )
                used = Usage(
                    model=model,
                    agent="writer",
                    purpose="turn",
                    started_at=at,
                    milliseconds=1,
                    input_tokens=1000,
                    cost=cost,
                )
                payer = Payer(channel=channel, chat_id="C1", user_id=user, direct=False)
                tx.spending.add(
                    tx.verdicts.add(message, Decision(action="pass"), None),
                    payer,
                    today("UTC") - timedelta(ago),
                    [used],
                )
        yield world


async def test_a_table_json_and_csv_tell_the_same_and_none_shows_an_unknown_model_as_free(with_spending):
    table = (await with_spending.command("cost", "--by", "user")).splitlines()
    assert [(line.split()[0], line.rpartition("  ")[2]) for line in table[1:4]] == [
        ("slack:U2", "$0.50"),
        ("slack:U1", "$0.30 + 1 unpriced"),
        ("telegram:7", "$0.000000001"),
    ]
    assert table[5].endswith("(UTC): $0.80 + 1 unpriced in 4 model requests.")
    assert table[-1] == "The team's daily budget: $0.80 of $2.00 spent."

    lines = await with_spending.command("cost", "--by", "Channel, model", "--by", "agent", "--since", "all", "--json")
    assert [(each["channel"], each["model"], each["usd"]) for each in map(json.loads, lines.splitlines())] == [
        ("slack", "a:big", 1.8),
        ("telegram", FORMULA, 1e-9),
        ("slack", "a:unknown", None),
    ]

    rows = csv.DictReader(io.StringIO(await with_spending.command("cost", "--by", "day,model", "--csv")))
    assert [(each["model"], each["input_tokens"], each["usd"]) for each in rows] == [
        ("'=HYPERLINK(\"x\");'+1", "1000", "0.000000001"),
        ("a:big", "2000", "0.8"),
        ("a:unknown", "1000", ""),
    ]
    until = today("UTC") - timedelta(21)
    assert "$1.00 in 1 model request" in await with_spending.command("cost", "--since", "41d", "--until", until)
    assert "$0.00 in 0 model requests" in await with_spending.command("cost", "--since", "40d", "--until", until)


async def test_a_transaction_that_is_run_again_counts_its_requests_once(with_spending):
    at = datetime.now(UTC)
    sender = Sender(id="U9")
    address = Address(channel="slack", chat_id="C1")
    message = Message(key="k", id="1", address=address, sender=sender, text="", sent_at=at)
    turn = Turn([InboxItem(id=1, conversation_id=1, state="taken", decision=None, envelope=None, original=message)])
    turn.usage.append(Usage(model="a:b", agent="new", purpose="turn", started_at=at, milliseconds=1, cost=DIME))
    config = load_config(with_spending.config_file)
    conflicts = [ConflictError()]

    def work(tx):
        record_usage(tx, config, turn)
        if conflicts:
            raise conflicts.pop()

    with_spending.store.events.take()
    await with_spending.store.run(work)
    await with_spending.store.run(work)
    with with_spending.store.transaction() as tx:
        assert tx.spending.cost(today("UTC"), today("UTC"), agent="new") == tx.spending.total(agent="new").cost == DIME
    assert len(with_spending.store.events.take()) == 1


async def test_bad_options_are_named(with_spending):
    for words, complaint in {
        ("--by", "colour"): "--by takes",
        ("--since", "12h"): "kept by the day",
        ("--since", "2999-01-01"): "is after the last",
        ("--json", "--csv"): "not both",
    }.items():
        with pytest.raises(ConfigError, match=complaint):
            await with_spending.command("cost", *words)


async def test_retention_takes_names_off_but_not_those_that_a_monthly_budget_needs(with_spending):
    apply_retention(with_spending.store, RetentionSettings(message_days=1))
    assert costs(with_spending, "user", "chat") == {
        "(forgotten) (forgotten)": 10 * DIME,
        "slack:U1 slack:C1": 3 * DIME,
        "slack:U2 slack:C1": 5 * DIME,
        "telegram:7 telegram:C1": 1,
    }
