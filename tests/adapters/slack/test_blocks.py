import json

from adapters.adapter import Delivered, Outgoing, Step
from adapters.markup.document import Span
from adapters.markup.parse import parse
from adapters.message import Address
from tests.adapters.harness import running
from tests.platforms.platform import AMY

ROOM = Address(channel="slack", chat_id="CROOM0")


def answer(markdown, **more):
    return Outgoing(address=ROOM, part=parse(markdown), key="a", kind="answer", **more)


def kinds(post):
    return [block["type"] for block in json.loads(post.raw["blocks"])]


async def test_an_answer_is_markdown_and_real_tables_within_slacks_limits(slack):
    long = "n | x\n-|-\n" + "\n".join(f"{number} |" for number in range(150))
    wide = "|".join("abcdefghijklmnopqrstu") + "\n" + "|-" * 21 + "\n" + "|1" * 21
    async with running(slack) as host:
        await host.adapter.post(
            answer("# Stock\n\n| a | b |\n|-|-:|\n| [c](https://a.example) | |\n\n<!here> `<!here>`")
        )
        await host.adapter.post(answer(long, following=[parse("more")]))
        await host.adapter.post(answer(wide))
    first, second, third = slack.posts
    assert kinds(first) == ["markdown", "table", "markdown", "context_actions"]
    assert first.text == "Stock\na | b\nc (https://a.example) | \n<!here> <!here>"
    assert (kinds(second), second.text.count("n | x"), second.text.count("\n")) == (["table", "table"], 2, 151)
    assert third.text.startswith("a: 1\nb: 1\n")


async def test_blocks_that_slack_refuses_go_as_text(slack):
    slack.errors["chat.postMessage"].append("invalid_blocks")
    async with running(slack) as host:
        assert isinstance(await host.adapter.post(answer("a | b\n-|-\n1 | 22")), Delivered)
    assert [(kinds(post), post.text) for post in slack.posts] == [([], "a  b\n-  --\n1  22")]


async def test_an_edit_takes_a_long_japanese_text(slack):
    text = "これは長い答えです。" * 390
    async with running(slack) as host:
        sent = await host.adapter.post(answer("はい"))
        assert await host.adapter.replace(sent.message_id, answer(text)) == sent
        assert await host.adapter.replace(sent.message_id, Outgoing(address=ROOM, part=(Span(text),), key="")) == sent
    assert [shown.replace("\n", "") for _, shown in slack.posts[0].versions] == ["はい", text, text]


async def test_a_plan_is_task_cards_and_a_mention_notifies(slack):
    steps = [Step(id="1", title="Read", state="done"), Step(id="2", title="Write", state="running")]
    amy = Span("@Amy", mention=slack.user_id(AMY))
    async with running(slack) as host:
        await host.adapter.post(Outgoing(address=ROOM, part=(Span("Plan:\n✓ Read\n→ Write"),), key="a", plan=steps))
        for kind in ("answer", "notice"):
            await host.adapter.post(Outgoing(address=ROOM, part=(Span("Ask "), amy), key="b", kind=kind))
    plan, *mentions = slack.posts
    assert (kinds(plan), plan.text) == (["plan"], "Plan:\n✓ Read\n→ Write")
    assert [post.text for post in mentions] == ["Ask {ping @UPERSON1}"] * 2
