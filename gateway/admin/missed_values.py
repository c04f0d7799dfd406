"""Erases what was stored of a value that should have been hidden, in every chat."""

import re

from gates.redaction.recognizers.custom import WordListRecognizer
from gates.redaction.view import normalised
from gateway.runtime.erasure import erase_footprint
from gateway.store.database import Store
from gateway.store.read_only import reading
from gateway.store.value_search import Found, ValueSearch


def find_value(store: Store, value: str) -> Found:
    """As the word list will find it from now on. It reads every stored text, so call it from a worker thread."""
    recognizer = WordListRecognizer("VALUE", [value])
    hint = max(re.findall(r"[a-z0-9]+|[\u2e80-\ud7ff]", value.casefold()), key=len, default="")
    with reading(store) as tx:
        return ValueSearch(tx.verdicts.db, tx.keys).find(hint, lambda text: any(recognizer.results(normalised(text))))


def erase_value(store: Store, value: str) -> Found:
    """Each message goes whole, with what was made from it, as if it had been deleted on its platform."""
    found = find_value(store, value)
    for digest in found.digests:  # one transaction each, since every daemon waits meanwhile
        with store.transaction() as tx:
            for message in tx.message_erasure.find(digest):
                erase_footprint(tx, message)
            tx.erasure.record("message", digest)
    with store.transaction() as tx:
        ValueSearch(tx.verdicts.db, tx.keys).delete_leftovers(found)
    store.scrub(rebuild=True)
    return found
