"""What a draft may show of an answer that the model is still writing."""

import re

from adapters.message import Address
from gateway.inbound.screener import Screener
from gateway.inbound.screening_job import WITHHELD

LONGEST_SPACED_VALUE = 48
"""An IBAN in groups of four is the longest value that is written with spaces."""
_WORD = re.compile(r"[!-~]++")
_MAY_BE_PART_OF_A_VALUE = re.compile(r"[0-9@+=]")
_LONGEST_WORD = 4000


async def screened_draft(screener: Screener, address: Address, text: str) -> str:
    """Values show as `[hidden]` until the whole answer has been screened and given its placeholders."""
    masked = await screener.mask("model_output", without_unfinished_value(text), address)
    return "" if masked == WITHHELD else masked


def without_unfinished_value(text: str) -> str:
    """Half a card number would not be recognised, so the words at the end that may begin a value are held back."""
    end = len(text)
    for word in reversed(list(_WORD.finditer(text, max(len(text) - _LONGEST_WORD, 0)))):
        is_next_to_the_end = not text[word.end() : end].strip()
        may_be_a_value = _MAY_BE_PART_OF_A_VALUE.search(word[0]) and "]" not in word[0]
        if not (is_next_to_the_end and may_be_a_value) or len(text) - end > LONGEST_SPACED_VALUE:
            break
        end = word.start()
    return text[:end]
