"""Tries a made-up message on the gates, as the first of a conversation of its own."""

from dataclasses import dataclass, replace
from importlib import import_module

from adapters.threads import in_thread
from gates.decision import Decision
from gates.pipeline import Pipeline, Screening, sanitised
from gates.redaction.finding import Finding
from gates.redaction.marked import counting
from gates.rules.judging import NoRuling, Unjudged, apply_ruling, question_about
from gates.sample import Sample
from gates.sources import Direction, Source
from gates.verdict import Candidate, Facts
from gateway.config.model import Config
from gateway.domain.envelope import escape
from gateway.runtime.live_config import Snapshot
from gateway.store.database import Store


@dataclass(frozen=True)
class DryRun:
    decision: Decision
    text: str | None
    """What the model would read, without the tag."""
    findings: tuple[Finding, ...]
    """In the text as it was given."""
    needs_judge: bool = False
    """A rule with `about` is due. Since no judge was asked, the text counts as held."""
    cost: str = ""
    """What asking the judge cost."""


def try_message(pipeline: Pipeline, sample: Sample, on: Direction = "message") -> DryRun:
    """Calls no model."""
    result = _screen(pipeline, sample, on)
    if not isinstance(result.text, Unjudged):
        return _outcome(pipeline, sample, result)
    result = result.then(apply_ruling(result.text, NoRuling("was not asked")))
    return replace(_outcome(pipeline, sample, result), needs_judge=True)


async def try_with_judge(
    store: Store, config: Config, pipeline: Pipeline, sample: Sample, on: Direction = "message"
) -> DryRun:
    """Asks the judge if a rule with `about` is due, and records only what that cost."""
    result = await in_thread(_screen, pipeline, sample, on)
    if not isinstance(text := result.text, Unjudged):
        return await in_thread(_outcome, pipeline, sample, result)
    await in_thread(import_module, "gateway.admin.judging")  # the models' libraries are slow to import
    from gateway.admin.judging import ask_judge

    asked = await ask_judge(store, Snapshot(config, pipeline), [[await in_thread(question_about, text)]])
    outcome = await in_thread(lambda: _outcome(pipeline, sample, result.then(apply_ruling(text, asked.rulings[0][0]))))
    return replace(outcome, cost=f"Judging cost {asked.total.in_words}.")


def _screen(pipeline: Pipeline, sample: Sample, on: Direction) -> Screening:
    if on != "message":
        return pipeline.screen(sample.message(), Facts(), on)
    source: Source = "message" if sample.user_id else "unowned_message"
    return pipeline.screen(sample.message(), Facts(), source, sample.part)


def _outcome(pipeline: Pipeline, sample: Sample, result: Screening) -> DryRun:
    sample = sample.model_copy(update={"text": sanitised(sample.text)})
    if result.text is None:
        return DryRun(result.decision, None, ())
    findings = result.text.findings
    if result.text.text != sample.text:  # a rule rewrote it, so the offsets are those of another text
        findings = (
            pipeline.for_chat(sample.message().address).redaction.marked(Candidate(message=sample.message())).findings
        )
    return DryRun(result.decision, None if result.stop else escape(result.text.fill(counting())), findings)
