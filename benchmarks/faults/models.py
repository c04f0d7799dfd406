"""The agent's model and the judge. Both fail now and then, and search each request for planted values."""

import asyncio
import itertools
import json
import re
from dataclasses import dataclass

import anyio

from benchmarks.faults import planted, script
from tests.gateway.judging import Judge
from tests.platforms.model import BrokenStream, Call, Failure, Model

MODEL_FAULTS = ("429", "500", "hang", "broken stream", "slow stream")
JUDGE_FAULTS = ("500", "unreadable answer")
OPENING = "Let me see."
SIGN_IN = "mcp__mail__sign_in"
LOOKUP = "mcp__mail__lookup"


class Pause(asyncio.Event):
    """As a chunk: long enough for a draft to be posted."""

    async def wait(self):
        await anyio.sleep(2)


class Watching:
    """For a `Model`. `tokens` are further values to look for."""

    def __init__(self, happened, tokens, **more):
        super().__init__(**more)
        self.default = self._answer
        self.fault_sequence = itertools.repeat(None)
        self.leaks = set()
        self.asked_count = 0
        self._happened = happened
        self._tokens = tokens

    def _read(self, request):
        found = planted.found_in(request.everything.encode(), self._tokens)
        self.leaks |= {f"{each} in a request to the {self.role}" for each in found}
        self.requests.clear()
        self.asked_count += 1

    def _next_fault(self):
        if kind := next(self.fault_sequence):
            self._happened[f"{self.role}: {kind}"] += 1
        return kind


@dataclass(frozen=True)
class Asked:
    """One message of a turn, as the model reads it."""

    number: int
    words: str
    """Its first line, after the number."""
    tag: str


class FlakyModel(Watching, Model):
    """Makes the tool calls that the turn's messages ask for, and then repeats the first line of each."""

    role = "model"

    def __init__(self, happened, tokens):
        super().__init__(happened, tokens)
        self.seconds = 0
        self.open = asyncio.Event()
        """While it is clear, every request waits."""
        self.open.set()
        self.is_down = False
        self.parked = set()
        """The messages whose turn waited for a sign-in, so that later ones could go first."""
        self.code_words = set()
        """Those of the documents that a search has found."""

    async def _answer(self, request):
        self._read(request)
        await self.open.wait()
        await anyio.sleep(self.seconds)
        if self.is_down:
            self._happened["model: 503"] += 1
            return Failure(503)
        for result in request.results:
            self.code_words.update(script.CODE_WORD.findall(result))
        asked, called = _turn_of(request)
        calls = self._calls(asked, called, request.tools)
        answer = calls or ["\n\n".join(map(_repeated, asked)) or "Nothing to repeat."]
        match kind := self._next_fault():
            case "429" | "500":
                return Failure(int(kind), retry_after=1)
            case "hang":
                return [asyncio.Event()]
            case "broken stream":
                return [OPENING, BrokenStream]
            case "slow stream":
                return [f"{OPENING}\n\n", Pause(), *answer]
        return answer

    def _calls(self, asked, called, offered):
        calls = [] if called else [call for each in asked if (call := _call_for(each))]
        wanting_mail = [each for each in asked if each.words == script.MAIL]
        if wanting_mail and LOOKUP in offered and LOOKUP not in called:
            calls += [Call(LOOKUP, key=f"m{each.number}") for each in wanting_mail]
        elif wanting_mail and SIGN_IN in offered and not called:
            self.parked.update(each.number for each in asked)
            calls.append(Call(SIGN_IN))
        return calls


class FlakyJudge(Watching, Judge):
    role = "judge"

    def __init__(self, happened, tokens):
        super().__init__(happened, tokens, pay=script.PAY, threats="or else")

    def _answer(self, request):
        self._read(request)
        for question in json.loads(request.prompt).values():
            self._happened.update(f"judged: {topic}" for topic in question["topics"])
        match self._next_fault():
            case "500":
                return Failure(500)
            case "unreadable answer":
                return "It depends."
        return self.by_words(request)


def _turn_of(request):
    """The messages of the last prompt, and the names of the tools that have been called since."""
    start = max(index for index, each in enumerate(request.messages) if each["role"] == "user")
    prompt = request.messages[start]["content"]
    prompt = prompt if isinstance(prompt, str) else "\n".join(each["text"] for each in prompt)
    prompt = re.sub(r"(?s)<quoted\b.*?</quoted>\n", "", prompt)
    tags = re.finditer(r"(?s)<channel [^>]*>\n[^\n]*?\bm(\d+) ([^\n]*).*?</channel>", prompt)
    called = {call["function"]["name"] for each in request.messages[start:] for call in each.get("tool_calls") or ()}
    return [Asked(int(tag[1]), tag[2], tag[0]) for tag in tags], called


def _call_for(asked):
    if asked.words in (script.CHARGE, script.FATAL_CHARGE):
        return Call("mcp__ledger__charge", number=asked.number, fatal=asked.words == script.FATAL_CHARGE)
    if asked.words.startswith(script.SEARCH):
        return Call("search_knowledge", query=asked.words.removeprefix(script.SEARCH))
    if table := re.search(r'<attachment [^>]*table="(\w+)"', asked.tag):
        return Call("send_file", name=f"m{asked.number}.csv", sql=f"SELECT * FROM {table[1]}")
    if text := re.search(r"(?s)<attachment [^>]*>\n(.*)\n</attachment>", asked.tag):
        return Call("send_file", name=f"m{asked.number}.txt", content=text[1])
    return None


def _repeated(asked):
    made_up = f" Take {planted.CARD.spelling}." if asked.words == script.MAKE_UP_A_CARD else ""
    return f"m{asked.number} {asked.words}{made_up}"
