"""What an agent keeps beyond its history. A memory belongs to the chat in which it was made."""

from functools import partial

from pydantic import BaseModel, Field

from gateway.search import best_matches, words_of
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.team.seat import Seat
from gateway.tools.built_in import RefusedCallError, Which, built_in
from gateway.tools.tool import Tool

MOST_IN_A_CHAT, MOST_RECALLED = 2000, 10


class Fact(BaseModel, str_strip_whitespace=True):
    text: str = Field(min_length=1, max_length=1000)


class Query(BaseModel):
    query: str = Field(default="", description="Keywords. Leave it empty for the newest.")


def memory_tools(seat: Seat) -> list[Tool]:
    return [
        built_in("remember", "Keeps one fact for later, in this chat.", Fact, partial(_remember, seat)),
        built_in("recall", "Searches what was remembered in this chat.", Query, partial(_recall, seat)),
        built_in("forget", "Deletes a memory, by its id.", Which, partial(_forget, seat)),
    ]


def _remember(seat: Seat, tx: Transaction, _: Call, fact: Fact) -> str:
    kept = {memory.text: memory.id for memory in tx.memories.of_chat(seat.address)}
    if fact.text not in kept and len(kept) >= MOST_IN_A_CHAT:
        raise RefusedCallError(f"this chat holds its limit of {MOST_IN_A_CHAT:,} memories; forget one first")
    memory_id = kept.get(fact.text) or tx.memories.add(seat.address, fact.text, words_of(fact.text), seat.authors)
    return f"Remembered, as {memory_id}."


def _recall(seat: Seat, tx: Transaction, _: Call, wanted: Query) -> str:
    found = tx.memories.of_chat(seat.address)
    if wanted.query.strip():
        found = best_matches(wanted.query, [(memory, set(memory.words.split())) for memory in found], MOST_RECALLED)
    return (
        "\n".join(f"{each.id} ({each.kept_at:%Y-%m-%d}): {each.text}" for each in found[:MOST_RECALLED]) or "Nothing."
    )


def _forget(seat: Seat, tx: Transaction, _: Call, which: Which) -> str:
    if not tx.memories.remove(seat.address, which.id):
        raise RefusedCallError("this chat has no such memory")
    return "Forgotten."
