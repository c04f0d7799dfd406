"""Makes a built-in tool from a function and a Pydantic model of its arguments."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from gateway.agent.tools.tool import BUILT_IN, InTransaction, Tool, ToolResult
from gateway.store.calls import Call
from gateway.store.database import Transaction

Arguments = TypeVar("Arguments", bound=BaseModel)
_UNINFORMATIVE = {"title", "default", "minLength", "maxLength", "minimum", "maximum", "additionalProperties", "format"}
_SCHEMAS_BY_NAME = {"properties", "$defs"}


class NoArguments(BaseModel):
    pass


class ById(BaseModel):
    id: int = Field(ge=0, le=2**62)


class RefusedCallError(Exception):
    """Raised before anything is changed. The message tells the model what to do differently."""


def built_in(
    name: str,
    description: str,
    arguments: type[Arguments],
    run: Callable[[Transaction, Call, Arguments], ToolResult | str | None],
    *,
    lasting: bool = False,
) -> Tool:
    """A tool that acts only on the database. `run` returns the result, or None if that will come later."""
    return Tool(
        name=name,
        description=description,
        parameters=_schema(arguments),
        source=BUILT_IN,
        read_only=False,
        within_chat=True,
        call=InTransaction(partial(_run_checked, arguments, run), lasting=lasting),
    )


def async_built_in(
    name: str,
    description: str,
    arguments: type[Arguments],
    run: Callable[[Arguments], Awaitable[ToolResult | InTransaction]],
    *,
    read_only: bool,
    within_chat: bool,
) -> Tool:
    """A tool that may take time. It runs outside any transaction, and its result is screened.

    One that is `within_chat` must leave all its changes to an `InTransaction`.
    """
    return Tool(
        name=name,
        description=description,
        parameters=_schema(arguments),
        source=BUILT_IN,
        read_only=read_only,
        within_chat=within_chat,
        call=partial(_await_checked, arguments, run),
        repeatable=within_chat,
    )


def validated(arguments: type[Arguments], given: dict[str, Any]) -> Arguments:
    try:
        return arguments.model_validate(given)
    except ValidationError as error:
        raise RefusedCallError(describe_errors(error)) from None


def describe_errors(error: ValidationError) -> str:
    problems = []
    for each in error.errors():
        place = ".".join(map(str, each["loc"]))
        problem = each["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {problem}" if place else problem)
    return "; ".join(problems)


def _run_checked(
    arguments: type[Arguments],
    run: Callable[[Transaction, Call, Arguments], ToolResult | str | None],
    tx: Transaction,
    call: Call,
) -> ToolResult | None:
    try:
        result = run(tx, call, arguments.model_validate(call.arguments))
    except (ValidationError, RefusedCallError) as error:
        return _refusal(error)
    return ToolResult(result, outside_text=False) if isinstance(result, str) else result


async def _await_checked(
    arguments: type[Arguments],
    run: Callable[[Arguments], Awaitable[ToolResult | InTransaction]],
    given: dict[str, Any],
) -> ToolResult | InTransaction:
    try:
        return await run(arguments.model_validate(given))
    except (ValidationError, RefusedCallError) as error:
        return _refusal(error)


def _refusal(error: ValidationError | RefusedCallError) -> ToolResult:
    reason = describe_errors(error) if isinstance(error, ValidationError) else error
    return ToolResult(f"Not done: {reason}.", failed=True, outside_text=False)


@cache
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    return dict(_compact(arguments.model_json_schema()))


def _compact(schema: Any) -> Any:
    """Leaves out the keywords that cost tokens in every request and tell a model nothing."""
    if isinstance(schema, list):
        return [_compact(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    options = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    if len(options) == 1:
        schema = options[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    compact = {}
    for keyword, value in schema.items():
        if keyword in _SCHEMAS_BY_NAME:  # these keys are names, and a parameter may well be named `title`
            compact[keyword] = {name: _compact(each) for name, each in value.items()}
        elif keyword not in _UNINFORMATIVE:
            compact[keyword] = _compact(value)
    return compact
