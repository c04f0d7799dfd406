"""Text to sound, with Piper on this machine or with an OpenAI-compatible endpoint."""

import io
import json
import wave
from importlib.util import find_spec
from pathlib import Path
from subprocess import CalledProcessError

import aiohttp
import anyio

from adapters.processes import python_output
from adapters.voice.settings import SpeechSettings

SECONDS = 120
MAX_BYTES = 50_000_000
INSTALL = 'Spoken answers need an extra. Run: pip install "gatehouse-gateway[speech]"'


class SpeechError(Exception):
    """No sound was made. The message is for the log, and holds nothing of the text."""


def has_piper() -> bool:
    return find_spec("piper") is not None


async def speak_with_piper(text: str, voice: Path) -> bytes:
    """A WAV file. Piper is under the GPL, so it runs as a program of its own; that also frees its memory at once."""
    # Raw samples, because Piper would write a WAV file to the disk first.
    piper = ("piper", "--model", str(voice), "--output-raw")
    variables = {"PYTHONUTF8": "1", "ORT_DISABLE_TELEMETRY": "1"}  # ONNX Runtime would report to its maker
    try:
        with anyio.fail_after(SECONDS):
            # On standard input, since other users of the machine can read a command line.
            samples = await python_output(*piper, given=" ".join(text.split()).encode(), variables=variables)
    except CalledProcessError as error:
        raise SpeechError(f"Piper failed with status {error.returncode} on the voice {voice.stem}") from None
    if not samples:
        raise SpeechError(f"Piper made no sound with the voice {voice.stem}")
    rate = json.loads(await anyio.Path(f"{voice}.json").read_bytes())["audio"]["sample_rate"]
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes(samples)
    return file.getvalue()


async def speak_with_endpoint(text: str, settings: SpeechSettings) -> bytes:
    """An MP3 file."""
    headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {}
    body = {"model": settings.model, "voice": settings.voice, "input": text, "response_format": "mp3"}
    url = f"{str(settings.base_url).rstrip('/')}/audio/speech"
    audio = bytearray()
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(SECONDS), trust_env=True) as session,
        session.post(url, json=body, headers=headers, allow_redirects=False) as response,
    ):
        if response.status != 200:
            raise SpeechError(f"the speech endpoint answered with status {response.status}")
        async for chunk in response.content.iter_any():
            audio += chunk
            if len(audio) > MAX_BYTES:
                raise SpeechError("the speech endpoint's answer is too large")
    return bytes(audio)
