"""The small model that answers on a first run, with no account or key. It is too weak for tools and is shown none."""

import threading
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import ctranslate2
from pydantic_ai import RunContext
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ModelResponseStreamEvent,
    SystemPromptPart,
    TextContent,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage
from tokenizers.decoders import DecodeStream

from adapters.on_demand import OnDemand
from adapters.threads import in_thread, model_threads, start_thread
from gateway.agent.local_prompt import ChatTemplate
from gateway.common.clock import now

INSTRUCTIONS = (
    "You are Gatehouse, a helpful AI assistant. People write to you in a chat. You answer questions, acknowledge "
    "requests and comment on what people tell you, in a friendly sentence or two."
)
MAX_OUTPUT_TOKENS = 256


class _Weights:
    """What takes memory: the tokenizers, and the weights in their engine."""

    def __init__(self, folder: Path) -> None:
        self.template = ChatTemplate(folder)
        self.generator = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=model_threads())


class LocalModel(Model):
    """Answers with the weights in a folder from `gateway.weights.chat`, which it loads when it is asked."""

    _announces_lookalike_notes = False  # That paragraph of Pydantic AI's would only confuse a model this small.

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._name = folder.name.replace("--", "/")
        self._weights = OnDemand(partial(_Weights, folder))
        self._busy = threading.Lock()

    @property
    def model_name(self) -> str:
        return self._name

    @property
    def system(self) -> str:
        return "local"

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        async with self.request_stream(messages, model_settings, model_request_parameters) as answer:
            async for _ in answer:
                pass
            return answer.get()

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        settings, parameters = self.prepare_request(model_settings, model_request_parameters)
        turns = list(_turns(messages))
        instructions = [text for role, text in turns if role == "system"]
        instructions += [part.content for part in self._get_instruction_parts(messages, parameters) or ()]
        talk = [turn for turn in turns if turn[0] != "system"]
        prompt = await in_thread(lambda: self._weights.get().template.prompt("\n\n".join(instructions), talk))
        limit = min((settings or {}).get("max_tokens") or MAX_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS)

        answer = _Answer(parameters, self, prompt.tokens, limit)
        answer.provider_details = {"shortened_message": True} if prompt.shortens_last_turn else None
        try:
            yield answer
        finally:
            answer.stop.set()

    def _write(self, answer: "_Answer", deltas: SimpleQueue[str | None]) -> None:
        """Puts the text of each token in `deltas`, and None after the last."""
        decoder = DecodeStream(skip_special_tokens=True)

        def on_token(step: Any) -> bool:
            deltas.put(decoder.step(weights.template.tokenizer, step.token_id) or "")
            return answer.stop.is_set()

        try:
            with self._weights.in_use(), self._busy:
                if not answer.stop.is_set():
                    weights = self._weights.get()
                    weights.generator.generate_batch(
                        [answer.prompt],
                        include_prompt_in_result=False,
                        min_length=1,
                        max_length=answer.limit,
                        repetition_penalty=1.1,
                        # No instruction keeps it from copying the tag. The " <" of "a < b" is another token.
                        suppress_sequences=[["<"], ["</"]],
                        callback=on_token,
                    )
        finally:
            deltas.put(None)


@dataclass
class _Answer(StreamedResponse):
    model: LocalModel
    prompt: list[str] = field(repr=False)
    limit: int
    stop: threading.Event = field(default_factory=threading.Event)
    started: datetime = field(default_factory=now)

    async def _get_event_iterator(self) -> AsyncIterator[ModelResponseStreamEvent]:
        deltas: SimpleQueue[str | None] = SimpleQueue()
        writing = start_thread(self.model._write, self, deltas)
        self._usage = RequestUsage(input_tokens=len(self.prompt))
        while (delta := await in_thread(deltas.get)) is not None:
            self._usage += RequestUsage(output_tokens=1)
            if delta:
                for event in self._parts_manager.handle_text_delta(vendor_part_id="text", content=delta):
                    yield event
        await in_thread(writing.result)
        self.finish_reason = "length" if self._usage.output_tokens >= self.limit else "stop"

    async def close_stream(self) -> None:
        self.stop.set()

    @property
    def model_name(self) -> str:
        return self.model.model_name

    @property
    def provider_name(self) -> str:
        return self.model.system

    @property
    def provider_url(self) -> None:
        return None

    @property
    def timestamp(self) -> datetime:
        return self.started


def _turns(messages: list[ModelMessage]) -> Iterator[tuple[str, str]]:
    """Roles and texts. Tool calls and thoughts, which another model may have left in the history, are skipped."""
    for message in messages:
        for part in message.parts:
            match part:
                case SystemPromptPart():
                    yield "system", part.content
                case UserPromptPart():
                    items = [part.content] if isinstance(part.content, str) else part.content
                    yield "user", "\n".join(map(_text, items))
                case TextPart():
                    yield "assistant", part.content


def _text(item: object) -> str:
    text = item.content if isinstance(item, TextContent) else item
    return text if isinstance(text, str) else "[A file that this model cannot read.]"
