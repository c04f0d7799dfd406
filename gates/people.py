"""Who may talk to the bot on a channel, and in which role. Identity is the platform's id, never a name."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from adapters.message import Message


def _fold(entry: str) -> str:
    return ":".join(part.strip() for part in entry.casefold().split(":"))


def _qualified(entry: str) -> str:
    if not all(entry.partition(":")):
        raise ValueError('write the channel before the id, as in "slack:U0123"')
    return entry


Id = Annotated[str, AfterValidator(_fold)]
_OneOrMany = BeforeValidator(
    lambda value: [value] if isinstance(value, str | int) else value, json_schema_input_type=list[str | int] | str | int
)
Ids = Annotated[frozenset[Id], _OneOrMany]
QualifiedId = Annotated[Id, AfterValidator(_qualified)]
QualifiedIds = Annotated[frozenset[QualifiedId], _OneOrMany]


class ChannelAccess(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """The keys that every `[channels.<name>]` has."""

    allow: Ids = Field(
        default=frozenset(),
        description='User ids, "group:ID", "chat:ID", or "*" for all but bots and outsiders. Others must be paired.',
    )
    deny: Ids = Field(default=frozenset(), description="Like `allow`. It beats `allow` and pairings.")
    pairing: bool = Field(default=True, description="Whether a stranger who writes a DM is given a pairing code.")
    follow_threads: bool = Field(
        default=True, description="Whether follow-ups in a thread that the bot is part of need no mention."
    )


class Role(BaseModel, extra="forbid", frozen=True):
    """`[roles.<name>]`. A role lets nobody in: that takes `allow` or a pairing."""

    users: QualifiedIds = Field(default=frozenset(), description='Such as "slack:U0123".')
    groups: QualifiedIds = Field(
        default=frozenset(), description='Slack user groups and Discord roles, such as "slack:S0123".'
    )
    chats: QualifiedIds = Field(default=frozenset(), description="Whoever writes in these chats.")
    channels: Ids = Field(default=frozenset(), description="Whoever writes on these channels.")


def personal_ids(message: Message) -> set[str]:
    return {each.casefold() for each in (message.sender.id, message.sender.private_id) if each}


def wider_ids(message: Message) -> set[str]:
    """The entries of an access list that cover the sender among others."""
    groups = {f"group:{group.casefold()}" for group in message.sender.groups}
    return {"*", f"chat:{message.address.chat_id.casefold()}", *groups}


def roles_of(message: Message, roles: Mapping[str, Role]) -> tuple[str, ...]:
    """The sender's roles, the most specific first: by user, group, chat, then channel, and then in the file's order."""
    channel = message.address.channel.casefold()
    sender = message.sender
    ways = [("users", {f"{channel}:{each}" for each in personal_ids(message)})]
    if not sender.external:  # an outsider gains nothing from where they happen to write
        ways += [
            ("groups", {f"{channel}:{group.casefold()}" for group in sender.groups}),
            ("chats", {f"{channel}:{message.address.chat_id.casefold()}"}),
            ("channels", {channel}),
        ]
    found = dict.fromkeys(name for way, ids in ways for name, role in roles.items() if ids & getattr(role, way))
    return tuple(found) or ("guest" if sender.external else "member",)
