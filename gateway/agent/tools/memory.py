"""Tools for what an agent keeps beyond its history. A memory belongs to the chat in which it was made."""

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from adapters.message import PRIVATE_THREAD
from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import ById, RefusedCallError, built_in
from gateway.agent.tools.tool import Tool, ToolResult, Toolset
from gateway.common.word_search import words_of
from gateway.knowledge.memories import MemorySearch, best_memories
from gateway.knowledge.ranking import LONGEST_QUERY
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction
from gateway.store.memories import Memory

MOST_IN_A_CHAT = 2000
MOST_RECALLED = 10


class Fact(BaseModel, str_strip_whitespace=True):
    text: str = Field(min_length=1, max_length=1000)


class Query(BaseModel):
    query: str = Field(default="", description="Leave it empty for the newest.")


class MemoryTools(Toolset):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._search = MemorySearch()

    def tools_for(self, context: TurnContext) -> list[Tool]:
        return [
            built_in(
                "remember", "Keeps one fact for later, in this chat.", Fact, partial(_remember, context), lasting=True
            ),
            self._recall_tool(context),
            built_in("forget", "Deletes a memory, by its id.", ById, partial(_forget, context), lasting=True),
        ]

    def _recall_tool(self, context: TurnContext) -> Tool:
        """The model compares meanings before the transaction, for which every message would otherwise wait."""
        similarities: dict[int, float] = {}

        async def compare(arguments: dict[str, Any]) -> None:
            if isinstance(query := arguments.get("query"), str) and query.strip():
                memories = await self._store.run(lambda tx: tx.memories.of_chat(context.address), durable=False)
                model = context.config.model_source(context.config.search.model)
                similarities.clear()
                similarities.update(await self._search.similarities(model, query[:LONGEST_QUERY], memories))

        description = "Searches what was remembered in this chat."
        tool = built_in("recall", description, Query, partial(_recall, context, similarities))
        return replace(tool, prepare=compare)


def _remember(context: TurnContext, tx: Transaction, _: Call, fact: Fact) -> str:
    if PRIVATE_THREAD in context.address.route:
        raise RefusedCallError("this thread is private, and everyone in its channel could read a memory")
    kept = {memory.text: memory.id for memory in tx.memories.of_chat(context.address)}
    if fact.text in kept:
        return f"Remembered, as {kept[fact.text]}."
    if len(kept) >= MOST_IN_A_CHAT:
        raise RefusedCallError(f"this chat holds its limit of {MOST_IN_A_CHAT:,} memories; forget one first")
    memory_id = tx.memories.add(
        context.address,
        fact.text,
        words_of(fact.text),
        context.authors,
        message_id=context.first.id,
        outside_text=context.outside_text,
    )
    return f"Remembered, as {memory_id}."


def _recall(
    context: TurnContext, similarities: dict[int, float], tx: Transaction, _: Call, wanted: Query
) -> ToolResult:
    matching = tx.memories.of_chat(context.address)
    if wanted.query.strip():
        matching = best_memories(wanted.query[:LONGEST_QUERY], matching, similarities)
    shown = matching[:MOST_RECALLED]
    lines = [_line(memory) for memory in shown]
    if len(matching) > len(shown):
        lines.append("There are more. Other words may find them.")
    outside_text = any(each.outside_text or each.is_by_others(context.sender_ids) for each in shown)
    return ToolResult("\n".join(lines) or "Nothing.", outside_text=outside_text)


def _line(memory: Memory) -> str:
    mark = ", noted after reading outside text" if memory.outside_text else ""
    return f"{memory.id} ({memory.kept_at:%Y-%m-%d}{mark}): {memory.text}"


def _forget(context: TurnContext, tx: Transaction, _: Call, wanted: ById) -> str:
    if not tx.memories.remove(context.address, wanted.id):
        raise RefusedCallError("this chat has no such memory")
    return "Forgotten."
