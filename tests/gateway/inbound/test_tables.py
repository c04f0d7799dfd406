"""Tables from the platforms, all the way to the model."""

import pytest

from tests.adapters.slack.test_translate import STAFF
from tests.platforms.platform import AMY, Upload


async def test_a_table_pasted_in_slack_reaches_the_model_in_rows_with_its_columns_hidden(world, slack, model):
    async with world.running():
        await slack.reply(await slack.write(AMY, "who is missing?", attachments=[STAFF]))

    assert model.saw("| [US_SSN_1] | [PHONE_NUMBER_2]; [PHONE_NUMBER_3] |")
    assert not model.saw("53622872")
    assert not model.saw("41555501")


@pytest.mark.parametrize("encoding", ["big5", "gbk", "shift_jis"])
async def test_a_csv_in_a_national_encoding_is_redacted_like_one_in_utf8(world, telegram, model, encoding):
    table = "姓名,電話,密碼\r\n山田太郎,23456789,swordfish\r\n  \r\n林美麗,34567890,hunter22\r\n"
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "sort it", upload=Upload("a.csv", table.encode(encoding))))

    assert model.saw("[PERSON_1] | [PHONE_NUMBER_1] | [SECRET_1]")
    assert model.saw("[PERSON_2] | [PHONE_NUMBER_2] | [SECRET_2]")
    assert "林美麗" in telegram.posts[-1].text
