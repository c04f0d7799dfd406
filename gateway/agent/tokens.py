"""Estimates how many tokens a request takes, since providers count only once it has been sent."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ToolCallPart

BYTES_PER_TOKEN = 3
"""About right for Chinese and for code, and a quarter too cautious for English prose."""


def estimated_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def text_of(messages: Sequence[ModelMessage]) -> str:
    """All the text in the messages, with the arguments of calls and without images."""
    parts = (part for message in messages for part in message.parts)
    contents = (part.args if isinstance(part, ToolCallPart) else getattr(part, "content", "") for part in parts)
    pieces = (piece for each in contents for piece in (each if isinstance(each, list) else [each]))
    return "".join(str(piece) for piece in pieces if isinstance(piece, str | dict))
