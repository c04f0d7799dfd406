"""An admin's own Presidio recognizers."""

import re

import pytest
from presidio_analyzer import EntityRecognizer, RecognizerResult

from gates.redaction.detector import Detector
from gates.redaction.errors import RecognizerError
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from tests.gates.redaction.marked import check

REGISTRY = r"""
supported_languages: [en]
recognizers:
  - name: Staff ids
    supported_entity: STAFF_ID
    patterns: [{name: id, regex: '\bE\d{6}\b', score: 0.8}]
  - name: Lockers
    supported_language: de
    supported_entity: locker
    patterns: [{name: weak, regex: '\b\d{4}\b', score: 0.01}]
    context: [Spind]
  - name: Projects
    supported_entity: PROJECT
    deny_list: [Bluebird, 藍鳥]
  - name: IpRecognizer
    type: predefined
  - name: UrlRecognizer
    type: predefined
    enabled: false
"""


class Badges(EntityRecognizer):
    def __init__(self):
        super().__init__(supported_entities=["BADGE"])

    def load(self):
        pass

    def analyze(self, text, entities, nlp_artifacts=None):
        if "jam" in text:
            raise KeyError(text)
        return [RecognizerResult("BADGE", *found.span(), 0.9) for found in re.finditer(r"B-\d+", text)]


class NeedsTokens(Badges):
    def analyze(self, text, entities, nlp_artifacts=None):
        return nlp_artifacts.tokens


def settings(folder, source="own.yaml", registry=REGISTRY, more=""):
    (folder / "team").mkdir(exist_ok=True)
    (folder / "team/own.yaml").write_text(registry, encoding="utf-8")
    (folder / "team/gatehouse.toml").write_text(f"[gates.redact]\nrecognizers = {source!r}\n{more}")
    return load_config(folder / "team/gatehouse.toml").gates.redact


def test_a_registry_and_a_class_get_our_view_and_treatments(tmp_path):
    detector = Detector(settings(tmp_path, ["own.yaml", f"{__name__}:Badges"], more="treat.BADGE = 'hold'"))
    check("請問«Ｅ１２\u200b３４５６»和 «藍鳥» in 2027, at «10.1.2.3» or example.com", detector=detector)
    check("Spind «4711»", "LOCKER", detector)
    assert [(each.type, each.treatment) for each in detector.find("Ｂ-17 bluebird")] == [
        ("BADGE", "hold"),
        ("PROJECT", "placeholder"),
    ]
    with pytest.raises(RecognizerError, match=r"\Athe recognizer Badges raised KeyError\Z"):
        detector.find("jam")


def test_settings_differ_only_when_the_registry_does(tmp_path):
    first = settings(tmp_path)
    assert settings(tmp_path) == first
    assert settings(tmp_path, registry=REGISTRY.replace("Bluebird", "Redwing")) != first


@pytest.mark.parametrize(
    ("source", "registry", "said"),
    [
        ("gone.yaml", "", "gone.yaml cannot be read"),
        ("own.yaml", "recognizers:\n  - [", "own.yaml is not valid YAML at line 2"),
        ("own.yaml", "- name: x", "no list named `recognizers`"),
        ("own.yaml", REGISTRY.replace(r"E\d{6}", "E("), r"the recognizer Staff ids: .*missing \)"),
        (
            "own.yaml",
            REGISTRY.replace("    supported_entity: PROJECT\n", ""),
            "the recognizer Projects: .*supported_entit",
        ),
        ("own.yaml", REGISTRY.replace("score: 0.8", "score: 8"), "the recognizer Staff ids: .*between 0 and 1"),
        ("own.yaml", REGISTRY.replace("IpRecognizer", "IpRecogniser"), "the recognizer IpRecogniser: .*not found"),
        ("own.yaml", REGISTRY.replace("IpRecognizer", "SpacyRecognizer"), "SpacyRecognizer: .*names = true"),
        ("no_such_package:Ids", "", "no_such_package:Ids cannot be imported"),
        ("pathlib:Path", "", "pathlib:Path is not a subclass"),
        (f"{__name__}:NeedsTokens", "", "NeedsTokens raised AttributeError on a sample text"),
        ("own.txt file", "", "neither a .yaml file nor a class"),
    ],
    ids=lambda each: each[:24],
)
def test_a_mistake_names_its_recognizer(tmp_path, source, registry, said):
    with pytest.raises(ConfigError, match=said):
        settings(tmp_path, source, registry)
