"""Piper's voices, from their publisher's collection on Hugging Face."""

from pathlib import Path

from gateway.weights.cache import WeightsError, models_cache

COLLECTION = "rhasspy/piper-voices"


def voice_file(name: str) -> Path:
    """`name` is such as "en_US-ljspeech-medium", or the path of an .onnx file. The first call downloads."""
    if name.endswith(".onnx"):
        return Path(name)
    locale, speaker, quality = name.split("-")
    file = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    folder = models_cache() / "voices"
    if not (folder / file).is_file():
        from huggingface_hub import constants, hf_hub_download

        constants.HF_HUB_DISABLE_TELEMETRY = True
        try:
            for each in (f"{file}.json", file):  # the weights last, so that they stand for both
                hf_hub_download(COLLECTION, each, local_dir=folder)
        except Exception as error:  # The hub's client lets the errors of its two transports through as they are.
            raise WeightsError(
                f'The voice "{name}" could not be downloaded from {COLLECTION} ({type(error).__name__}). '
                "Check its name and the connection, or name an .onnx file."
            ) from None
    return folder / file
