import pytest
from pydantic import ValidationError

from gates.redaction.settings import RedactSettings


def test_cards_ids_and_secrets_are_hidden_for_good_by_default():
    settings = RedactSettings(entities=["UK_NINO", "IP_ADDRESS"])
    hidden = {name for name in settings.types if settings.treatment(name) == "hide"}
    ids = {
        "CN_NATIONAL_ID",
        "DRIVER_LICENSE",
        "NATIONAL_ID",
        "PASSPORT",
        "TAX_ID",
        "TW_NATIONAL_ID",
        "UK_NINO",
        "US_SSN",
    }
    assert hidden == {"CREDIT_CARD", "SECRET", *ids}
    assert {settings.treatment(name) for name in settings.types - hidden} == {"placeholder"}


def test_settings_as_people_type_them_equal_clean_ones():
    typed = RedactSettings(
        entities="ip address",
        phone_regions=["uk", " tw"],
        words={"code-name": ["Bluebird ", "", 4471]},
        channels={"Slack": {"Email_Address": "Leave"}},
    )
    assert typed == RedactSettings(
        entities=["IP_ADDRESS"],
        phone_regions=["GB", "TW"],
        words={"CODE_NAME": ["Bluebird", "4471"]},
        channels={"slack": {"EMAIL_ADDRESS": "leave"}},
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"treat": {"email": "hide"}}, "did you mean EMAIL_ADDRESS"),
        ({"channels": {"slack": {"credit_crad": "hold"}}}, "did you mean CREDIT_CARD"),
        ({"entities": ["ip_adress"]}, "did you mean IP_ADDRESS"),
        ({"entities": ["person"]}, "names = true"),
        ({"treat": {"IP_ADDRESS": "hide"}}, "add it to `entities`"),
        ({"treat": {"SECRET": "mask"}}, "'placeholder', 'hide'"),
        ({"treat": {"secret": "drop", "SECRET": "leave"}}, "given twice"),
        ({"patterns": {"STAFF": "(?<=E)1"}}, "not an RE2 pattern"),
        ({"allow_patterns": ["a*"]}, "matches an empty text"),
        ({"words": {"1st": ["x"]}}, "cannot name a type"),
        ({"phone_regions": ["USA"]}, "two-letter country code"),
    ],
)
def test_a_mistake_is_named_with_its_fix(settings, message):
    with pytest.raises(ValidationError, match=message):
        RedactSettings(**settings)
