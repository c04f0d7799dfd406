"""The questions of `gatehouse init` about what to hide: the team's countries, and whether every name."""

from gates.redaction.entities import NATIONAL_IDS, OPTIONAL
from gates.redaction.settings import RedactSettings, phone_region
from gateway.common.errors import ConfigError
from gateway.setup.interview import Interview

REDACT = ("gates", "redact")
_COVERED = ("DE", "ES", "GB", "US")
"""The default recognizers know these countries' ids, so Presidio's would add only time."""


def set_up_countries(interview: Interview, typed: str) -> None:
    if typed.strip():
        try:
            countries = _countries(typed)
        except ValueError as error:
            raise ConfigError(f"--countries: {error}. Nothing was saved.") from None
    else:
        countries = _ask_countries(interview) if interview.given((*REDACT, "phone_regions")) is None else []
    if not countries:
        return
    # The usual regions stay, so that an answer never hides less than no answer.
    regions = list(dict.fromkeys([*countries, *RedactSettings().phone_regions]))
    interview.add((*REDACT, "phone_regions"), regions, "a number that fits several is read as the first's")
    ids = sorted(each for each in NATIONAL_IDS & OPTIONAL if each[:2] in countries and each[:2] not in _COVERED)
    if ids and interview.given((*REDACT, "entities")) is None:
        interview.add((*REDACT, "entities"), ids, "the ids of your countries")


def set_up_names(interview: Interview, all_names: bool | None) -> None:
    if all_names is None and interview.given((*REDACT, "names")) is None and interview.questions.can_ask:
        question = "Names in records are hidden. Hide all other names too? That downloads a model of 430 MB."
        all_names = interview.questions.choose(question, ("yes", "no"), "no") == "yes" or None
    if all_names is not None:
        interview.add((*REDACT, "names"), all_names, "true hides every name, and not only those in records")


def _ask_countries(interview: Interview) -> list[str]:
    while True:
        try:
            return _countries(interview.questions.ask("Which countries does the team work in? Codes such as US, DE"))
        except ValueError as error:
            print(f"{error}.")


def _countries(typed: str) -> list[str]:
    return [phone_region(each) for each in typed.replace(",", " ").replace(";", " ").split()]
