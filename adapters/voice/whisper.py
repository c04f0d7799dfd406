"""One pass of Whisper over pieces of speech: their language, and their words."""

import logging
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray

from adapters.adapter import SetupError
from adapters.on_demand import return_free_memory
from adapters.threads import model_threads, usable_cores
from adapters.voice.language import Guess, most_probable
from adapters.voice.pieces import Sound, phrase_starts
from adapters.voice.settings import VoiceSettings
from adapters.voice.transcript import RATE

log = logging.getLogger(__name__)

FULL_WINDOW = 30
SHORTEST_WINDOW = 10
MARGIN = 2
"""The seconds of silence after the speech, by which Whisper knows that it has ended."""
MAX_TOKENS = 224
BEAMS = 3
SURE = 0.5
"""Phrases that give their most probable language a smaller share than this do not decide."""
PLAUSIBLE = 0.15
"""A phrase that gives its piece's language less than this may be in another."""
TIMED_FROM = 12 * RATE
"""In longer speech Whisper may stop early, and only timestamps, which cost tokens, show that it has."""
FRAMES_A_SECOND = 50
FRAME = RATE // FRAMES_A_SECOND
Frames = NDArray[np.floating[Any]]
"""What the encoder makes of a sound: a row for each frame."""


class Choice(NamedTuple):
    language: str
    switches_at: int | None = None
    """The sample at which another language begins."""


class Span(NamedTuple):
    """Words between two timestamps, which are samples of the piece."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Recognition:
    text: str = field(repr=False)
    language: str
    log_probability: float = 0
    """The mean over its tokens."""
    silent: bool = False
    repeats: bool = False
    """People repeat themselves too, so this is only a reason to listen again."""
    runaway: bool = False
    """It is stuck in a loop, or ran out of tokens."""
    spans: tuple[Span, ...] = field(default=(), repr=False)
    """The text by sentences, where the piece was long enough to be heard with timestamps."""
    stopped_at: int | None = None
    """The sample at which the text ends, where that is known."""
    switches_at: int | None = None
    """The sample at which another language begins. Whisper would translate or skip one, so each side needs a pass."""


@dataclass(frozen=True, slots=True)
class Expected:
    """What Whisper is told to expect."""

    language: str | None = None
    """None to detect it."""
    likely: tuple[str, ...] = ()
    """Languages that win a close call."""
    usual: str = ""
    """The language of a meeting's last minutes. A phrase that might be in it is taken for an accent, unchecked."""
    words: tuple[str, ...] = field(default=(), repr=False)


