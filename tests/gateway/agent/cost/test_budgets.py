from datetime import UTC, datetime

import pytest

from adapters.message import Address, Message, Sender
from gateway.agent.context import TurnContext
from gateway.agent.cost.budgets import of_turn
from gateway.config.load import load_config
from gateway.domain import usage
from gateway.store.inbox import InboxItem
from tests.gateway.agent.cost.spending import DIME, PRICE, answer_to, costs
from tests.gateway.scenes import share_a_turn
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Person, Said

CY = Person(4, "Cy")


@pytest.fixture
def clock(monkeypatch):
    """The moment that days are counted from. It is far ahead, since retention goes by the real date."""

    class Clock:
        at = datetime(2098, 12, 31, 6, tzinfo=UTC)

    monkeypatch.setattr(usage, "now", lambda: Clock.at)
    return Clock


async def test_a_users_budget_warns_once_holds_across_a_restart_and_starts_again(world, telegram, model, clock):
    admins = Said(telegram.user_id(CY), "", "")
    config = f"""notify = "telegram:{admins.chat}"
timezone = "America/Denver"
budgets.user = {{ day = 1, month = 1.1 }}
budgets.users."Telegram:{telegram.user_id(BEN)}".day = 0
{PRICE}"""
    async with world.running(config):
        model.will_answer(*[Call("recall")] * 6)
        await answer_to(world, telegram, "seventy cents")
        assert telegram.texts(admins) == []
        await answer_to(world, telegram, "eighty")
        assert telegram.texts(admins) == [
            "The daily budget of a user is 80% spent: $0.80 of $1.00. See: gatehouse explain 2"
        ]
    async with world.running(config):
        await answer_to(world, telegram, "ninety")
        await answer_to(world, telegram, "a dollar")
        assert await answer_to(world, telegram, "more") == (
            "I cannot answer that: your daily budget is used up. "
            "It starts again at midnight (America/Denver), or an admin can raise it."
        )
        assert "daily budget" in await answer_to(world, telegram, "/compact")
        assert "An admin can raise it" in await answer_to(world, telegram, "hello", BEN)
        assert len(model.requests) == 10
        assert await answer_to(world, telegram, "/cost") == (
            "Your cost today: $1.00 in 10 model requests. Your budget: $1.00.\n"
            "Your cost this month: $1.00 in 10 model requests. Your budget: $1.10."
        )
        assert "today: $0.00 in 0 model" in await answer_to(world, telegram, "/cost", BEN)
        assert [text.partition(":")[0] for text in telegram.texts(admins)[1:3]] == [
            "The monthly budget of a user is 80% spent",
            "The daily budget of a user is used up",
        ]
        assert len(telegram.texts(admins)) == 4

        clock.at = datetime(2098, 12, 31, 7, tzinfo=UTC)  # midnight in Denver
        assert await answer_to(world, telegram, "a new day") == "Heard: a new day"
        clock.at = datetime(2099, 1, 1, 6, tzinfo=UTC)
        assert "monthly budget is used up" in await answer_to(world, telegram, "still December")
        clock.at = datetime(2099, 1, 1, 7, tzinfo=UTC)
        assert await answer_to(world, telegram, "a new month") == "Heard: a new month"
        assert costs(world, "day") == {"2098-12-30": 10 * DIME, "2098-12-31": DIME, "2099-01-01": DIME}


