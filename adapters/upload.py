"""A file on its way to a platform."""

from dataclasses import dataclass, field

UPLOAD_SECONDS = 120
"""For the one request that carries a file's bytes."""


@dataclass(frozen=True)
class OutboundFile:
    """An attachment of an outbound message. It holds real values, so all of it is stored encrypted."""

    name: str = field(repr=False)
    media_type: str
    content: bytes = field(repr=False)
    is_voice: bool = False
    """An MP3 of speech, to be posted as a voice message where the platform has those."""
