"""What a tool call would carry out of its chat. It is stored with the call, and shown to whoever approves it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Disclosure:
    destination: str
    """The tool's source, such as `mcp:mail`, or where a message would go: `chat:ID` or `person:ID`."""
    unreleased: tuple[str, ...] = ()
    """Placeholders whose values may go there only if a person approves the call with those values shown."""
    from_outside: tuple[str, ...] = ()
    """Addresses and placeholders in the arguments that came from outside text, and not from the sender."""
    made_up: tuple[str, ...] = ()
    """Addresses that the model wrote after reading outside text, and that stand whole in nothing that it read."""
    shown_to: tuple[str, ...] = ()
    """Approvers outside the chat who have been shown those values, each as `channel:user_id`."""
    answerer: str = ""
    """`channel:user_id` of the person who must agree, where that is the sender and not an approver."""
    confirmed: bool = False
    """That person has agreed."""
    shares_result: bool = False
    """It uses a person's own account, and others in the chat may come to see the result."""
