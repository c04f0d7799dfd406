"""A fake provider that gives one answer in the wire formats of Anthropic, OpenAI (both APIs) and Google."""

import json

from aiohttp import web

from tests.platforms.loopback import LoopbackServer

ANSWER = "Hello, [EMAIL_ADDRESS_1]"
USAGE = {
    "messages": {
        "input_tokens": 1000,
        "cache_read_input_tokens": 20_000,
        "cache_creation_input_tokens": 4000,
        "cache_creation": {"ephemeral_5m_input_tokens": 4000, "ephemeral_1h_input_tokens": 0},
        "output_tokens": 500,
    },
    "responses": {
        "input_tokens": 12_000,
        "input_tokens_details": {"cached_tokens": 8000, "cache_write_tokens": 3000},
        "output_tokens": 700,
        "output_tokens_details": {"reasoning_tokens": 200},
        "total_tokens": 12_700,
    },
    "completions": {
        "prompt_tokens": 12_000,
        "prompt_tokens_details": {"cached_tokens": 8000},
        "completion_tokens": 700,
        "total_tokens": 12_700,
    },
    "google": {
        "promptTokenCount": 10_000,
        "cachedContentTokenCount": 6000,
        "candidatesTokenCount": 300,
        "thoughtsTokenCount": 900,
        "totalTokenCount": 11_200,
    },
}


def _messages():
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": USAGE["messages"]}
    return message | {"content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"}, [
        {
            "type": "message_start",
            "message": message | {"content": [], "usage": message["usage"] | {"output_tokens": 1}},
        },
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": ANSWER}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 500}},
        {"type": "message_stop"},
    ]


def _responses():
    item = {"id": "m", "type": "message", "role": "assistant", "content": [], "status": "completed"}
    begun = {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": [], "status": "in_progress"}
    output = [item | {"content": [{"type": "output_text", "text": ANSWER, "annotations": []}]}]
    whole = begun | {"status": "completed", "output": output, "usage": USAGE["responses"]}
    place = {"item_id": "m", "output_index": 0, "content_index": 0}
    return whole, [
        {"type": "response.created", "response": begun},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_text.delta", "delta": ANSWER, "logprobs": [], **place},
        {"type": "response.completed", "response": whole},
    ]


def _completions():
    whole = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "usage": USAGE["completions"]}
    chunk = whole | {"object": "chat.completion.chunk"}
    said = {"role": "assistant", "content": ANSWER}
    return whole | {"choices": [{"index": 0, "message": said, "finish_reason": "stop"}]}, [
        chunk | {"choices": [{"index": 0, "delta": said, "finish_reason": "stop"}], "usage": None},
        chunk | {"choices": []},
    ]


def _google():
    def reply(text, usage, **more):
        return {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, **more}],
            "usageMetadata": usage,
        }

    return reply(ANSWER, USAGE["google"], finishReason="STOP"), [
        reply(ANSWER[:3], {"promptTokenCount": 10_000, "totalTokenCount": 10_000}),
        reply(ANSWER[3:], USAGE["google"], finishReason="STOP"),
    ]


_REPLIES = {"messages": _messages, "responses": _responses, "completions": _completions, "enerateContent": _google}


class Provider(LoopbackServer):
    """`requests` holds the headers and body of each as text, `bodies` the JSON, `streamed` how it was answered."""

    def __init__(self):
        self.requests = []
        self.bodies = []
        self.streamed = []

    def routes(self):
        return [web.post("/{path:.*}", self._answer)]

    async def _answer(self, request):
        self.requests.append(f"{dict(request.headers)} {await request.text()}")
        self.bodies.append(body := await request.json())
        self.streamed.append(bool(body.get("stream") or "streamGenerateContent" in request.path))
        [(whole, events)] = [reply() for ending, reply in _REPLIES.items() if request.path.endswith(ending)]
        if not self.streamed[-1]:
            return web.json_response(whole)
        named = (f"event: {each['type']}\n" if "type" in each else "" for each in events)
        text = "".join(f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, events, strict=True))
        return web.Response(text=text, content_type="text/event-stream")
