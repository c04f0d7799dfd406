"""What the rule form makes of its fields."""

from gateway.runtime.rules.draft import tables_of
from gateway.web.console.rule_form import with_form

REVISING = """[[gates.rules]]
name = "refunds"
on = ["reply"]
about = "a promise of a refund"
action = "revise"
reply = "Please ask billing."
"""


def test_an_edit_keeps_what_a_revising_rule_tells_the_sender():
    form = {"editing": "refunds", "name": "refunds", "what": "topic", "about": "any refund", "on:reply": "on"}
    [rule] = tables_of(with_form(form | {"action": "revise"}, REVISING))
    assert (rule["about"], rule["reply"]) == ("any refund", "Please ask billing.")
