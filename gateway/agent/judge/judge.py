"""Asks the judge's model. Whatever goes wrong becomes a `NoRuling`, which holds the text."""

import logging
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import anyio
from pydantic_ai.messages import ModelRequest, UserPromptPart

from adapters.threads import in_thread
from gates.rules.judging import NoRuling, Question, Ruling
from gateway.agent.clients import close_model
from gateway.agent.cost.budgets import OverBudgetError
from gateway.agent.cost.ledger import RunningTotal
from gateway.agent.cost.meter import Meter
from gateway.agent.endpoint import Endpoint, Prompt
from gateway.agent.judge.request import JudgeRequest
from gateway.agent.model_client import ModelClient
from gateway.agent.model_errors import error_name, is_overflow
from gateway.agent.models import load_model
from gateway.agent.settings import ModelSettings
from gateway.agent.turn import Turn
from gateway.common.errors import ConfigError
from gateway.common.logs import first_cause
from gateway.config.model import Config
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError
from gateway.store.inbox import InboxItem

ATTEMPTS = 2
MOST_HALVINGS = 4
OVERLAP = 500
"""Characters on each side of a cut that both halves get, so that the judge reads the sentence there whole."""
TOO_LONG = NoRuling("could not read so long a text")
log = logging.getLogger(__name__)


class JudgeModels:
    """Owns a client for each model that has been the judge. None is made until it is needed."""

    def __init__(self) -> None:
        self._clients: dict[ModelSettings, ModelClient] = {}
        self._loading = anyio.Lock()

    async def ask(self, config: Config, questions: Sequence[Question], meter: Meter) -> list[Ruling]:
        """In one request, unless that is too long for the judge."""
        return await self._ask_in_halves(config, questions, meter, MOST_HALVINGS)

    async def _ask_in_halves(
        self, config: Config, questions: Sequence[Question], meter: Meter, halvings: int
    ) -> list[Ruling]:
        rulings = await self._ask_once(config, questions, meter)
        if TOO_LONG not in rulings or not halvings or sum(len(each.text) for each in questions) < 4 * OVERLAP:
            return rulings
        ask = partial(self._ask_in_halves, config, meter=meter, halvings=halvings - 1)
        first, second = _halves(questions)
        earlier = await ask(first)
        if failure := next((each for each in earlier if isinstance(each, NoRuling)), None):
            return [failure] * len(questions)
        later = await ask(second)
        return [*earlier[:-1], _joined(earlier[-1], later[0]), *later[1:]]

    async def _ask_once(self, config: Config, questions: Sequence[Question], meter: Meter) -> list[Ruling]:
        request = JudgeRequest(questions)
        prompt = Prompt(request.instructions, [ModelRequest([UserPromptPart(request.data)])])
        try:
            client = await self._client(config)
            with anyio.fail_after(config.judge.timeout_seconds):
                response = await client.ask(prompt, meter)
        except Exception as error:
            return [_no_ruling(first_cause(error))] * len(questions)
        if (response.provider_details or {}).get("shortened_message"):  # a local model read only its two ends
            return [TOO_LONG] * len(questions)
        try:
            return list(request.rulings(response.text or ""))
        except ValueError:
            log.warning("The judge gave an answer that could not be read. A stronger model may be needed: see [judge].")
            return [NoRuling("gave an answer that could not be read")] * len(questions)

    async def aclose(self) -> None:
        while self._clients:
            for endpoint in self._clients.popitem()[1].endpoints:
                await close_model(endpoint.model)

    async def _client(self, config: Config) -> ModelClient:
        settings = config.model.for_agent(config.judge.model)
        async with self._loading:
            if settings not in self._clients:
                self._clients[settings] = await in_thread(_load, config, settings)
            return self._clients[settings]


class LiveJudge:
    """The daemon's judge. It charges each request to the message that caused it, within that message's budgets."""

    def __init__(self, store: Store, live: LiveConfig, spent: RunningTotal) -> None:
        self._store = store
        self._live = live
        self._spent = spent
        self.models = JudgeModels()

    async def rule(self, questions: Sequence[Question], cause: InboxItem) -> list[Ruling]:
        meter = Meter(self._store, self._live, self._spent, Turn([cause]), "judging")
        return await self.models.ask(self._live.config, questions, meter)


def _halves(questions: Sequence[Question]) -> tuple[list[Question], list[Question]]:
    """Of equal length. The text in the middle is cut in two: it ends the first half, and begins the second."""
    ends = list(accumulate(len(each.text) for each in questions))
    index = bisect_left(ends, ends[-1] // 2)
    middle = questions[index]
    cut = len(middle.text) - (ends[index] - ends[-1] // 2)
    beginning = replace(middle, text=middle.text[: cut + OVERLAP])
    end = replace(middle, text=middle.text[max(cut - OVERLAP, 0) :])
    return [*questions[:index], beginning], [end, *questions[index + 1 :]]


def _joined(first: Ruling, second: Ruling) -> Ruling:
    """A rule applies to a text if it applies to either half."""
    if isinstance(first, NoRuling):
        return first
    return second if isinstance(second, NoRuling) else {*first, *second}


def _load(config: Config, settings: ModelSettings) -> ModelClient:
    chain = (each.model_copy(update={"attempts": min(each.attempts, ATTEMPTS)}) for each in settings.chain)
    return ModelClient([Endpoint(load_model(config, each, ("judge", "model")), each) for each in chain])


def _no_ruling(cause: BaseException) -> NoRuling:
    match cause:
        case StoreError():  # that says nothing about the text, which is screened again later
            raise cause
        case OverBudgetError():
            return NoRuling("is over budget")
        case TimeoutError():
            return NoRuling("was late")
    if is_overflow(cause):
        return TOO_LONG
    log.warning("The judge failed: %s", cause if isinstance(cause, ConfigError) else error_name(cause))
    return NoRuling("failed")
