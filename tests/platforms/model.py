"""A fake model behind OpenAI's chat completions API."""

import asyncio
import inspect
import itertools
import json
import re
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.platforms.loopback import LoopbackServer, changed, until

USAGE = {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}


@dataclass(frozen=True)
class Failure:
    status: int
    code: str = "server_error"
    retry_after: int | None = None
    message: str = "It failed on:"
    """The prompt follows it, since real providers quote the request too."""
    is_llama_cpp: bool = False
    """Its server has the status as the error's code, and names the error only in its type."""


LLAMA_CPP_OVERFLOW = Failure(400, "exceed_context_size_error", message="request exceeds the context", is_llama_cpp=True)
LLAMA_CPP_NO_PICTURES = Failure(500, message="image input is not supported - hint:", is_llama_cpp=True)


class Call:
    """As a chunk, or a whole answer: the model calls a tool. `raw` takes the place of well-formed arguments."""

    _ids = itertools.count()

    def __init__(self, tool, /, raw=None, **arguments):
        self.function = {"name": tool, "arguments": raw or json.dumps(arguments)}

    def wire(self, index):
        return {"index": index, "id": f"call_{next(self._ids)}", "type": "function", "function": self.function}


class BrokenStream:
    """As a chunk: the connection breaks here."""


class NoFinish:
    """As a chunk: the stream ends here in good order, but without a finish reason or a token count."""


@dataclass(frozen=True)
class Finish:
    """As the last chunk: the finish reason, such as "length"."""

    reason: str


class Request:
    def __init__(self, body):
        self.body = body
        self.messages = body["messages"]
        self.everything = json.dumps(body, ensure_ascii=False)
        self.tools = [each["function"]["name"] for each in body.get("tools", ())]
        fresh = itertools.takewhile(lambda each: each["role"] != "assistant", reversed(self.messages))
        self.results = [each["content"] for each in fresh if each["role"] == "tool"][::-1]
        content = self.messages[-1]["content"]
        self.prompt = content if isinstance(content, str) else "\n".join(each.get("text", "") for each in content)


def echo(request):
    """Answers with what the tags or the tools' results hold, so that a test can tell which answer is which."""
    if request.results:
        return "Result: " + " + ".join(request.results)
    bodies = re.findall(r"<channel [^>]*>\n(.*?)\n</channel>", request.prompt, re.DOTALL)
    return "Heard: " + " + ".join(bodies)


class Model(LoopbackServer):
    """Answers from `script` while that lasts, and then with `default`.

    An answer is a text, None for an empty one, a `Failure`, a function of the request that gives one of these, or a
    list of chunks. A chunk is a text, a `Call`, an `asyncio.Event` to wait for, `BrokenStream`, `NoFinish` or a
    `Finish`. With `ollama_window` set, it also answers Ollama's questions about the loaded model "qwen3".
    """

    def __init__(self):
        self.requests = []
        self.script = deque()
        self.default = echo
        self.busy = 0
        self.most_busy = 0
        self.ollama_window = None
        self._is_loaded = False

    def routes(self):
        return [
            web.post("/v1/chat/completions", self._complete),
            web.post("/api/generate", self._load),
            web.get("/api/ps", self._loaded_models),
        ]

    def settings(self):
        return {"name": "openai-chat:fake", "base_url": f"{self.url}/v1", "api_key": "fake-model-key"}

    def will_answer(self, *answers):
        self.script.extend(answers)

    def will_stall(self, then="At last."):
        """The next request is answered once the event that this returns is set."""
        self.will_answer([event := asyncio.Event(), then])
        return event

    def saw(self, text):
        return any(text in request.everything for request in self.requests)

    async def asked(self, containing="", seconds=30):
        return await until(lambda: next((each for each in self.requests if containing in each.prompt), None), seconds)

    async def _load(self, http):
        self._is_loaded = True
        return web.json_response({"model": (await http.json())["model"], "response": "", "done": True})

    async def _loaded_models(self, _):
        if self.ollama_window is None:
            raise web.HTTPNotFound
        loaded = {"name": "qwen3:latest", "model": "qwen3:latest", "context_length": self.ollama_window}
        return web.json_response({"models": [loaded] if self._is_loaded else []})

    async def _complete(self, http):
        self.requests.append(request := Request(await http.json()))
        self.busy += 1
        self.most_busy = max(self.most_busy, self.busy)
        changed()
        try:
            if not _calls_and_results_pair_up(request.messages):
                return web.json_response({"error": {"message": "calls and results do not pair up"}}, status=400)
            answer = self.script.popleft() if self.script else self.default
            answer = answer(request) if callable(answer) else answer
            answer = await answer if inspect.isawaitable(answer) else answer
            if isinstance(answer, Failure):
                code = answer.status if answer.is_llama_cpp else answer.code
                error = {"message": f"{answer.message} {request.prompt}", "type": answer.code, "code": code}
                headers = {"Retry-After": str(answer.retry_after)} if answer.retry_after else None
                return web.json_response({"error": error}, status=answer.status, headers=headers)
            chunks = answer if isinstance(answer, list) else [answer] if answer else []
            return await (self._stream(http, chunks) if request.body.get("stream") else self._whole(chunks))
        finally:
            self.busy -= 1

    async def _whole(self, chunks):
        for event in (each for each in chunks if isinstance(each, asyncio.Event)):
            await event.wait()
        content = "".join(each for each in chunks if isinstance(each, str)) or None
        calls = [each.wire(index) for index, each in enumerate(chunks) if isinstance(each, Call)] or None
        message = {"role": "assistant", "content": content, "tool_calls": calls}
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(chunks)}
        return web.json_response(_completion("chat.completion", choice) | USAGE)

    async def _stream(self, http, chunks):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)

        async def send(delta, finish=None):
            chunk = _completion("chat.completion.chunk", {"index": 0, "delta": delta, "finish_reason": finish})
            chunk |= USAGE if finish else {}
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())

        await send({"role": "assistant", "content": None})
        for index, chunk in enumerate(chunks):
            if chunk is BrokenStream:
                http.transport.abort()
                return response
            if chunk is NoFinish:
                return response
            if isinstance(chunk, asyncio.Event):
                await chunk.wait()
            elif not isinstance(chunk, Finish):
                await send({"tool_calls": [chunk.wire(index)]} if isinstance(chunk, Call) else {"content": chunk})
        await send({}, _finish_reason(chunks))
        await response.write(b"data: [DONE]\n\n")
        return response


def _finish_reason(chunks):
    if chunks and isinstance(chunks[-1], Finish):
        return chunks[-1].reason
    return "tool_calls" if any(isinstance(each, Call) for each in chunks) else "stop"


def _completion(kind, choice):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": "fake", "choices": [choice]}


def _calls_and_results_pair_up(messages):
    """As providers demand: each call is followed by exactly one result, and no result stands alone."""
    open_calls = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in open_calls:
                return False
            open_calls.remove(message["tool_call_id"])
        elif open_calls:
            return False
        else:
            open_calls = [call["id"] for call in message.get("tool_calls") or ()]
    return not open_calls
