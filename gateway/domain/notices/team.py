"""Notices about work that agents pass on, and about their plans."""

from gateway.domain.notices.catalogue import sentence

PLAN = sentence("team.plan", "Plan:\n{steps}", restores=True)
HANDED_OFF = sentence("team.handed_off", "{agent} handed the work to {to}: {summary}", restores=True)
SENT_BACK = sentence("team.sent_back", "{agent} sent the work back to {to}: {summary}", restores=True)
SENT_BACK_TO_YOU = sentence("team.sent_back_to_you", "{agent} sent the work back to you: {summary}", restores=True)
NEEDS_A_PERSON = sentence("team.needs_a_person", "{agent} needs a person: {why}", restores=True)
NEEDS_A_PERSON_ALERT = sentence(
    "team.needs_a_person_alert", "The agent {agent} needs a person. See: gatehouse tasks {chain}"
)

TURN_FAILED = sentence("team.turn_failed", "its turn failed")
NOT_PASSED_ON = sentence("team.not_passed_on", "it stopped without passing its work on")
TOO_DEEP = sentence("team.too_deep", "the chain has reached its limit of {limit} steps in a row")
TOO_MANY_STEPS = sentence("team.too_many_steps", "the chain has reached its limit of {limit} steps")
TOO_MUCH_FEEDBACK = sentence("team.too_much_feedback", "the work has already been sent back {limit} times")

WORK_DROPPED = sentence("team.work_dropped", "The work that {agent} gave to {to} was dropped at the gates.")
WORK_ENDED = sentence("team.work_ended", "The work that {agent} gave to {to} ended without an answer ({state}).")
WORK_ALERT = sentence("team.work_alert", "{what} See: gatehouse tasks {chain}")
