"""Stands in for the judge while stored traffic is replayed, so that the cost is known before anything is spent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gates.decision import Decision
from gates.rules.judging import (
    Judged,
    NoRuling,
    Question,
    Topic,
    Unjudged,
    apply_ruling,
    earlier_rulings,
    question_about,
)
from gates.rules.settings import Rule
from gateway.domain.usage import Total
from gateway.runtime.live_config import Snapshot
from gateway.store.database import Store


@dataclass
class Rulings:
    """Replay once to fill `open`, call `ask`, and replay again. Until then, an open question counts as no match."""

    in_force: Sequence[Rule] = ()
    """What the judge said of these rules when a text was new is not asked again."""
    unchanged: Sequence[Rule] = ()
    """These cannot make a difference, so they are never asked about."""
    open: list[tuple[Question, ...]] = field(default_factory=list)
    """The requests that are needed."""
    _answers: dict[tuple[str, str, Topic], bool | None] = field(default_factory=dict)
    """By text, kind and topic. None while it is open, or if the judge gave no answer."""

    def apply(self, texts: Sequence[Unjudged], stored: Decision) -> tuple[list[Judged], bool]:
        """For the parts of one message. Also says whether every ruling is known."""
        about = {rule.name: rule.about for rule in self.in_force}
        request = []
        judgements = []
        is_certain = True
        for text in texts:
            question = question_about(text)
            earlier = earlier_rulings(stored, question.kind)
            answers: dict[Topic, bool | None] = {}
            for gate, topic in zip(text.gates, question.topics, strict=True):
                if gate.name in earlier and about.get(topic.name) == topic.about:
                    answers[topic] = earlier[gate.name]
                elif gate.rule not in self.unchanged:
                    answers[topic] = self._answers.get((question.text, question.kind, topic))
            unknown = [topic for topic, answer in answers.items() if answer is None]
            if new := tuple(each for each in unknown if (question.text, question.kind, each) not in self._answers):
                request.append(replace(question, topics=new))
                self._answers |= {(question.text, question.kind, each): None for each in new}
            is_certain = is_certain and not unknown
            judgements.append(apply_ruling(text, {topic.name for topic, answer in answers.items() if answer}))
        if request:
            self.open.append(tuple(request))
        return judgements, is_certain

    async def ask(self, store: Store, snapshot: Snapshot) -> Total:
        """Returns what it cost."""
        from gateway.admin.judging import ask_judge

        asked = await ask_judge(store, snapshot, self.open)
        for request, rulings in zip(self.open, asked.rulings, strict=True):
            for question, ruling in zip(request, rulings, strict=True):
                if not isinstance(ruling, NoRuling):
                    self._answers |= {
                        (question.text, question.kind, each): each.name in ruling for each in question.topics
                    }
        self.open = []
        return asked.total
