"""A model as judge. It reads the case as the agent's model did: with placeholders."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import anyio
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings as RequestSettings
from pydantic_evals import evaluators

from gateway.agent.cost.meter import MeteredRequest
from gateway.agent.models import load_model
from gateway.agent.settings import ModelSettings
from gateway.agent.tokens import text_of
from gateway.common.errors import ConfigError
from gateway.config.model import Config
from gateway.domain.usage import Usage
from gateway.evals.graders import Context, Grader, NonEmpty, outcome_of

JUDGE_SECONDS = 300


@dataclass(frozen=True)
class Judge:
    config: Config
    settings: ModelSettings
    model: Model


class _Counted(WrapperModel):
    """Records a judge's usage, which Pydantic Evals does not report."""

    def __init__(self, judge: Judge, requests: list[Usage]) -> None:
        super().__init__(judge.model)
        self._judge = judge
        self._requests = requests

    async def request(self, messages: list[ModelMessage], *arguments: Any, **keys: Any) -> ModelResponse:
        metered = MeteredRequest(partial(text_of, messages))
        try:
            with metered:
                metered.response = await super().request(messages, *arguments, **keys)
                metered.whole = True
                return metered.response
        finally:
            self._requests.append(metered.usage(self._judge.config, self._judge.settings, "", "judging"))


@dataclass(repr=False)
class LLMJudge(Grader):
    rubric: NonEmpty
    model: str | None = None
    include_input: bool = False
    include_expected_output: bool = False
    model_settings: dict[str, Any] = field(default_factory=dict)

    async def evaluate(self, ctx: Context) -> Any:
        outcome = outcome_of(ctx)
        talk = [line for each in outcome.exchanges for line in (f"Sender: {each.said}", f"Assistant: {each.replied}")]
        redacted = replace(
            ctx,
            inputs="\n\n".join(talk[:-1]),
            output=outcome.exchanges[-1].replied,
            expected_output=ctx.expected_output and outcome.redacted[ctx.expected_output],
        )
        judge = evaluators.LLMJudge(
            outcome.redacted[self.rubric],
            _Counted(ctx.attributes["judges"][self.model], outcome.judging),
            include_input=self.include_input,
            include_expected_output=self.include_expected_output and ctx.expected_output is not None,
            model_settings=cast(RequestSettings, self.model_settings),
        )
        with anyio.fail_after(JUDGE_SECONDS):
            return await judge.evaluate(redacted)


def load_judge(config: Config, name: str | None) -> Judge:
    """Imports the provider's SDK, so call it from a worker thread.

    A model of the configured provider is reached at the configured address, with its key.
    """
    if (settings := config.model.for_agent(name)).is_local:
        raise ConfigError("The local model is too weak for LLMJudge. Name another, with --judge provider:model.")
    if not all(settings.name.partition(":")):
        raise ConfigError(f'Write the judge "{name}" as provider:model, such as openai-chat:some-model.')
    try:
        return Judge(config, settings, load_model(config, settings, ()))
    except ConfigError as error:
        raise ConfigError(f"The judge {settings.name} cannot be used: {error}") from None
