"""What a model costs: by `[prices]`, or else by the list that comes with genai-prices, which is never fetched."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from gateway.agent.cost.settings import Price
from gateway.agent.settings import ModelSettings
from gateway.common.clock import now
from gateway.domain.usage import NANO

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice
    from pydantic_ai.usage import RequestUsage

    from gateway.config.model import Config


def price_of(config: "Config", model: ModelSettings, details: dict[str, Any] | None = None) -> "ModelPrice | None":
    """None if it is unpriced. A response's `details` can name a tier of service that has prices of its own."""
    from genai_prices.types import ModelPrice

    if own := config.prices.get(model.name.lower()):
        return ModelPrice(**_per_million(own))
    if model.is_local:
        return ModelPrice()
    listed = _listed(model.name, model.base_url and str(model.base_url))
    price = listed.get_prices(now(), details) if listed else None
    # The list also names models whose price it does not know, or that a subscription pays for.
    return None if price is None or is_free(price) else price


def is_free(price: "ModelPrice") -> bool:
    return not any(vars(price).values())


def cost_of(price: "ModelPrice | None", used: "RequestUsage") -> int | None:
    if price is None:
        return None
    try:
        return round(price.calc_price(used)["total_price"] * NANO)
    except ValueError:  # counts that contradict each other, such as more tokens of audio than of all kinds
        return None


def check_priced(config: "Config") -> None:
    """A budget cannot hold what it cannot count. Raises `ValueError`."""
    if not config.budgets.any:
        return
    for model in (each for first in config.models for each in first.chain):
        if price_of(config, model) is None:
            raise ValueError(
                f'budgets: the model {model.name} has no price. Add [prices."{model.name}"] with input and output, '
                "in dollars for a million tokens; 0 if it is free"
            )


def _per_million(own: Price) -> dict[str, Any]:
    return {f"{kind}_mtok": dollars for kind, dollars in own if dollars is not None}


@lru_cache(maxsize=256)
def _listed(name: str, url: str | None) -> "ModelInfo | None":
    """The address says more than the name does: `openai-chat:` also reaches other providers."""
    from genai_prices.data_snapshot import get_snapshot

    provider, _, model = name.partition(":")
    if url:
        with suppress(LookupError):
            provider = get_snapshot().find_provider(None, None, url).id
    try:
        return get_snapshot().find_provider_model(model, None, provider, None)[1]
    except LookupError:
        return None
