"""Keeps reasoning out of drafts, for a model whose template opens it in the prompt.

Only the closing tag gives such reasoning away, by when a draft would have shown it.
"""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

import anyio

from gateway.agent.model_markup import has_unopened_reasoning
from gateway.agent.settings import ModelSettings

GUARDED_ANSWERS = 10
_KNOWN_BY_NAME = re.compile(r"deepseek-r1|qwq|qwen.*thinking", re.IGNORECASE)
_HOW_REASONING_BEGINS = re.compile(
    r"\s*+(?:(?:okay|ok|alright|hmm|so|first|wait)[,.]|the user\b|we (?:need|are|have)\b|i need\b|let me\b|let's\b"
    r"|thinking process|好的?，|嗯|首先|用[户戶])",
    re.IGNORECASE,
)


class ReasoningGuard:
    """Owns what has been learnt of one model. An empty file in the data folder carries that over a restart."""

    def __init__(self, settings: ModelSettings, data_folder: Path | None) -> None:
        """Reads the disk, so call it from a worker thread."""
        model = hashlib.sha256(f"{settings.base_url} {settings.name}".encode()).hexdigest()[:16]
        self._file = data_folder / f"reasons-first-{model}" if data_folder else None
        self._is_noted = bool(self._file and self._file.exists())
        self._has_answered = False
        self._guarded_answers = GUARDED_ANSWERS if self._is_noted else int(bool(_KNOWN_BY_NAME.search(settings.name)))
        """For so many more answers, text is taken for reasoning until a tag closes it."""

    def may_show(self, written: str) -> bool:
        is_suspect = self._guarded_answers or (not self._has_answered and _HOW_REASONING_BEGINS.match(written))
        return not is_suspect or has_unopened_reasoning(written)

    def note_separate_reasoning(self) -> None:
        """The server takes the reasoning out of the text."""
        self._guarded_answers = 0
        self._has_answered = True

    async def note_answer(self, written: str) -> None:
        if not written:
            return
        self._has_answered = True
        self._guarded_answers = (
            GUARDED_ANSWERS if has_unopened_reasoning(written) else max(self._guarded_answers - 1, 0)
        )
        if self._file and self._is_noted != bool(self._guarded_answers):
            self._is_noted = not self._is_noted
            with suppress(OSError):  # then it is learnt again after the next start
                await anyio.to_thread.run_sync(self._file.touch if self._is_noted else self._file.unlink)
