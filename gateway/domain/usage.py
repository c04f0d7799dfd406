"""One model request, and sums of them. Money is counted in whole nano-dollars, so that sums are exact."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Literal
from zoneinfo import ZoneInfo

from gateway.common.clock import now

NANO = 10**9
TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
Purpose = Literal["turn", "compaction", "judging"]


@dataclass(frozen=True, kw_only=True)
class Usage:
    model: str
    """As the configuration names it: `provider:model`."""
    agent: str
    purpose: Purpose
    started_at: datetime
    milliseconds: int
    failure: str = ""
    """A status or the name of an error, never a provider's words."""
    input_tokens: int = 0
    """All that was read, with the cached tokens."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    estimated: bool = False
    """The provider gave no full count, so the tokens come from the length of the text."""
    cost: int | None
    """None if the model is unpriced."""


@dataclass(frozen=True, kw_only=True)
class Total:
    requests: int = 0
    failed: int = 0
    unpriced: int = 0
    estimated: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: int = 0
    """Of the requests that have a price."""

    @staticmethod
    def of(*requests: Usage) -> "Total":
        return Total(
            requests=len(requests),
            failed=sum(bool(each.failure) for each in requests),
            unpriced=sum(each.cost is None for each in requests),
            estimated=sum(each.estimated for each in requests),
            cost=sum(each.cost or 0 for each in requests),
            **{name: sum(getattr(each, name) for each in requests) for name in TOKENS},
        )

    def __add__(self, other: "Total") -> "Total":
        return Total(**{name: count + getattr(other, name) for name, count in vars(self).items()})

    def __sub__(self, other: "Total") -> "Total":
        return Total(**{name: count - getattr(other, name) for name, count in vars(self).items()})

    @property
    def usd(self) -> Decimal | None:
        """None if nothing in it has a price."""
        return None if 0 < self.requests == self.unpriced else Decimal(self.cost) / NANO

    def __str__(self) -> str:
        if self.usd is None:
            return "unpriced"
        amount = f"about {dollars(self.cost)}" if self.estimated else dollars(self.cost)
        return f"{amount} + {self.unpriced:,} unpriced" if self.unpriced else amount

    @property
    def in_words(self) -> str:
        noun = "request" if self.requests == 1 else "requests"
        return f"{self} in {self.requests:,} model {noun}"


def dollars(cost: int | None) -> str:
    """Small amounts get more digits: nothing that was paid for reads as zero."""
    if cost is None:
        return "unpriced"
    places = 2 if cost >= NANO else 4 if cost >= NANO // 100 else 6 if cost >= 1000 else 9
    whole, _, fraction = f"{Decimal(cost) / NANO:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def today(timezone: str) -> date:
    return now().astimezone(ZoneInfo(timezone)).date()
