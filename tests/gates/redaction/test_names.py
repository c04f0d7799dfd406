import json

import pytest

from gates.redaction.detector import Detector
from gates.redaction.settings import RedactSettings
from gateway.weights.cache import WeightsError
from gateway.weights.names import names_folder
from tests.gates.redaction.marked import check, lines

NAMES = """
    My name is «Amy Lee» and I live in Paris.
    hi, this is «priya raman» from billing
    ASK «MARIA GONZALEZ» ABOUT IT
    «Ludwig van der Berg», «J. K. Rowling» and «Sean O'Neil»'s dog
    Dear Mr. «Okafor», \ud800 see [PERSON_1]
    letter to _«Ａｍｙ Ｌｅｅ»_
    will you mark the bill as paid, in may
"""


@pytest.fixture(scope="module")
def detector():
    settings = RedactSettings(names=True)
    return Detector(settings, names_folder(settings.names_model))


@pytest.mark.parametrize("case", lines(NAMES), ids=ascii)
def test_names_are_found_whole(detector, case):
    check(case, detector=detector)


def test_a_name_past_the_models_window_is_found(detector):
    check("The build is green again. " * 90 + "Please thank «Amy Lee» for that.", "PERSON", detector)


def test_a_model_of_another_kind_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEHOUSE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "bert", "hidden_act": "gelu", "id2label": {0: "O"}})
    )
    with pytest.raises(WeightsError, match="not a names model"):
        names_folder(str(tmp_path))
