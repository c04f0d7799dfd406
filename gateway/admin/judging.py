"""The judge for an admin's trials: `check`, a preview and a replay. Their cost counts against the total budget."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

import anyio
from pydantic_ai.usage import RequestUsage

from gates.pipeline import Pipeline
from gates.rules.judging import NoRuling, Question, Ruling, topic_of
from gateway.agent.cost import budgets
from gateway.agent.cost.ledger import RunningTotal
from gateway.agent.cost.meter import Meter, MeteredRequest
from gateway.agent.judge.judge import JudgeModels
from gateway.agent.judge.request import JudgeRequest
from gateway.agent.settings import ModelSettings
from gateway.agent.tokens import estimated_tokens
from gateway.agent.turn import Turn
from gateway.config.model import Config
from gateway.config.prices import cost_of, is_free, price_of
from gateway.config.problems import located
from gateway.domain.usage import Total, dollars, today
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.store.database import Store
from gateway.store.spending import Payer

AT_ONCE = 4
_NO_MESSAGE = 0
_ADMINS = Payer(channel="admin", chat_id="", user_id="", direct=False)


@dataclass(frozen=True)
class Asked:
    rulings: list[list[Ruling]]
    """For each request, the ruling on each of its questions."""
    total: Total


class _AdminMeter(Meter):
    """Charges requests that no message caused."""

    @asynccontextmanager
    async def request(self, model: ModelSettings, sent: Callable[[], str]) -> AsyncIterator[MeteredRequest]:
        config = self.live.config
        price = price_of(config, model)
        if price is None or not is_free(price):
            budgets.refuse_if_used_up(await self.store.run(lambda tx: budgets.overall(tx, config)), config.timezone)
        metered = MeteredRequest(sent)
        try:
            with metered:
                yield metered
        finally:
            usage = metered.usage(config, model, "judge", self.purpose)
            self.running.add(usage)
            with anyio.CancelScope(shield=True):
                await self.store.run(lambda tx: tx.spending.add(_NO_MESSAGE, _ADMINS, today(config.timezone), [usage]))


async def ask_judge(store: Store, snapshot: Snapshot, requests: Sequence[Sequence[Question]]) -> Asked:
    async def ask(index: int) -> None:
        async with limit:
            meter = _AdminMeter(store, LiveConfig(snapshot), spent, Turn(), "judging")
            rulings[index] = await models.ask(snapshot.config, requests[index], meter)

    rulings: list[list[Ruling]] = [[] for _ in requests]
    models = JudgeModels()
    spent = RunningTotal()
    limit = anyio.Semaphore(AT_ONCE)
    try:
        async with anyio.create_task_group() as tasks:
            for index in range(len(requests)):
                tasks.start_soon(ask, index)
    finally:
        with anyio.CancelScope(shield=True):
            await models.aclose()
    return Asked(rulings, spent.total)


def estimate(config: Config, requests: Sequence[Sequence[Question]]) -> str:
    """What asking would cost, as a sentence. It may load the list of prices, so call it from a worker thread."""
    model = config.model.for_agent(config.judge.model)
    price = price_of(config, model)
    used = [
        RequestUsage(
            input_tokens=estimated_tokens(each.instructions + each.data),
            output_tokens=estimated_tokens(each.expected_answer),
        )
        for each in map(JudgeRequest, requests)
    ]
    count = f"{len(used):,} request{'' if len(used) == 1 else 's'} to {model.name}"
    if price is None:
        return f"Judging takes {count}, with about {sum(each.total_tokens for each in used):,} tokens. It has no price."
    return f"Judging takes {count}, and costs about {dollars(sum(cost_of(price, each) or 0 for each in used))}."


@dataclass(frozen=True)
class ExampleTest:
    """One example of a rule with `about`. The judge is given the rule's other examples, and not this one."""

    rule: int
    position: int
    question: Question
    matches: bool

    def failure(self, config: Config, ruling: Ruling) -> str:
        """Empty if the judge agrees with the example."""
        if isinstance(ruling, NoRuling):
            problem = f"the judge {ruling.why}"
        elif bool(ruling) != self.matches:
            does = "does not apply" if self.matches else "applies"
            problem = f"the judge says that the rule {does} to this example: reword `about`, or name a stronger judge"
        else:
            return ""
        return located(config.file, ("gates", "rules", self.rule, "examples", self.position), problem)


def example_tests(pipeline: Pipeline) -> list[ExampleTest]:
    tests = []
    for index, gate in enumerate(pipeline.rules):
        examples = gate.guiding_examples if gate.rule.about and gate.rule.enabled else {}
        for position, (text, matches) in examples.items():
            others = tuple(each for other, each in examples.items() if other != position)
            topic = replace(topic_of(gate), examples=others)
            question = Question(text, gate.part_of(gate.rule.examples[position]), (topic,))
            tests.append(ExampleTest(index, position, question, matches))
    return tests
