"""A series of figures is left alone, though it is grouped like a phone number, an SSN or a card."""

import pytest

from tests.gates.redaction.marked import PEOPLE, check, lines

SERIES = """
    Umsatz Q1-Q3: 250 500 1000
    Umsatz Q1-Q3: 312 455 1203
    Sales Jan-Mar: 312 455 1203
    sales 2023-2025 312 455 1203
    revenue by quarter: 415 620 1304
    Chiffre d'affaires : 312 455 1203
    Ingresos (EUR): 312 455 1203
    各季營收：312 455 1203
    売上は312 455 1203
    try 250 500 1000
    try 256 512 1024 next
    we went from 310 640 1280 to more
    312 455 1203 kg
    price tiers: 250-500-1000
    phone costs: 250 500 1000
    Werte: 450 75 1200
    budgets 75000 82500
    Preise 4000 4500 5000 5500 and 5100 5200 5300 5400 and 4100 4200 4300 4400
"""
NOT_SERIES = """
    Sales: «415 555 1234»
    Amy: «415 555 1230»
    call «250 500 1000»
    Telefon: «250 500 1000»
    «250-500-1000», «(250) 500 1000», «+1 250 500 1000»
    for prices ask Amy «415 555 1234»
    for prices call «415 555 1234»
    Preise: «030 4567890»
    prices: «415-555-1234»
    what was the total? «415 555 1234» is Amy
    name,phone⏎Amy,«250 500 1000»
    SSN «450 75 1200»
"""


@pytest.mark.parametrize("text", lines(SERIES))
def test_a_series_of_figures_is_untouched(text):
    check(text)


@pytest.mark.parametrize("case", lines(NOT_SERIES))
def test_a_private_number_is_still_found_among_words_about_figures(case):
    check(case, besides=PEOPLE)
