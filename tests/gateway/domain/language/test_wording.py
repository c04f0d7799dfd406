import tomllib

import pytest
from babel.messages.pofile import read_po
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.domain.language.settings import LanguageSettings, parameters_in
from gateway.domain.language.translations import FOLDER, TRANSLATED
from gateway.domain.language.wording import Wording
from gateway.domain.notices import admission, model, turns
from gateway.domain.notices.catalogue import Sentence, all_sentences


@pytest.mark.parametrize("language", TRANSLATED)
def test_each_translation_has_the_parameters_and_commands_of_its_english(language):
    with (FOLDER / f"{language}.po").open("rb") as file:
        catalogue = read_po(file)
    assert "Model-translated" in catalogue.header_comment
    for entry in catalogue:
        if entry.id and entry.string:
            assert parameters_in(entry.string) == parameters_in(entry.id), entry.context
            assert entry.string.count("!") == entry.id.count("!"), entry.context
            assert entry.string.count("gatehouse ") == entry.id.count("gatehouse "), entry.context


@pytest.mark.parametrize(
    ("tags", "language"),
    [
        (["de_AT"], "de"),
        (["zh-TW"], "zh-Hant"),
        (["zh-hant"], "zh-Hant"),
        (["zh-Hans-HK"], "zh-Hans"),
        (["zh"], "zh-Hans"),
        (["", "fr", "de"], "de"),
        (["../../etc"], "en"),
    ],
)
def test_the_first_language_with_sentences_is_chosen(tags, language):
    assert Wording().choose(*tags) == language


def test_inner_notices_are_translated_too_and_parameters_stay_text():
    assert "Modell" in Wording().text(turns.FAILED(cause=model.NOT_RESPONDING()), "de")
    assert "{types}" in Wording().text(admission.PRIVATE_VALUE(types="{types}"), "zh-Hant")


def test_a_sentence_whose_english_has_changed_is_shown_in_english():
    assert Wording().text(Sentence(admission.HELD.key, "Newly worded.", restores=False)(), "de") == "Newly worded."


def test_an_admin_can_add_a_language_in_part():
    wording = Wording(LanguageSettings(sentences={"FR": {"admission.too_long": "Trop long : {size}."}}))
    assert wording.text(admission.TOO_LONG(size=5, limit=1), wording.choose("fr-CA")) == "Trop long : 5."
    assert wording.text(admission.HELD(), "fr") == admission.HELD().text


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('default = "German"', "write a language tag"),
        ('default = "fr"', "no sentences in fr"),
        ('sentences.en.admission.hold = "Wait"', "did you mean admission.held"),
        ('sentences.en.admission.held = " "', "is empty"),
        ('sentences.en.admission.held = "Wait {"', "brace"),
        ('sentences.en.admission.too_long = "{size.real}"', "it has {limit}, {size}"),
        ('sentences.en.admission.private_value = "{types:d}"', "cannot use {types:d}"),
    ],
)
def test_a_wording_that_cannot_work_is_refused(tmp_path, line, problem):
    (file := tmp_path / "gatehouse.toml").write_text(f"[language]\n{line}\n")
    with pytest.raises(ConfigError) as refusal:
        load_config(file)
    assert problem in str(refusal.value)


def test_the_listed_sentences_can_be_pasted_into_the_configuration(tmp_path):
    (file := tmp_path / "gatehouse.toml").write_text("")
    listed = CliRunner().invoke(app, ["sentences", "zh-TW", "--config", str(file)]).stdout
    assert LanguageSettings(**tomllib.loads(listed)["language"]).sentences["zh-Hant"].keys() == all_sentences().keys()
