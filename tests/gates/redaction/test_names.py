import json

import pytest

from gates.redaction.detector import Detector
from gates.redaction.recognizers.names_model import NamesModel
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
    Jenkins is down, so ask Sudo or run sudo on Ubuntu
    Hi «Zorba»,⏎see below.⏎⏎«Vrba»
    @«xX_dev» and @«Amy Lee» should know, but not @here, @property or @types/node
    昨天«陈建国»和«小王»去开会，«張雅婷»很高興
"""


@pytest.fixture(scope="module")
def detector():
    settings = RedactSettings(names=True)
    return Detector(settings, names_folder(settings.names_model))


@pytest.mark.parametrize("case", lines(NAMES), ids=ascii)
def test_names_are_found_whole(detector, case):
    check(case, detector=detector)


def test_the_model_reads_only_around_what_may_be_a_name(detector, monkeypatch):
    read = []
    odds = NamesModel.odds
    monkeypatch.setattr(NamesModel, "odds", lambda model, text: read.append(text) or odds(model, text))
    filler = "The build is green again. " * 90
    check(f"{filler}Please thank «Ngoc Tran» for that. {filler}", "PERSON", detector)
    check("Can you restart the staging server? It is stuck.", detector=detector)
    assert [len(each) < 100 for each in read] == [True]


def test_a_name_past_the_models_window_is_found(detector):
    check("Then «Ngoc Tran» said that it was green. " * 40, "PERSON", detector)


def test_a_model_of_another_kind_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEHOUSE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "bert", "hidden_act": "gelu", "id2label": {0: "O"}})
    )
    with pytest.raises(WeightsError, match="not a names model"):
        names_folder(str(tmp_path))
