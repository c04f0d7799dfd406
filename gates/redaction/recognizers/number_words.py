"""Patterns for numbers that are written as words, in any of the languages. They are for lower-case text."""

from gates.redaction.vocabulary import WORDS, any_of, is_unspaced

_SIMPLE = any_of(word for word in WORDS.digits | WORDS.number_words if not is_unspaced(word))
_COMPOUND = rf"(?=[a-zßöü]{{5}}){any_of(WORDS.number_stems)}{{1,9}}"
NUMBER_WORD = rf"(?:{_SIMPLE}|{_COMPOUND})(?![a-zß-ÿ])"
NUMERAL = "[0-9〇零一二兩两三四五六七八九十百千廿]"
