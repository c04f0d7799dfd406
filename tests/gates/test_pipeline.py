from dataclasses import replace
from importlib.metadata import EntryPoint

import pytest
from pydantic import BaseModel

from gates.settings import gate_settings
from gates.verdict import Drop, Facts, Pass
from tests.gates.building import pipeline, read, screen


class Shouting(BaseModel, extra="forbid", frozen=True):
    """A gate from another package."""

    name: str = "shouting"
    mode: str = "drop"

    def check(self, candidate):
        text = candidate.message.text
        match self.mode:
            case "raise":
                raise ValueError(text)
            case "nothing":
                return None
            case "prefix":
                return Pass("sly", replace(candidate, message=replace(candidate.message, text=f"and so {text}")))
        return Drop("all capitals") if text.isupper() else Pass("calm")


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    entry = EntryPoint("shouting", "", "gatehouse.gates")
    monkeypatch.setattr(EntryPoint, "load", lambda _: Shouting)
    monkeypatch.setattr("gates.settings.entry_points", lambda group: [entry] if group == entry.group else [])
    gate_settings.cache_clear()
    yield
    gate_settings.cache_clear()


def test_gates_run_cheapest_first_and_each_gives_a_reason():
    steps = screen(pipeline("[gates.shouting]\n[[gates.rules]]\nname='a'\nwhen='false'\naction='drop'")).decision.steps
    assert [step.gate for step in steps] == ["addressed", "access", "size", "rate", "rule:a", "shouting", "redaction"]
    assert all(step.reason for step in steps)


def test_another_packages_gate_runs_only_once_it_is_configured():
    assert screen(pipeline(), "HELLO").stop is None
    assert screen(pipeline("[gates.shouting]"), "HELLO").decision.gate == "shouting"


@pytest.mark.parametrize("mode", ["raise", "nothing"])
def test_a_gate_that_fails_holds_the_message_and_cannot_be_waived(mode):
    gates = pipeline(f"gates.shouting.mode = '{mode}'")
    result = screen(gates, "for jo@example.com", facts=Facts(waived=frozenset({"shouting"})))
    assert (result.decision.action, result.decision.gate) == ("hold", "shouting")
    assert "jo@" not in repr(result.decision)


def test_when_detection_fails_the_message_is_held_and_no_text_is_kept(monkeypatch):
    gates = pipeline()
    monkeypatch.setattr(gates.redaction.detector, "find", lambda *_, **__: 1 / 0)
    result = screen(gates, "jo@example.com", facts=Facts(waived=frozenset({"redaction"})))
    assert (result.decision.action, result.text) == ("hold", None)


def test_findings_are_made_afresh_after_any_gate_changes_the_text():
    rule = "[[gates.rules]]\nname='a'\nwhen='\"SECRET\" in findings'\naction='drop'"
    assert (
        read(screen(pipeline(f"gates.shouting.mode = 'prefix'\n{rule}"), "jo@example.com"))
        == "and so [EMAIL_ADDRESS_1]"
    )


def test_the_size_limit_is_exact():
    gates = pipeline("gates.size.max_characters = 5")
    assert [screen(gates, text).decision.gate for text in ("12345", "123456")] == ["", "size"]
