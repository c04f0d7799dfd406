"""Inputs that fuzzing has found, and a few seeded ones, which keep the invariants themselves in working order."""

import random

import pytest

from tests.fuzzing.invariants import TARGETS

FOUND = [
    ("markup", "https://a.example/\x01~"),
    ("markup", "*<@1>\x1f*"),
    ("markup", "a *\x1f(b)\x85*c"),
    ("model_markup", "\n~~~"),
    ("placeholders", "PERSON_1" * 19),
    ("tables", "date\n2024-01-02 10:30C"),
    ("tables", "45000\n01/02/2024 10:30" + "2" * 27),
]


@pytest.mark.parametrize(("name", "text"), FOUND)
def test_an_input_that_once_broke_an_invariant(name, text):
    TARGETS[name].check(text)


@pytest.mark.parametrize("name", TARGETS)
def test_seeded_inputs(name):
    chance = random.Random(1)
    for _ in range(100):
        TARGETS[name].check("".join(chance.choices(TARGETS[name].pieces, k=chance.randrange(12))))
