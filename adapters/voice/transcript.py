"""What goes into the transcription of a recording, and what comes out."""

from dataclasses import dataclass, field

RATE = 16_000
"""Samples a second."""


@dataclass(frozen=True, slots=True)
class Hints:
    """What is known about a recording from its chat."""

    language: str = ""
    """The sender's own, as a tag such as "de" or "zh-TW"."""
    names: tuple[str, ...] = field(default=(), repr=False)
    """The people in the chat."""


NO_HINTS = Hints()


@dataclass(frozen=True, slots=True)
class Segment:
    """A sentence or so, with its times in seconds from the start of the recording."""

    start: float
    end: float
    text: str = field(repr=False)
    language: str


@dataclass(frozen=True, slots=True)
class Progress:
    """One step through a long recording."""

    segments: tuple[Segment, ...]
    position: int
    """The sample from which to go on."""


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str = field(repr=False)
    """Empty when no speech was heard."""
    language: str
    """A code such as "en". Empty when there was no speech to tell it from."""
    seconds: float
    """The length of the recording."""


class AudioError(Exception):
    """A recording is not transcribed. The message is a clause for its sender, such as "it holds no sound"."""


class LongRecordingError(Exception):
    """A recording is too long to be treated as a note: `Transcriber.batches` takes it."""
