"""The earlier turns that an agent reads again, and the form in which a turn's messages are stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cachetools import LRUCache
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from gateway.agent.context import TurnContext
from gateway.agent.person import Profiles, read_profiles
from gateway.agent.team.paths import may_pass
from gateway.agent.tokens import estimated_tokens, text_of
from gateway.domain.envelope import Enclosure, notice_tag
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.history import SHARED, Context, StoredTurn
from gateway.store.progress import Checkpoint

CACHED_CHARACTERS = 4_000_000
"""Ten conversations at the default limit, or 3,000 short turns, in about 10 MB."""
PRIVATE_REASONING = "private_reasoning"
"""A key of a response's metadata. Its reasoning holds a private value, and so must not be stored."""
OMITTED = "Earlier messages of this conversation did not fit, and are left out. Say so if you are asked about them."


@dataclass(frozen=True, kw_only=True)
class PastTurn:
    id: int
    revision: int
    agent: str
    authors: frozenset[str]
    size: int
    """In stored characters."""
    tokens: int
    messages: list[ModelMessage]


@dataclass(frozen=True, kw_only=True)
class Past:
    """A conversation's history, as far as one agent may read it."""

    reader: str
    """Under which name its summary is stored."""
    stored: Context
    summary: str
    turns: Sequence[PastTurn]
    hides_turns: bool = False
    """The conversation also has turns that this agent may not read."""
    summarised: Sequence[PastTurn] = ()
    """Turns that `summary` has replaced, but not yet in the store."""
    omits_turns: bool = False
    """For this turn only, some are left out without a summary."""

    @property
    def size(self) -> int:
        return sum(turn.size for turn in self.turns)

    @property
    def authors(self) -> set[str]:
        return set(self.stored.authors).union(*(turn.authors for turn in (*self.summarised, *self.turns)))

    def messages(self) -> Iterator[ModelMessage]:
        opening = [Enclosure(tag="quoted", kind="summary", text=self.summary).render()] if self.summary else []
        if self.omits_turns:
            opening.append(notice_tag(OMITTED))
        if opening:
            yield ModelRequest([UserPromptPart("\n".join(opening))])
            # Some models' chat templates, such as Gemma's, refuse two of the user's messages in a row.
            yield ModelResponse([TextPart("(Noted.)")])
        for turn in self.turns:
            yield from turn.messages


@dataclass(frozen=True, kw_only=True)
class Recalled:
    """All that a turn needs from the store before it begins."""

    past: Past
    checkpoint: Checkpoint | None
    unreported: list[Call]
    """Calls of earlier turns that ended without an answer."""
    outside_text: bool
    profiles: Profiles


class HistoryReader:
    """Reads histories from the store, and parses each turn only once."""

    def __init__(self) -> None:
        """Builds Pydantic's parser, which is slow, so call it from a worker thread."""
        storable([])
        # Asked only for ids and revisions fresh from the store, so what was erased or edited there is not read here.
        self._parsed: LRUCache[tuple[int, int], PastTurn] = LRUCache(CACHED_CHARACTERS, lambda turn: turn.size)

    def recall(self, tx: Transaction, context: TurnContext) -> Recalled:
        first = context.first
        contexts = tx.history.contexts(first.conversation_id)
        past = self._past(tx, context, contexts)
        unreported = [
            call
            for call in tx.calls.unreported(first.conversation_id)
            if not tx.inbox.has_all([call.message_id])
            and _may_read(context, tx.history.agent_of_message(call.message_id))
        ]
        calls = [*unreported, *(tx.calls.of_turn(first.id) if first.progress_id else ())]
        outside_text = (
            contexts[SHARED].outside_text
            or not past.authors <= context.sender_ids
            or any(call.outside_text for call in calls)
        )
        checkpoint = tx.progress.get(first.id) if first.progress_id else None
        return Recalled(
            past=past,
            checkpoint=checkpoint,
            unreported=unreported,
            outside_text=outside_text,
            profiles=read_profiles(tx, context.senders),
        )

    def _past(self, tx: Transaction, context: TurnContext, contexts: dict[str, Context]) -> Past:
        reader = _reader_of(context)
        stored = _readable_summary(context, contexts, reader)
        keys = tx.history.revisions(context.first.conversation_id, after=stored.history_after).items()
        turns = {key[0]: self._parsed[key] for key in keys if key in self._parsed}
        for row in tx.history.read([turn_id for turn_id, _ in keys if turn_id not in turns]):
            turn = _parsed(row)
            turns[turn.id] = turn
            if turn.size <= CACHED_CHARACTERS:
                self._parsed[turn.id, turn.revision] = turn
        agents = {turn.agent for turn in turns.values()}.union(*(each.agents for each in contexts.values()))
        hidden = {agent for agent in agents if not _may_read(context, agent)}
        readable = [turns[turn_id] for turn_id in sorted(turns) if turns[turn_id].agent not in hidden]
        return Past(reader=reader, stored=stored, summary=stored.summary, turns=readable, hides_turns=bool(hidden))


