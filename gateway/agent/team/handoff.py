"""Handoffs, by which an agent passes finished work on: with a tool, or with a block of text if it has no tools."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from gateway.agent.context import TurnContext
from gateway.agent.team.instructions import MARKER
from gateway.agent.tools.built_in import RefusedCallError, built_in, describe_errors
from gateway.agent.tools.tool import Tool, Toolset
from gateway.store.calls import Call
from gateway.store.database import Transaction

NAME = "handoff"
_FIELD = re.compile(r"[ \t*_]*(TO|INTENT|ARTIFACT[ _]TYPE|SUMMARY)[*_]*[ \t]*:[*_]*(.*)", re.IGNORECASE)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_Word = BeforeValidator(lambda value: value.strip().strip("`*@").lower() if isinstance(value, str) else value)


class Handoff(BaseModel, extra="forbid", frozen=True, str_strip_whitespace=True):
    to: Annotated[str, _Word] = Field(default="", max_length=100)
    intent: Annotated[Literal["handoff", "feedback", "escalate"], _Word]
    artifact_type: str = Field(min_length=1, max_length=100, description="What the work is, in a word.")
    summary: str = Field(min_length=1, max_length=2000)


def checked(context: TurnContext, fields: Mapping[str, Any]) -> Handoff:
    """Raises `RefusedCallError`, worded for the model."""
    try:
        handoff = Handoff.model_validate(fields)
    except ValidationError as error:
        raise RefusedCallError(describe_errors(error)) from None
    if handoff.intent == "escalate" or (handoff.intent == "feedback" and context.is_a2a_task and not context.trail):
        return handoff.model_copy(update={"to": ""})
    if handoff.intent == "feedback":
        possible = [each for each in context.trail[-1:] if each in context.config.roster]
        if not possible:
            raise RefusedCallError("no agent handed you this work, so there is none to send feedback to")
    else:
        possible = [context.agent.next] if context.agent.next else context.colleagues
        if not possible:
            raise RefusedCallError("there is no agent that you may hand work to")
    if handoff.to not in possible:
        raise RefusedCallError(f"with the intent {handoff.intent}, `to` must be {' or '.join(possible)}")
    return handoff


class HandoffTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        if not context.may_hand_off:
            return []
        return [built_in(NAME, "Passes your finished work on, and ends your turn.", Handoff, partial(_record, context))]


def _record(context: TurnContext, tx: Transaction, call: Call, _: Handoff) -> str:
    """The call's own row is the record. Nothing moves until the turn commits."""
    checked(context, call.arguments)
    if made_by_tool(tx, context):
        raise RefusedCallError("you have already handed off in this turn")
    return "It takes effect when your turn ends. If you have not written the work out yet, do so now."


def made_by_tool(tx: Transaction, context: TurnContext) -> Handoff | None:
    made = (call for call in tx.calls.of_turn(context.first.id) if call.tool == NAME and call.state == "done")
    return next((checked(context, call.arguments) for call in made), None)


def split_block(text: str) -> tuple[str, dict[str, str] | None]:
    """The text without its last block, and the block's fields. In code, in a quotation or mid-text it is only text."""
    lines = text.split("\n")
    start = None
    fence = ""
    for number, line in enumerate(lines):
        if (found := _FENCE.match(line)) and found[1].startswith(fence):
            fence = "" if fence else found[1]
        elif not fence and line.isascii() and line.rstrip().upper() == MARKER:
            start = number
    if start is None:
        return text, None
    fields: dict[str, str] = {}
    key = ""
    for line in lines[start + 1 :]:
        if found := _FIELD.fullmatch(line.rstrip()):
            fields[key := found[1].lower().replace(" ", "_")] = found[2].strip()
        elif not line.strip() or line.lstrip().startswith("---"):
            key = ""
        elif key == "summary":
            fields[key] += f"\n{line}"
        else:
            return text, None
    return "\n".join(lines[:start]).rstrip(), fields


def without_block(text: str) -> str:
    """For a draft, whose last line may be the start of the marker, or of a field."""
    before, _, last = text.rpartition("\n")
    shown, fields = split_block(before)
    return shown if fields is not None or (last and MARKER.startswith(last)) else text
