"""The `[chats."channel:id"]` tables: one chat's own settings, which hold for every agent that works there."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from gates.chats import ChatGates, chat_reference, is_name
from gates.people import Ids
from gates.redaction.settings import Listed
from gateway.agent.team.settings import AgentName
from gateway.domain.language.settings import Language


def _chat_id(typed: str) -> str:
    if typed.strip().startswith("#") or ":" not in typed or is_name(key := chat_reference(typed)):
        raise ValueError('write the channel and the id, as in [chats."slack:C0123"]; a name goes in `name` below it')
    return key


def _each_once(tables: object) -> object:
    keys = ["".join(str(key).casefold().split()) for key in tables] if isinstance(tables, dict) else []
    if twice := next((key for key in keys if keys.count(key) > 1), None):
        raise ValueError(f"{twice} is given twice, in different spellings: keep one")
    return tables


class ChatSettings(ChatGates, frozen=True):
    agent: AgentName | None = Field(
        default=None, description="Who answers here. Work goes on only along its `next` and `passes_to`."
    )
    instructions: str = Field(default="", description="Added to the instructions of every agent that works here.")
    knowledge: Annotated[tuple[str, ...], Listed] | None = Field(
        default=None, description="The only collections that may be searched here. Default: all that the chat may read."
    )
    tools: Ids | None = Field(
        default=None, description="The only tools, built-in ones too, that may be used here: names, or patterns with *."
    )
    language: Language | None = Field(
        default=None, description='The language of answers and notices here, such as "de".'
    )


ChatTables = Annotated[dict[Annotated[str, AfterValidator(_chat_id)], ChatSettings], BeforeValidator(_each_once)]
NO_SETTINGS = ChatSettings()
