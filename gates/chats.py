"""How settings name a chat, and the part of a chat's own settings that the gates read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from adapters.message import Address
from gates.redaction.settings import Treatments


def chat_key(address: Address) -> str:
    return f"{address.channel}:{address.chat_id}"


def is_name(reference: str) -> bool:
    """Whether it is `#finance` or `slack:#finance`, and not an id."""
    return reference.startswith("#") or reference.partition(":")[2].startswith("#")


def chat_reference(typed: str) -> str:
    """Names are compared without regard to letter case, and ids keep theirs."""
    typed = typed.strip()
    if typed.startswith("#") and typed[1:].strip():
        return typed.casefold()
    channel, _, chat = (part.strip() for part in typed.partition(":"))
    if not (channel and chat.lstrip("#")):
        raise ValueError('write a chat by its name, as in "#finance", or by its channel and id, as in "slack:C0123"')
    return f"{channel.lower()}:{chat.casefold() if chat.startswith('#') else chat}"


def _name(typed: str) -> str:
    return chat_reference(f"#{typed.strip().removeprefix('#')}")


ChatReference = Annotated[str, AfterValidator(chat_reference)]


class ChatGates(BaseModel, extra="forbid", frozen=True):
    name: Annotated[str, AfterValidator(_name)] | None = Field(
        default=None, description='What rules call it, such as "#finance". Default: its name on the platform.'
    )
    answers: Annotated[Literal["all", "mentions"], BeforeValidator(lambda value: str(value).lower())] | None = Field(
        default=None,
        description="Answer every question, or only mentions. Default: mentions, and follow-ups in their threads.",
    )
    treat: Treatments = Field(default={}, description="By type, in the place of those in `[gates.redact]`.")


_USUAL = ChatGates()


@dataclass(frozen=True)
class Chats:
    settings: Mapping[str, ChatGates] = field(default_factory=dict)
    """By `channel:id`, case-folded."""
    ids: Mapping[str, str] = field(default_factory=dict)
    """The `channel:id` that each name in the rules is bound to."""

    def of(self, address: Address) -> ChatGates:
        return self.settings.get(chat_key(address).casefold(), _USUAL) if self.settings else _USUAL

    def id_of(self, reference: str) -> str:
        """Raises `KeyError` for a name that is not bound: a rule that silently missed its chat would be worse."""
        return self.ids[reference] if is_name(reference) else reference