class Whisper:
    def __init__(self, folder: Path, settings: VoiceSettings) -> None:
        self._model = _load(folder, settings.device)
        self._languages = settings.languages
        for language in filter(None, [settings.language, *settings.languages]):
            if not self._knows(language):
                raise SetupError(f'The speech model does not know "{language}". Change [voice] model or language.')

    def width(self) -> int:
        """Of the encoder's output, which tells a model's size whatever it is called: 512 for base, 768 for small."""
        return int(self._encode(np.zeros(0, np.float32), 1).shape[1])

    def hear(
        self,
        sounds: Sequence[Sound],
        expected: Expected,
        windows: Sequence[float],
        *,
        beams: int = BEAMS,
        penalty: float = 1,
    ) -> list[Recognition]:
        """A sound's window is the seconds that the encoder reads for it, and what most of the cost follows."""
        model = self._model
        # One by one, because a batch saves the encoder no time and multiplies its memory.
        encoded = [self._encode(sound, window) for sound, window in zip(sounds, windows, strict=True)]
        choices = [self._choose(frames, sound, expected) for frames, sound in zip(encoded, sounds, strict=True)]
        tokenizers = [
            Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", each.language) for each in choices
        ]
        longest = max(map(len, sounds))
        hint = ", ".join(expected.words) + "." if expected.words else None
        prompts = [model.get_prompt(each, [], longest < TIMED_FROM, hotwords=hint) for each in tokenizers]
        # A loop would run to the end of its room, so a short window gives less of it.
        room = MAX_TOKENS if FULL_WINDOW in windows else min(MAX_TOKENS, 24 + 10 * longest // RATE)
        length = max(2 * room, len(prompts[0]) + room)  # CTranslate2 generates at most half of max_length.
        room = min(room, model.max_length - len(prompts[0]))
        # A piece that changes language will be heard in parts, so its words are not worked out here.
        recognitions = [Recognition("", each.language, switches_at=each.switches_at) for each in choices]
        if rows := [row for row, choice in enumerate(choices) if not choice.switches_at]:
            if len(sounds) > 1:  # or the decoder's memory would come on top of the 200 MB that the encoder has freed
                return_free_memory()
            results = model.model.generate(
                _batch([encoded[row] for row in rows]),
                [prompts[row] for row in rows],
                beam_size=beams,
                max_length=min(length, model.max_length),
                repetition_penalty=penalty,
                return_scores=True,
                return_no_speech_prob=True,
            )
            for row, result in zip(rows, results, strict=True):
                recognitions[row] = _recognition(result, tokenizers[row], choices[row].language, room)
        return recognitions

    def _encode(self, sound: Sound, window: float) -> Frames:
        samples = int(window * FRAMES_A_SECOND) * FRAME
        encoded = self._model.encode(self._log_mel(np.pad(sound, (0, samples - len(sound)))))
        return np.array(encoded.to_device(ctranslate2.Device.cpu)).squeeze(0)

    def _choose(self, frames: Frames, sound: Sound, expected: Expected) -> Choice:
        """Each phrase is asked about by its own frames of the one encoding, which is the costly part."""
        if not self._model.model.is_multilingual:
            return Choice("en")
        if expected.language:
            return Choice(expected.language)

        def guess(*probabilities: dict[str, float]) -> Guess:
            return most_probable(probabilities, self._languages, expected.likely)

        bounds = list(pairwise([*phrase_starts(sound), len(sound)]))
        if len(bounds) == 1:  # Whisper was trained to be asked about a whole window, with the silence that follows
            return Choice(guess(self._detect(frames)).language)
        phrases = [self._detect(frames[start // FRAME : end // FRAME]) for start, end in bounds]
        language, share = guess(*phrases)
        if share < SURE:
            language = guess(self._detect(frames)).language
        fits = [_fits(each, language, expected.usual) for each in phrases]
        fitting = [start for start, _ in compress(bounds, fits)]
        for start, end in bounds:
            if start not in fitting:
                # It may be only an accent. Encoding the phrase by itself tells, and costs less than a needless cut.
                alone = self._encode(sound[start:end], window_for(end - start))
                likely = (*expected.likely, language)  # in noise, Whisper is seldom sure of any language
                if most_probable([self._detect(alone)], self._languages, likely).language != language:
                    return Choice(language, start or min(fitting, default=end))
        return Choice(language)

    def _detect(self, frames: Frames) -> dict[str, float]:
        [found] = self._model.model.detect_language(_batch([frames]))
        return {str(token).strip("<|>"): float(probability) for token, probability in found}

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


def _fits(phrase: dict[str, float], language: str, usual: str) -> bool:
    """By Whisper's own figures: among few languages, a phrase that sounds like none of them would seem to fit."""
    return phrase[language] >= PLAUSIBLE or most_probable([phrase], (), [usual]).language == language


def window_for(samples: int) -> float:
    """The seconds that the encoder should read for speech of that length."""
    return min(max(SHORTEST_WINDOW, samples / RATE + MARGIN), FULL_WINDOW)


def spare_model_workers() -> int:
    """How many batches of a long recording are heard at once, on the cores that notes leave idle."""
    return min(max(usable_cores() // model_threads() - 1, 1), 2)


def _batch(encoded: Sequence[Frames]) -> Any:
    """The decoder needs one length for all. Each is filled up with its own last second, which is silence."""
    longest = max(map(len, encoded))
    filled = [
        np.concatenate([each, np.resize(each[-FRAMES_A_SECOND:], (longest - len(each), each.shape[1]))])
        for each in encoded
    ]
    return ctranslate2.StorageView.from_array(np.stack(filled))


def _recognition(result: Any, tokenizer: Tokenizer, language: str, room: int) -> Recognition:
    tokens = result.sequences_ids[0]
    score = result.scores[0] * len(tokens) / (len(tokens) + 1)  # The end of the text counts as a token too.
    text = tokenizer.decode(tokens).strip()
    last_timestamp = tokens[-1] - tokenizer.timestamp_begin if tokens else 0
    # The thresholds are those of Whisper's authors.
    return Recognition(
        text=text,
        language=language,
        log_probability=score,
        silent=result.no_speech_prob > 0.6 and score < -1,
        repeats=_ends_in_a_repeat(text),
        runaway=len(tokens) >= room - 1 or len(text.encode()) > 2.4 * len(zlib.compress(text.encode())),
        spans=tuple(_spans(tokens, tokenizer)),
        stopped_at=last_timestamp * FRAME if last_timestamp > 0 else None,
    )


def _spans(tokens: Sequence[int], tokenizer: Tokenizer) -> Iterator[Span]:
    start = 0
    words: list[int] = []
    for token in tokens:
        if token < tokenizer.timestamp_begin:
            words.append(token)
            continue
        moment = (token - tokenizer.timestamp_begin) * FRAME
        if words:
            yield Span(start, moment, tokenizer.decode(words).strip())
        start = moment
        words = []
    if words:
        yield Span(start, FULL_WINDOW * RATE, tokenizer.decode(words).strip())


def _ends_in_a_repeat(text: str) -> bool:
    """How a short window goes wrong: at the end of the speech, the model starts over instead of stopping."""
    letters = re.sub(r"\W", "", text.lower())
    return letters[-16:] in letters[:-16] or any(letters.endswith(letters[-size:] * 2) for size in range(2, 16))


def _load(folder: Path, device: str) -> WhisperModel:
    # Without the tokenizer faster-whisper would fetch one.
    if not (folder / "tokenizer.json").is_file():
        raise SetupError(f"The speech model in {folder} has no tokenizer.json. Copy it from the original model.")
    # The workers share the weights. One is for notes, and the others for a long recording.
    workers = 1 + spare_model_workers()
    if device == "cuda" or (device == "auto" and ctranslate2.get_cuda_device_count()):
        try:
            model = WhisperModel(str(folder), device="cuda", compute_type="auto", num_workers=workers)
            # A missing cuBLAS shows only when the model first runs.
            model.encode(model.feature_extractor(np.zeros(RATE, np.float32)))
            return model
        except (RuntimeError, ValueError):
            problem = "The speech model cannot run on a GPU, which takes NVIDIA's driver, cuBLAS 12 and free memory."
            if device == "cuda":
                raise SetupError(f'{problem} Provide those, or set [voice] device = "cpu".') from None
            log.warning("%s Using the CPU.", problem)
    try:
        return WhisperModel(
            str(folder), device="cpu", compute_type="int8", cpu_threads=model_threads(), num_workers=workers
        )
    except (RuntimeError, ValueError):
        raise SetupError(f"{folder} holds no usable Whisper model. Delete it, or change [voice] model.") from None
