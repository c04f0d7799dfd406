"""The result of transcribing a recording, and the error if it cannot be transcribed."""

from dataclasses import dataclass, field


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
