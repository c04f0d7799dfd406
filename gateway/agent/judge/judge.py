"""Asks the judge's model. Whatever goes wrong becomes a `NoRuling`, which holds the text."""

import logging
from collections.abc import Sequence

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
log = logging.getLogger(__name__)


class JudgeModels:
    """Owns a client for each model that has been the judge. None is made until it is needed."""

    def __init__(self) -> None:
        self._clients: dict[ModelSettings, ModelClient] = {}
        self._loading = anyio.Lock()

    async def ask(self, config: Config, questions: Sequence[Question], meter: Meter) -> list[Ruling]:
        request = JudgeRequest(questions)
        prompt = Prompt(request.instructions, [ModelRequest([UserPromptPart(request.data)])])
        try:
            client = await self._client(config)
            with anyio.fail_after(config.judge.timeout_seconds):
                response = await client.ask(prompt, meter)
        except Exception as error:
            return [_no_ruling(first_cause(error))] * len(questions)
        if (response.provider_details or {}).get("shortened_message"):  # a local model read only its two ends
            return [NoRuling("could not read so long a text")] * len(questions)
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
        return NoRuling("could not read so long a text")
    log.warning("The judge failed: %s", cause if isinstance(cause, ConfigError) else error_name(cause))
    return NoRuling("failed")
