import inspect
import re
import sys
from string import Formatter

import pytest

from gateway.domain.notices.catalogue import Sentence, all_sentences, sentence
from gateway.domain.notices.general import CUSTOM


def test_every_sentence_is_in_its_topics_module_and_has_only_named_parameters():
    for key, each in all_sentences().items():
        topic = sys.modules[f"gateway.domain.notices.{key.partition('.')[0]}"]
        assert f'"{key}"' in inspect.getsource(topic), key
        names = [name for _, name, _, _ in Formatter().parse(each.template) if name is not None]
        assert all(re.fullmatch(r"[a-z][a-z_]*", name) for name in names), key


def test_a_key_is_given_once():
    with pytest.raises(ValueError, match="already has"):
        sentence(CUSTOM.key, "Another")


def test_a_wrong_parameter_is_an_error_at_once():
    with pytest.raises(TypeError, match="takes"):
        CUSTOM(words="hello")


def test_parameters_stay_text_and_notices_nest():
    plan = Sentence("plan", "Plan: {steps}", restores=True)
    outer = CUSTOM(text=[CUSTOM(text="{text} {0}"), plan(steps="call [PERSON_1]")])
    assert outer.text == "{text} {0}\nPlan: call [PERSON_1]"
    assert outer.restores
    assert not CUSTOM(text="[PERSON_1]").restores
