"""Loads the gettext catalogues in `locale/`. Babel is imported only when a sentence is first translated.

An entry's context is the sentence's key and its id the English text, so a sentence whose English has changed is shown
in English until it is translated again.
"""

from functools import cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from gateway.domain.notices.catalogue import Sentence

FOLDER = Path(__file__).with_name("locale")
TRANSLATED = ("de", "zh-Hans", "zh-Hant")


def translated(sentence: Sentence, language: str) -> str:
    """The sentence's template in that language, or else in English."""
    if language not in TRANSLATED:
        return sentence.template
    return _translations(language).pgettext(sentence.key, sentence.template)


def grouped(number: float, language: str) -> str:
    """With the language's separator between thousands."""
    if language not in TRANSLATED:
        return f"{number:,}"
    from babel.numbers import format_decimal

    return format_decimal(number, locale=language.replace("-", "_"))


@cache
def _translations(language: str) -> GNUTranslations:
    """Compiled in memory, so that there is no binary file to keep up to date."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with (FOLDER / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source), use_fuzzy=False)
    compiled.seek(0)
    return GNUTranslations(compiled)
