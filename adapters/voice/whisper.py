"""One pass of Whisper over one piece of speech."""

import logging
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from adapters.adapter import SetupError
from adapters.threads import model_threads
from adapters.voice.decoding import RATE
from adapters.voice.pieces import Sound
from adapters.voice.settings import VoiceSettings

log = logging.getLogger(__name__)

FULL_WINDOW = 30
MAX_TOKENS = 224
TIMED_FROM = 12 * RATE
"""In longer speech Whisper may stop early, and only timestamps, which cost tokens, show that it has."""


@dataclass(frozen=True, slots=True)
class Recognition:
    text: str = field(repr=False)
    language: str
    language_probability: float
    log_probability: float
    """The mean over its tokens."""
    silent: bool
    repeats: bool
    """People repeat themselves too, so this is only a reason to listen again."""
    runaway: bool
    """It is stuck in a loop, or ran out of tokens."""
    stopped_at: int | None = None
    """The sample at which the text ends, where that is known."""


class Whisper:
    def __init__(self, folder: Path, settings: VoiceSettings) -> None:
        self._model = _load(folder, settings.device)
        self._hint = ", ".join(settings.vocabulary) + "." if settings.vocabulary else None
        if settings.language and not self._knows(settings.language):
            raise SetupError(f'The speech model does not know "{settings.language}". Change [voice] model or language.')

    def hear(self, sound: Sound, language: str | None, window: float, *, penalty: float = 1) -> Recognition:
        """`window` is the seconds that the encoder reads, and what most of the cost follows."""
        model = self._model
        encoded = model.encode(self._log_mel(np.pad(sound, (0, int(window * 50) * RATE // 50 - len(sound)))))
        certainty = 1.0
        if not model.model.is_multilingual:
            language = "en"
        elif not language:
            token, certainty = model.model.detect_language(encoded)[0][0]
            language = str(token).strip("<|>")

        tokenizer = Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", language)
        prompt = model.get_prompt(tokenizer, [], without_timestamps=len(sound) < TIMED_FROM, hotwords=self._hint)
        # A loop would run to the end of its room, so a short window gives less of it.
        room = MAX_TOKENS if window == FULL_WINDOW else min(MAX_TOKENS, 24 + 10 * len(sound) // RATE)
        length = max(2 * room, len(prompt) + room)  # CTranslate2 generates at most half of max_length.
        [result] = model.model.generate(
            encoded,
            [prompt],
            beam_size=5,
            max_length=min(length, model.max_length),
            repetition_penalty=penalty,
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        score = result.scores[0] * len(tokens) / (len(tokens) + 1)  # The end of the text counts as a token too.
        text = tokenizer.decode(tokens).strip()
        last_timestamp = tokens[-1] - tokenizer.timestamp_begin if tokens else 0
        # The thresholds are those of Whisper's authors.
        return Recognition(
            text=text,
            language=language,
            language_probability=certainty,
            log_probability=score,
            silent=result.no_speech_prob > 0.6 and score < -1,
            repeats=_ends_in_a_repeat(text),
            runaway=len(tokens) >= min(room, model.max_length - len(prompt)) - 1
            or len(text.encode()) > 2.4 * len(zlib.compress(text.encode())),
            stopped_at=last_timestamp * RATE // 50 if last_timestamp > 0 else None,
        )

    def _log_mel(self, sound: Sound) -> Sound:
        """faster-whisper's features without its matrix product, after which BLAS spins on every core for a while."""
        extractor = self._model.feature_extractor
        taper = np.hanning(extractor.n_fft + 1)[:-1].astype(np.float32)
        spectrum = extractor.stft(sound, extractor.n_fft, extractor.hop_length, window=taper, return_complex=True)
        power = np.square(np.abs(spectrum[:, :-1]), dtype=np.float32)
        decades = np.log10(np.einsum("mf,ft->mt", extractor.mel_filters, power).clip(1e-10))
        return np.asarray(decades.clip(decades.max() - 8) / 4 + 1, np.float32)

    def _knows(self, language: str) -> bool:
        known = self._model.hf_tokenizer.token_to_id(f"<|{language}|>") is not None
        return known and language in self._model.supported_languages


def _ends_in_a_repeat(text: str) -> bool:
    """How a short window goes wrong: at the end of the speech, the model starts over instead of stopping."""
    letters = re.sub(r"\W", "", text.lower())
    return letters[-16:] in letters[:-16] or any(letters.endswith(letters[-size:] * 2) for size in range(2, 16))


def _load(folder: Path, device: str) -> WhisperModel:
    # Without the tokenizer faster-whisper would fetch one.
    if not (folder / "tokenizer.json").is_file():
        raise SetupError(f"The speech model in {folder} has no tokenizer.json. Copy it from the original model.")
    if device == "cuda" or (device == "auto" and ctranslate2.get_cuda_device_count()):
        try:
            model = WhisperModel(str(folder), device="cuda", compute_type="auto")
            # A missing cuBLAS shows only when the model first runs.
            model.encode(model.feature_extractor(np.zeros(RATE, np.float32)))
            return model
        except (RuntimeError, ValueError):
            problem = "The speech model cannot run on a GPU, which takes NVIDIA's driver, cuBLAS 12 and free memory."
            if device == "cuda":
                raise SetupError(f'{problem} Provide those, or set [voice] device = "cpu".') from None
            log.warning("%s Using the CPU.", problem)
    try:
        return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=model_threads())
    except (RuntimeError, ValueError):
        raise SetupError(f"{folder} holds no usable Whisper model. Delete it, or change [voice] model.") from None
