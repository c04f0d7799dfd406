"""Recognises an answer that the model did not finish, and joins it to its continuation."""

from dataclasses import replace

from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextPart, UserPromptPart

from gateway.domain.envelope import notice_tag

CONTINUE = (
    "Your output limit cut that off, and no tool call in it was made. Go on from the very next character, without a "
    "preface and without repeating anything. If a call was too long, make it in smaller parts."
)
SHORTEST_OVERLAP = 12
"""A shorter match between the end of one piece and the start of the next could be chance."""
LONGEST_OVERLAP = 2000
_ABNORMAL_ENDINGS = {"OTHER", "abort", "error", "insufficient_system_resource", "model_length"}
"""Providers' own finish reasons that Pydantic AI maps to none of its own."""


class BrokenOffError(UnexpectedModelBehavior):
    """The response ended early, and not for its length."""

    def __init__(self, response: ModelResponse) -> None:
        super().__init__("The response broke off.")
        self.response = response


def broke_off(response: ModelResponse, *, streamed: bool) -> bool:
    if is_cut_off(response):
        return False
    given_reason = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason == "error" or response.state != "complete" or given_reason in _ABNORMAL_ENDINGS:
        return True
    # Pydantic AI reports "stop" for a chat completions stream that simply ends. Some servers never send a finish
    # reason, but the token count is the last thing in a whole stream.
    return streamed and not given_reason and not response.usage.output_tokens


def is_cut_off(response: ModelResponse) -> bool:
    return response.finish_reason == "length"


def as_cut_off(response: ModelResponse) -> ModelResponse:
    """Only its text. Its calls may lack arguments, and providers reject reasoning that nothing follows."""
    parts = [TextPart(response.text)] if response.text else []
    return replace(response, parts=parts, finish_reason="length", state="complete")


def request_to_continue(so_far: str) -> list[ModelMessage]:
    return [ModelResponse([TextPart(so_far or "…")]), ModelRequest([UserPromptPart(notice_tag(CONTINUE))])]


def joined(so_far: str, more: str) -> str:
    """A model that is asked to go on may start again from the top, or repeat its last words."""
    if so_far.strip() and more.lstrip().startswith(so_far.strip()[:100]):
        return more
    for length in range(min(len(so_far), len(more), LONGEST_OVERLAP), SHORTEST_OVERLAP - 1, -1):
        if so_far.endswith(more[:length]):
            return so_far + more[length:]
    return so_far + more


def marked_as_cut_off(text: str, mark: str) -> str:
    """The mark must not land inside a code block that the cut has left open."""
    fences = sum(line.lstrip().startswith("```") for line in text.splitlines())
    closing = "\n```" if fences % 2 else ""
    return f"{text}{closing}\n\n{mark}"
