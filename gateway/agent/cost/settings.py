"""The `[prices]` and `[budgets]` tables. Amounts are in US dollars."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from adapters.message import Message
from gates.people import QualifiedId, personal_ids
from gateway.agent.team.settings import AgentName


def _number(typed: Any) -> Any:
    if isinstance(typed, str):
        try:
            return Decimal(typed.strip().removeprefix("$"))
        except ArithmeticError:
            raise ValueError("write US dollars as a plain number, such as 2.50") from None
    return typed


def _model_name(typed: str) -> str:
    if not all(typed.strip().partition(":")):
        raise ValueError('name the model as `[model]` does, in quotes: [prices."openai-chat:some-model"]')
    return typed.strip().lower()


Dollars = Annotated[Decimal, Field(ge=0, le=1_000_000), BeforeValidator(_number)]
PricedModel = Annotated[str, AfterValidator(_model_name)]


class Price(BaseModel, extra="forbid", frozen=True):
    """For a million tokens."""

    input: Dollars = Field(description="US dollars for a million tokens read.")
    output: Dollars = Field(description="For a million tokens written, with those of reasoning.")
    cache_read: Dollars | None = Field(default=None, description="For those read from the cache. Default: `input`.")
    cache_write: Dollars | None = Field(default=None, description="For those written to the cache. Default: `input`.")


class Budget(BaseModel, extra="forbid", frozen=True):
    day: Dollars | None = Field(default=None, description="US dollars from midnight to midnight, in `timezone`.")
    month: Dollars | None = Field(default=None, description="US dollars in a calendar month.")

    def overridden_by(self, own: "Budget | None") -> "Budget":
        """A period for which `own` has no limit keeps this one's."""
        return self.model_copy(update=own.model_dump(exclude_none=True)) if own else self


class BudgetSettings(BaseModel, extra="forbid", frozen=True):
    turn: Dollars | None = Field(default=None, description="US dollars for one turn of one agent.")
    user: Budget = Field(default_factory=Budget, description="For each user.")
    chat: Budget = Field(default_factory=Budget, description="For each chat, with its threads.")
    agent: Budget = Field(default_factory=Budget, description="For each agent.")
    total: Budget = Field(default_factory=Budget, description="For everything on this database.")
    users: dict[QualifiedId, Budget] = Field(default={}, description='In place of `user`, by id: "slack:U0123".')
    chats: dict[QualifiedId, Budget] = Field(default={}, description='In place of `chat`, by id: "slack:C0123".')
    agents: dict[AgentName, Budget] = Field(default={}, description="In place of `agent`, by name.")

    def for_sender(self, message: Message) -> Budget:
        """A sender is named as in `allow` and roles, so a phone number will do."""
        names = (f"{message.address.channel}:{each}" for each in sorted(personal_ids(message)))
        return self.user.overridden_by(next((self.users[name] for name in names if name in self.users), None))

    @property
    def per_user(self) -> bool:
        return bool(self.users) or self.user != _NO_BUDGET

    @property
    def any(self) -> bool:
        named = self.users or self.chats or self.agents
        return bool(named) or self.turn is not None or {self.user, self.chat, self.agent, self.total} != {_NO_BUDGET}


_NO_BUDGET = Budget()
