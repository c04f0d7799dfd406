import pytest

from adapters.discord.threads import thread_name
from tests.adapters.contract import hear, send
from tests.adapters.harness import running
from tests.platforms.discord import error
from tests.platforms.platform import AMY


async def test_a_question_gets_its_thread_only_with_the_answer_or_else_a_reply_in_the_channel(discord):
    async with running(discord, settings=discord.settings() | {"open_threads": True}) as host:
        said, question = await hear(discord, host, "When do we open?", room=0, mention=True)
        assert said.id not in discord.channels
        await send(host, question, "At six.")
        await send(host, question, "Or seven.")
        _, follow_up = await hear(discord, host, "and close?", thread=said)
        _, command = await hear(discord, host, "/new", room=0, mention=True)
        other, refused = await hear(discord, host, "No thread here", room=1, mention=True)
        discord.overrides[f"POST /channels/{other.chat}/messages/{other.id}/threads"] = [error(403, 50013)]
        await send(host, refused, "Here then.")

    assert discord.channels[said.id]["name"] == "When do we open?"
    assert (follow_up.address, command.address.thread_id) == (question.address, "")
    assert [(post.thread, "message_reference" in post.raw) for post in discord.posts] == [
        (said.id, False),
        (said.id, False),
        ("", True),
    ]


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("<@1> my password is Zx9!kqPw28, ok?", "my password is"),
        (">>> mail amy@example.com now", "mail"),
        ("請問週五，開門嗎？", "請問週五，開門嗎？"),
        ("word " * 30, "word " * 11 + "word…"),
    ],
)
def test_a_threads_name_ends_before_any_number_or_address(question, name):
    assert thread_name(question) == name


async def test_no_thread_is_opened_by_default(discord, host):
    _, question = await hear(discord, host, "hello", AMY, room=0, mention=True)
    assert question.address.thread_id == ""
