"""Language tags, as platforms and people write them: `de-DE`, `zh_TW`, `zh-hans`."""

import re

ENGLISH = "en"
_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}")
_TRADITIONAL_REGIONS = {"tw", "hk", "mo"}


def language_of(tag: str) -> str:
    """The language without its region, and for Chinese with its script. Empty if `tag` is not a language tag."""
    spelled = tag.strip().lower().replace("_", "-")
    if not _TAG.fullmatch(spelled):
        return ""
    language, *details = spelled.split("-")
    if language != "zh":
        return language
    is_traditional = "hant" in details or ("hans" not in details and _TRADITIONAL_REGIONS.intersection(details))
    return "zh-Hant" if is_traditional else "zh-Hans"
