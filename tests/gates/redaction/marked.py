"""Model-labelled cases are written with «» around each value that must be found."""

import re
from functools import cache

from gates.redaction.detector import Detector
from gates.redaction.settings import RedactSettings

PEOPLE = ("PERSON", "STREET_ADDRESS")


@cache
def default_detector():
    return Detector(RedactSettings())


def lines(block):
    """One case a line; ⏎ and ⇥ stand for a line break and a tab."""
    return [line.strip().replace("⏎", "\n").replace("⇥", "\t") for line in block.strip().split("\n") if line.strip()]


def check(case, kind=None, detector=None, besides=(), **options):
    """Findings of the types in `besides` are not marked."""
    text = re.sub("[«»]", "", case)
    findings = [each for each in (detector or default_detector()).find(text, **options) if each.type not in besides]
    for finding in reversed(findings):
        text = f"{text[: finding.start]}«{text[finding.start : finding.end]}»{text[finding.end :]}"
    assert text == case, f"found: {text!r}"
    if kind:
        assert {finding.type for finding in findings} == {kind}, findings
