"""Task sets and baselines as people save them, and as they get them wrong."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.common.errors import ConfigError
from gateway.evals.report import read_baseline
from gateway.evals.task_set import GRADERS, load_cases
from tests.test_docs import blocks

GOOD = "{name: fine, inputs: hi, evaluators: [{Contains: hi}]}"
ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
MANUAL = Path(__file__).parents[3] / "docs" / "evals.md"


def loaded(folder, text, name="tasks.yaml", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return load_cases(folder / name, lambda channel: None)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "has no cases"),
        ("# nothing yet\ncases: []", "has no cases"),
        (f"- {GOOD}", "has no cases"),
        (f"cases: [{GOOD}]\nevaluator: []", "evaluator: unknown key: did you mean evaluators?"),
        (f"cases: [{GOOD}, {GOOD}]", '2 cases are named "fine"'),
        (f"cases: [{GOOD}]\ncases: [{GOOD}]", "the key cases is given twice"),
        (f"cases: [{GOOD}]\n---\ncases: [{GOOD}]", "several documents"),
        (f"cases: [{GOOD}, null]", "case 2: it should be keys with values"),
        ("cases:\n\t- inputs: hi", "line 2: not YAML"),
        ("cases: !!python/name:builtins.list", "line 1: YAML tags are not read"),
        ("cases: " + "[" * 50 + "]" * 50, "nested more than 40 levels"),
        ("cases: " + "[" * 100_000, "nest"),
        ("cases: &loop [*loop]", "holds itself"),
        (f"a0: &a0 {'x' * 5000}\n{ALIASES}", "500,000 values"),
    ],
    ids=lambda each: each[:30],
)
def test_a_set_that_cannot_be_read_says_why(tmp_path, text, complaint):
    with pytest.raises(ConfigError, match=re.escape(complaint)):
        loaded(tmp_path, text)


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ("inputs: hi", "it has no grader"),
        ("inputs: hi, expected_output: hi", "it has no grader"),
        ("evaluators: [{Contains: a}]", "inputs: it is missing"),
        ("input: hi, evaluators: [{Contains: a}]", "input: unknown key: did you mean inputs?"),
        ("inputs: [], evaluators: [{Contains: a}]", "inputs.messages: it is empty"),
        ("inputs: [hi, ' '], evaluators: [{Contains: a}]", "inputs.messages.2: it is empty"),
        ("inputs: {audio: gone.ogg}, evaluators: [{Contains: a}]", "inputs.messages.1.audio: there is no file"),
        ("inputs: {text: hi, tools: {send: ok}}, evaluators: [{Contains: a}]", "inputs.tools.send: name it in full"),
        ("inputs: hi, evaluators: [{Contains: ''}]", "Contains: value: it is empty"),
        ("inputs: hi, evaluators: [Contains]", "Contains: value: it is missing"),
        ("inputs: hi, evaluators: [{Contains: [a, b]}]", "Contains: value: it should be one text"),
        ("inputs: hi, evaluators: [{contains: a}]", "there is no grader contains: did you mean Contains?"),
        ("inputs: hi, evaluators: [{Python: 'True'}]", "there is no grader Python"),
        ("inputs: hi, evaluators: [{Contains: a, NotContains: b}]", "evaluators: write each as a list item of its own"),
        ("inputs: hi, evaluators: [EqualsExpected]", "a grader compares with expected_output, which is missing"),
        ("inputs: hi, evaluators: [{Matches: '('}]", "Matches: pattern: not an RE2 pattern"),
        ("inputs: hi, evaluators: [{Verdict: allow}]", "Verdict: action: it should be 'pass'"),
        ("inputs: hi, evaluators: [{NotHandedOff: reviewer}]", "NotHandedOff: it takes no value"),
        ("inputs: hi, evaluators: [{LLMJudge: {rubric: a, asertion: false}}]", "LLMJudge: asertion: unknown key"),
        ("inputs: hi, evaluators: [{MaxCost: nan}]", "MaxCost: usd:"),
    ],
)
def test_a_case_that_would_test_nothing_is_named(tmp_path, case, complaint):
    with pytest.raises(ConfigError, match=re.escape(f'tasks.yaml: case 2 "odd": {complaint}')):
        loaded(tmp_path, f"cases: [{GOOD}, {{name: odd, {case}}}]")


@pytest.mark.parametrize("typed", ["no", "007", "1.50", "12:30", "2026-01-15", "42", "4.5", "true", "0x1F", "1_000"])
def test_text_without_quotes_stays_as_it_was_typed(tmp_path, typed):
    [case] = loaded(tmp_path, f"cases:\n- name: {typed}\n  inputs: {typed}\n  evaluators:\n  - Contains: {typed}\n")
    assert (case.name, case.script.messages[0].text, case.checks[0].grader.value) == (typed,) * 3


@pytest.mark.parametrize(("name", "encoding"), [("a.JSON", "utf-8-sig"), ("a.yml", "utf-16"), ("a.txt", "utf-8")])
def test_a_set_reads_alike_however_it_was_saved(tmp_path, name, encoding):
    case = {"inputs": {"user_id": 7, "messages": ["é", {"text": "b", "user_id": 8}]}, "metadata": {"any": "thing"}}
    text = json.dumps({"$schema": "a.json", "cases": [case], "evaluators": [{"Contains": "é"}]}, indent=2)
    [case] = loaded(tmp_path, text.replace("\n", "\r\n"), name, encoding)
    assert [(each.user_id, each.text) for each in case.script.messages] == [("7", "é"), ("8", "b")]
    assert (case.name, [each.label for each in case.checks]) == ("Case 1", ["Contains: é"])


KEYS = st.sampled_from(["text", "messages", "tools", "audio", "time", "value", "name", "mcp__a__b", *GRADERS])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a \0é/", max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60)
@given(inputs=st.just("hi") | VALUES, grader=st.dictionaries(KEYS, VALUES, min_size=1, max_size=1))
def test_any_case_has_a_grader_or_is_refused_by_name(tmp_path_factory, inputs, grader):
    text = json.dumps({"cases": [{"name": "odd", "inputs": inputs, "evaluators": [grader]}]})
    try:
        result = loaded(tmp_path_factory.getbasetemp(), text, "fuzzed.json")[0].checks
    except ConfigError as error:
        result = 'case 1 "odd"' in str(error)
    assert result


@pytest.mark.parametrize("text", ["", "{}", '{"cases": []}', '{"cases": [{"name": "a", "inputs": "hi"}]}'])
def test_a_baseline_must_be_a_report(tmp_path, text):
    (file := tmp_path / "was.json").write_text(text)
    with pytest.raises(ConfigError, match=r"was\.json is not a report"):
        read_baseline(file)


async def test_mistaken_options_are_refused_before_the_model_is_asked(world, model, evaluate):
    tasks = f"cases: [{GOOD}]"
    for options, complaint in [
        (("--min-pass-rate", "90"), "from 0 to 1"),
        (("--min-pass-rate", "nan"), "from 0 to 1"),
        (("--case", "other"), 'no case named "other"'),
        (("--fail-on-regression",), "needs a --baseline"),
        (("--junit", world.folder / "tasks.yaml"), "would overwrite"),
        (("--junit", world.folder), "cannot be written"),
    ]:
        with pytest.raises(ConfigError, match=complaint):
            await evaluate(tasks, *options)
    with pytest.raises(ConfigError, match='case 1 "fine": There is no channel named slak'):
        await evaluate(tasks.replace("inputs: hi", "inputs: {text: hi, channel: slak}"))
    assert not model.requests


def test_the_manuals_task_sets_load_and_it_names_every_grader(tmp_path):
    (tmp_path / "note.ogg").touch()
    assert all(loaded(tmp_path, text) for text in blocks(MANUAL, "yaml"))
    assert [name for name in GRADERS if f"`{name}" not in MANUAL.read_text()] == []
