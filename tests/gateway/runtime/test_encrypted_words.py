import pytest

from gateway.common.errors import ConfigError
from gateway.common.keys import Keys
from gateway.config.load import load_config
from gateway.runtime.encrypted_words import detector_settings, encrypted_entry


async def test_an_encrypted_word_is_read_with_its_own_database_and_is_an_error_with_none_or_another(world):
    def settings(entry):
        return detector_settings(load_config(world.configure(f'gates.redact.words.SITE = ["Bern", "{entry}"]')))

    foreign = encrypted_entry(Keys(), "Zürich Annex")
    with pytest.raises(ConfigError, match=r"words\.SITE.*this database cannot read it"):
        settings(foreign)
    with world.open_store() as store:
        own = encrypted_entry(store.keys, "Zürich Annex")
    assert settings(own).words == {"SITE": ("Bern", "Zürich Annex")}
    with pytest.raises(ConfigError, match="this database cannot read it"):
        settings(foreign)
