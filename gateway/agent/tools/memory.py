"""What an agent keeps beyond its history. A memory belongs to the chat in which it was made."""

from functools import partial

from pydantic import BaseModel, Field

from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import ById, RefusedCallError, built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.common.word_search import best_matches, words_of
from gateway.store.calls import Call
from gateway.store.database import Transaction

MOST_IN_A_CHAT, MOST_RECALLED = 2000, 10


class Fact(BaseModel, str_strip_whitespace=True):
    text: str = Field(min_length=1, max_length=1000)


class Query(BaseModel):
    query: str = Field(default="", description="Keywords. Leave it empty for the newest.")


class MemoryTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        return [
            built_in("remember", "Keeps one fact for later, in this chat.", Fact, partial(_remember, context)),
            built_in("recall", "Searches what was remembered in this chat.", Query, partial(_recall, context)),
            built_in("forget", "Deletes a memory, by its id.", ById, partial(_forget, context)),
        ]


def _remember(context: TurnContext, tx: Transaction, _: Call, fact: Fact) -> str:
    kept = {memory.text: memory.id for memory in tx.memories.of_chat(context.address)}
    if fact.text not in kept and len(kept) >= MOST_IN_A_CHAT:
        raise RefusedCallError(f"this chat holds its limit of {MOST_IN_A_CHAT:,} memories; forget one first")
    memory_id = kept.get(fact.text) or tx.memories.add(context.address, fact.text, words_of(fact.text), context.authors)
    return f"Remembered, as {memory_id}."


def _recall(context: TurnContext, tx: Transaction, _: Call, wanted: Query) -> str:
    found = tx.memories.of_chat(context.address)
    if wanted.query.strip():
        found = best_matches(wanted.query, [(memory, set(memory.words.split())) for memory in found], MOST_RECALLED)
    return (
        "\n".join(f"{each.id} ({each.kept_at:%Y-%m-%d}): {each.text}" for each in found[:MOST_RECALLED]) or "Nothing."
    )


def _forget(context: TurnContext, tx: Transaction, _: Call, which: ById) -> str:
    if not tx.memories.remove(context.address, which.id):
        raise RefusedCallError("this chat has no such memory")
    return "Forgotten."
