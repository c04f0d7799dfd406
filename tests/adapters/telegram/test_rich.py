from adapters.markup.parse import parse
from tests.adapters.contract import hear
from tests.adapters.posting import post_part

TABLE = "## Stock\n\n| fruit | kg |\n| --- | ---: |\n| **plums** | 12 |\n| figs | |\n\n- ask @amy_lee\n- order more"


async def test_a_table_is_a_real_one_unless_it_has_a_link_or_the_server_is_older(telegram, host):
    _, question = await hear(telegram, host, "stock?")
    sent = await post_part(host.adapter, question.address, parse("So far"), key="a", repeat=False)
    await host.adapter.edit(question.address, sent.message_id, parse(TABLE))
    await post_part(host.adapter, question.address, parse(TABLE), key="b", repeat=False)
    await post_part(host.adapter, question.address, parse(f"{TABLE} https://example.com/"), key="c", repeat=False)
    telegram.unknown_methods.add("sendRichMessage")
    await post_part(host.adapter, question.address, parse(TABLE), key="d", repeat=False)
    edited, rich, linked, older = telegram.posts

    assert edited.text == rich.text == "Stock\nfruit\tkg\nplums\t12\nfigs\t \n• ask @amy_lee\n• order more"
    assert rich.raw["rich_message"]["skip_entity_detection"]
    heading, plums, _ = rich.raw["rich_message"]["blocks"][1]["cells"]
    assert (heading[0]["is_header"], plums[0]["is_header"], plums[1]["align"]) == (True, False, "right")
    for post in (linked, older):
        assert "fruit  kg\n-----  --\nplums  12" in post.text
        assert post.raw["link_preview_options"] == {"is_disabled": True}
