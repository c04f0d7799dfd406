import traceback

import pytest

from adapters.adapter import DownloadError, TooLargeError, Unknown
from adapters.telegram import api
from tests.adapters.contract import attachment_of, hear, send
from tests.platforms.platform import AMY, Fault, Upload
from tests.platforms.telegram import ApiError


@pytest.mark.parametrize("declared", [True, False])
async def test_c16_a_voice_note_past_20_mb_is_too_large_for_good(telegram, host, declared):
    if not declared:
        telegram.errors["getFile"].append(ApiError(400, "Bad Request: file is too big"))
    upload = Upload("a.ogg", b"OggS", "audio/ogg", voice=True, declared_size=31_000_000 if declared else None)
    attachment = await attachment_of(telegram, host, upload)

    with pytest.raises(TooLargeError, match="20 MB") as raised:
        await host.adapter.download(attachment, 100_000_000)
    assert not raised.value.passing
    assert len(telegram.calls["getFile"]) == (0 if declared else 1)
    await hear(telegram, host, "hello")


async def test_c28_a_timed_out_send_and_failed_downloads_name_the_call_but_not_the_token(
    telegram, host, monkeypatch, caplog
):
    caplog.set_level("DEBUG")
    await telegram.say(AMY, "hi", upload=Upload("a.ogg", b"OggS", "audio/ogg", voice=True))
    message = await host.message()
    telegram.download_status = 500
    telegram.errors["getFile"].append(ApiError(500, "Internal Server Error"))
    shown = []
    for _ in ("getFile fails", "the file fails"):
        with pytest.raises(DownloadError) as raised:
            await host.adapter.download(message.attachments[0], 1000)
        assert raised.value.passing
        shown += traceback.format_exception(raised.value)
    monkeypatch.setattr(api, "CALL_SECONDS", 0.05)
    telegram.faults.append(Fault("hang"))
    outcome = await send(host, message, "hello")

    assert outcome == Unknown("sendMessage failed: Telegram did not answer (TimeoutError)")
    assert "getFile failed" in "".join(shown)
    assert "not-a-real-token" not in "".join(shown) + caplog.text
