"""The one form of everything that the gateway posts. `tx.outbox.enqueue` queues it."""

from dataclasses import KW_ONLY, dataclass, field

from adapters.message import Address
from adapters.upload import OutboundFile as OutboundFile
from gateway.domain.notices.catalogue import Notice


@dataclass(frozen=True)
class ModelText:
    """Markdown that a model wrote. It keeps its placeholders until it is rendered for its reader."""

    text: str = field(repr=False)


@dataclass(frozen=True)
class OutboundMessage:
    conversation_id: int
    address: Address
    body: Notice | ModelText
    _: KW_ONLY
    attachments: tuple[OutboundFile, ...] = ()
    about: int | None = None
    """The id of the inbound message that it answers or concerns. It is erased with that message."""
    about_user: str = ""
    """`channel:user_id` of a person whom it names, as an alert to admins may. It is erased with that person."""
    language: str = ""
    """The language of the reader's app, for a notice about a message that may not be stored."""
    turn_id: int | None = None
    """The turn of the history that it came from."""
    call_id: int | None = None
    """The tool call whose approval it asks for."""
    replaces: int | None = None
    """The id of an earlier outbound message, which is edited into this one where the platform can."""
    ends_turn: bool = False
    """It takes the place of the conversation's draft, if there is one."""
    draft: bool = False
    """The model is still writing it. A conversation has one draft, which each later one overwrites."""

    def __post_init__(self) -> None:
        if self.draft and self.attachments:
            raise ValueError("A draft has no attachments: they come with the finished answer.")
