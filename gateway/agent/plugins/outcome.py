"""What hooks decided: one hook's exit status and output, and those of several together."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gateway.agent.plugins.process import Finished

MAX_CHARACTERS = 10_000
Decision = Literal["allow", "ask", "deny"]
_STRICTEST_FIRST: tuple[Decision, ...] = ("deny", "ask", "allow")
# A deferred call waits for someone outside to decide, which in a chat is an approval.
_DECISIONS: dict[str, Decision] = {"deny": "deny", "defer": "ask", "ask": "ask", "allow": "allow"}


@dataclass(frozen=True, kw_only=True)
class HookOutcome:
    """Its texts are a plugin's own, not yet redacted."""

    blocked: str | None = field(default=None, repr=False)
    """Why the message or call is refused, what the model is told after a call, or why the turn must go on."""
    context: str = field(default="", repr=False)
    decision: Decision | None = None
    """PreToolUse only. It is "deny" exactly when `blocked` is set."""
    updated_input: dict[str, Any] | None = field(default=None, repr=False)
    updated_output: str | None = field(default=None, repr=False)
    stop: str | None = field(default=None, repr=False)
    """Why the whole turn should end here. It outranks the rest."""


def outcome_of(event: str, plugin: str, finished: Finished) -> HookOutcome:
    answer = _json(finished.stdout)
    specific = given if isinstance(given := answer.get("hookSpecificOutput"), dict) else {}
    before_call = event == "PreToolUse"
    after_call = event == "PostToolUse"
    decision = _DECISIONS.get(_text(specific.get("permissionDecision")).lower()) if before_call else None
    blocked = None
    if event != "SessionStart" and (finished.status == 2 or decision == "deny" or answer.get("decision") == "block"):
        reasons = (specific.get("permissionDecisionReason"), answer.get("reason"), answer.get("systemMessage"))
        stderr = finished.stderr if finished.status == 2 else ""
        blocked = next(filter(None, map(_text, (stderr, *reasons))), f"A hook of the plugin {plugin} blocked it.")
    context = _text(specific.get("additionalContext"))
    if event in ("SessionStart", "UserPromptSubmit") and finished.status == 0 and not finished.stdout.startswith("{"):
        context = _text(finished.stdout)
    new_input = specific.get("updatedInput")
    output = specific.get("updatedToolOutput") if after_call else None
    stop = _text(answer.get("stopReason")) or f"A hook of the plugin {plugin} ended the turn."
    return HookOutcome(
        blocked=blocked,
        context=context,
        decision="deny" if before_call and blocked else decision,
        updated_input=new_input if before_call and isinstance(new_input, dict) else None,
        updated_output=output if output is None or isinstance(output, str) else json.dumps(output, ensure_ascii=False),
        stop=stop if answer.get("continue") is False else None,
    )


def combined(outcomes: Sequence[HookOutcome]) -> HookOutcome:
    """In the hooks' order, never the order in which they finished. Of two rewrites, the later stands."""
    decision = next((each for each in _STRICTEST_FIRST if any(one.decision == each for one in outcomes)), None)
    inputs = [each.updated_input for each in outcomes if each.updated_input is not None and decision != "deny"]
    outputs = [each.updated_output for each in outcomes if each.updated_output is not None]
    return HookOutcome(
        blocked=_joined(each.blocked for each in outcomes) or None,
        context=_joined(each.context for each in outcomes),
        decision=decision,
        updated_input=inputs[-1] if inputs else None,
        updated_output=outputs[-1] if outputs else None,
        stop=_joined(each.stop for each in outcomes) or None,
    )


def _json(stdout: str) -> dict[str, Any]:
    try:
        answer: dict[str, Any] = json.loads(stdout) if stdout.startswith("{") else {}
        # Half a surrogate pair, or an infinite number, could be neither stored nor sent.
        json.dumps(answer, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return {}
    return answer


def _text(value: object) -> str:
    """Cut between lines: a cut through a card number would hide it from redaction."""
    text = value.strip() if isinstance(value, str) else ""
    if len(text) <= MAX_CHARACTERS:
        return text
    return text[:MAX_CHARACTERS].rpartition("\n")[0] + "\n(The rest was too long, and is left out.)"


def _joined(texts: Iterable[str | None]) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, texts)))