def _may_read(context: TurnContext, author: str) -> bool:
    """A turn whose agent is no longer known counts as one of the channel's usual agent."""
    return may_pass(context.config, author or context.config.agent_for(context.address.channel), context.name)


def _reader_of(context: TurnContext) -> str:
    """Agents that may read just what any agent on the default model may read share one summary."""
    config = context.config
    same = all(may_pass(config, each, context.name) == may_pass(config, each, SHARED) for each in config.roster)
    return SHARED if same else context.name


def _readable_summary(context: TurnContext, contexts: dict[str, Context], reader: str) -> Context:
    """The configuration may have changed since a summary was made, so each is checked against it."""
    for name in (reader, SHARED):
        stored = contexts.get(name)
        # A shared summary that skipped this reader's own turns would hide them from it.
        skips_own_turns = name != reader and stored is not None and context.name not in stored.agents
        if stored and not skips_own_turns and all(_may_read(context, agent) for agent in stored.agents):
            return stored
    return Context(history_after=contexts[SHARED].started_after)


def _parsed(row: StoredTurn) -> PastTurn:
    messages = ModelMessagesTypeAdapter.validate_json(row.messages)
    return PastTurn(
        id=row.id,
        revision=row.revision,
        agent=row.agent,
        authors=row.authors,
        size=len(row.messages),
        tokens=estimated_tokens(text_of(messages)),
        messages=messages,
    )


def storable(messages: Sequence[ModelMessage]) -> str:
    """As JSON, without what cannot be redacted: images, and reasoning that its provider has signed."""
    return ModelMessagesTypeAdapter.dump_json([_storable(each) for each in messages]).decode()


def without_tools(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """For a model that has no tools, and may reject another agent's calls in its history."""
    kept: list[ModelMessage] = []
    for message in messages:
        if isinstance(message, ModelRequest):
            kept.append(replace(message, parts=[part for part in message.parts if isinstance(part, UserPromptPart)]))
        else:
            parts = [part for part in _without_reasoning(message) if isinstance(part, TextPart)]
            kept.append(replace(message, parts=parts))
    return [message for message in kept if message.parts]


def without_results(stored: str, instead: str) -> str:
    """A turn's stored messages without its tools' results, and without the reasoning, which may repeat them."""

    def blanked(message: ModelMessage) -> ModelMessage:
        if isinstance(message, ModelResponse):
            return replace(message, parts=_without_reasoning(message))
        return replace(message, parts=[blanked_part(each) for each in message.parts])

    def blanked_part(part: ModelRequestPart) -> ModelRequestPart:
        if isinstance(part, ToolReturnPart):
            return ToolReturnPart(part.tool_name, instead, part.tool_call_id, outcome=part.outcome)
        return part

    return storable([blanked(each) for each in ModelMessagesTypeAdapter.validate_json(stored)])


def _storable(message: ModelMessage) -> ModelMessage:
    if isinstance(message, ModelRequest):
        return replace(message, parts=[_without_images(part) for part in message.parts])
    if message.metadata and message.metadata.get(PRIVATE_REASONING):
        return replace(message, parts=_without_reasoning(message))
    return message


def _without_reasoning(response: ModelResponse) -> list[ModelResponsePart]:
    """The ids go too: OpenAI refuses an item's id without the reasoning that came before that item."""
    return [replace(part, id=None) for part in response.parts if isinstance(part, TextPart | ToolCallPart)]


def _without_images(part: ModelRequestPart) -> ModelRequestPart:
    if isinstance(part, UserPromptPart) and not isinstance(part.content, str):
        return replace(part, content=[each if isinstance(each, str) else "(an image)" for each in part.content])
    return part