async def test_each_kind_of_budget_is_checked_before_each_request_and_edits_apply(world, telegram, model, clock):
    async def edit(text, outcome="The edit was applied"):
        world.log.clear()
        world.configure(text)
        await world.logged(outcome)

    def turn_to(day, month=12):
        clock.at = datetime(2098, month, day, tzinfo=UTC)

    amy, ben, cy = (f"telegram:{telegram.user_id(each)}" for each in (AMY, BEN, CY))
    budgets = f"turn = 0.25, chat.day = 0.4, agents.default.month = 0.5, users.'{cy}'.day = 0"
    async with world.running(f"budgets = {{ {budgets} }}\n{PRICE}"):
        turn_to(30, month=11)
        await share_a_turn(world, telegram, model, [(AMY, "mine"), (CY, "on her bill"), (BEN, "after him")])
        await world.settled()
        assert costs(world, "user") == {amy: DIME, ben: 2 * DIME}
        assert not model.saw("on her bill")

        turn_to(1)
        model.will_answer(*[Call("recall")] * 3)
        assert "the budget for one turn" in await answer_to(world, telegram, "loop")
        assert await answer_to(world, telegram, "a new turn") == "Heard: a new turn"
        assert "this chat's daily budget" in await answer_to(world, telegram, "again")
        assert await answer_to(world, telegram, "another chat", BEN) == "Heard: another chat"
        turn_to(4)
        assert "this agent's monthly budget" in await answer_to(world, telegram, "and again", BEN)
        assert len(model.requests) == 3 + 5

        await edit(f"budgets.total = {{ day = 0.1, month = 0.7 }}\n{PRICE}")
        assert await answer_to(world, telegram, "raised") == "Heard: raised"
        await edit("budgets.total.day = 9", "has no price")
        assert "the team's daily budget" in await answer_to(world, telegram, "over", BEN)
        turn_to(9)
        assert await answer_to(world, telegram, "later") == "Heard: later"
        turn_to(20)
        assert "the team's monthly budget" in await answer_to(world, telegram, "over for good")
        assert costs(world) == {"": (3 + 7) * DIME}


@pytest.mark.parametrize("typed", ["SMS: Anon-ABC", "sms:+15550100"])
def test_a_budget_names_people_and_chats_as_an_access_list_does(store, tmp_path, typed):
    (file := tmp_path / "gatehouse.toml").write_text(f"budgets.users.'{typed}'.day = 1\nbudgets.chats.'sms:c1'.day = 2")
    sender = Sender(id="anon-abc", private_id="+15550100")
    address = Address(channel="sms", chat_id="C1")
    message = Message(key="k", id="1", address=address, sender=sender, text="", sent_at=datetime.now(UTC))
    entry = InboxItem(id=1, conversation_id=1, state="taken", decision=None, envelope=None, original=message)
    with store.transaction() as tx:
        balances = of_turn(tx, TurnContext(load_config(file), [entry]))
    assert [(each.scope, each.limit) for each in balances] == [("user", 10 * DIME), ("chat", 20 * DIME)]


async def test_the_overshoot_is_one_request_for_each_turn_that_runs_and_costs_no_history(world, telegram, model):
    turns = "turns = { concurrent = 3, history_characters = 100 }"
    async with world.running(f"{turns}\nbudgets.total.day = 0.01\n{PRICE}"):
        stalls = [model.will_stall() for _ in range(3)]
        await telegram.say(AMY, "the early words")
        await model.asked()
        for number in range(10, 17):
            await telegram.say(Person(number, "Someone"), "all at once")
        await world.taken_in(8)
        await until(lambda: model.busy == 3)
        for each in stalls:
            each.set()
        await world.settled()
        assert sum("budget is used up" in post.text for post in telegram.posts) == 5

        assert "used up" in await answer_to(world, telegram, "this would be compacted")
        assert "remember: 1" in await answer_to(world, telegram, "/status")
        assert costs(world) == {"": 3 * DIME}
    assert sum("budget of the team is used up" in line for line in world.log) == 1


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
async def test_two_daemons_share_one_budget_and_one_warning(world, telegram, model, monkeypatch):
    monkeypatch.setenv("GATEHOUSE_KEY", "one-key-for-both-daemons")
    config = f"turns.concurrent = 2\nbudgets.total.day = 0.01\n{PRICE}"
    other = world.beside("other")
    async with world.running(config), other.running(config):
        stalls = [model.will_stall() for _ in range(4)]
        for number in range(10, 22):
            await telegram.say(Person(number, "Someone"), "all at once")
        await world.taken_in(12)
        await until(lambda: model.busy == 4)
        for each in stalls:
            each.set()
        await until(lambda: len(telegram.posts) == 12)
        assert costs(world) == {"": 4 * DIME}
        assert "$0.40 of $0.01" in await world.command("cost")
    assert sum("budget is used up" in post.text for post in telegram.posts) == 8
    assert sum("budget of the team is used up" in line for line in world.log) == 1
