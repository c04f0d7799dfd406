"""Uploads a file to Discord, as a message of its own."""

import hashlib
import io
import json
from typing import TYPE_CHECKING

import discord
from discord.http import Route

from adapters.adapter import Delivered, Outcome, Unknown
from adapters.calls import CallError
from adapters.discord.api import Api
from adapters.discord.posting import MESSAGES, QUIET, channel_of
from adapters.message import Address
from adapters.threads import in_thread
from adapters.upload import OutboundFile

if TYPE_CHECKING:
    from adapters.voice.encoding import VoiceMessage

IS_VOICE_MESSAGE = 1 << 13
UPLOAD_LIMIT = 10 * 2**20
"""Boosted servers take more, but a DM does not."""


async def upload(api: Api, address: Address, file: OutboundFile, *, key: str) -> Outcome:
    """For a few minutes, Discord answers a repeat that has the same nonce with the first message."""
    voice = await in_thread(_voice_message, file.content) if file.is_voice else None
    if voice:
        file = OutboundFile("voice-message.ogg", "audio/ogg", voice.ogg_opus)
    sound = {"duration_secs": voice.seconds, "waveform": voice.waveform} if voice else {}
    payload = {
        "attachments": [{"id": "0", "filename": file.name, **sound}],
        "nonce": hashlib.sha256(key.encode()).hexdigest()[:25],
        "enforce_nonce": True,
        **QUIET,
        **({"flags": IS_VOICE_MESSAGE} if voice else {}),
    }
    attached = discord.File(io.BytesIO(file.content), file.name)
    form = [
        {"name": "payload_json", "value": json.dumps(payload)},
        {"name": "files[0]", "value": attached.fp, "filename": file.name, "content_type": file.media_type},
    ]
    route = Route("POST", MESSAGES, channel_id=channel_of(address))
    try:
        return Delivered(str((await api.request(route, files=[attached], form=form))["id"]))
    except CallError as error:
        return error.outcome
    except (KeyError, TypeError):
        return Unknown("Discord's answer could not be read")
    finally:
        attached.close()


def _voice_message(audio: bytes) -> "VoiceMessage":
    from adapters.voice.encoding import voice_message

    return voice_message(audio)
