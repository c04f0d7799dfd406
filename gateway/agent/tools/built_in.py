"""The gateway's own tools. Each acts in the transaction that stores its result, so a crash cannot part the two."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from gateway.agent.tools.tool import BUILT_IN, InStore, Tool, ToolResult
from gateway.store.calls import Call
from gateway.store.database import Transaction

Arguments = TypeVar("Arguments", bound=BaseModel)


class NoArguments(BaseModel):
    pass


class Which(BaseModel):
    id: int = Field(ge=0, le=2**62)


class RefusedCallError(Exception):
    """Raised before anything is changed. The message tells the model what to do differently."""


def built_in(
    name: str, description: str, arguments: type[Arguments], act: Callable[[Transaction, Call, Arguments], str | None]
) -> Tool:
    """`act` returns the result, or None if that will come later."""

    def checked(tx: Transaction, call: Call) -> ToolResult | None:
        try:
            result = act(tx, call, arguments.model_validate(call.arguments))
        except (ValidationError, RefusedCallError) as error:
            return ToolResult(
                f"Not done: {complaint(error) if isinstance(error, ValidationError) else error}.", failed=True
            )
        return None if result is None else ToolResult(result)

    parameters = _schema(arguments)
    return Tool(
        name=name,
        description=description,
        parameters=parameters,
        source=BUILT_IN,
        read_only=False,
        call=InStore(checked),
    )


def complaint(error: ValidationError) -> str:
    worded = ((".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")) for each in error.errors())
    return "; ".join(": ".join(filter(None, each)) for each in worded)


@cache
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    """Without what costs tokens in every request and tells a model nothing."""

    def lean(node: Any) -> Any:
        if isinstance(node, dict):
            if len(options := node.pop("anyOf", ())) == 2:  # "or null"
                node = options[0] | node
            return {key: lean(value) for key, value in node.items() if key not in _NOISE}
        return node

    return dict(lean(arguments.model_json_schema()))


_NOISE = {"title", "default", "minLength", "maxLength", "minimum", "maximum", "additionalProperties", "format"}
