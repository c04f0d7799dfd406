import pytest

from gates.verdict import Facts
from tests.gates.building import pipeline, screen

OUTSIDER, DEVELOPER = {"external": True}, {"groups": frozenset({"S1"})}


@pytest.mark.parametrize(
    ("access", "sender", "paired", "let_in"),
    [
        ({"allow": []}, {}, False, False),
        ({"allow": []}, {}, True, True),
        ({"allow": [" u1 "]}, {}, False, True),
        ({"allow": [12345]}, {"id": "12345"}, False, True),
        ({"allow": ["Amy"]}, {"name": "Amy"}, False, False),
        ({"allow": ["+15550100"]}, {"private_id": "+15550100"}, False, True),
        ({"allow": ["group:S1"]}, DEVELOPER, False, True),
        ({"allow": ["group:S2"]}, DEVELOPER, False, False),
        ({"allow": ["chat:C1"]}, {}, False, True),
        ({"allow": ["*", "chat:C1"]}, OUTSIDER, False, False),
        ({"allow": ["U1"]}, OUTSIDER, False, True),
        ({"allow": ["U1"], "deny": ["U1"]}, {}, True, False),
        ({"allow": ["*"], "deny": ["group:S1"]}, DEVELOPER, False, False),
        ({"allow": ["*"]}, {"is_bot": True}, False, False),
        ({"allow": ["U1"]}, {"is_bot": True}, False, True),
    ],
)
def test_who_is_let_in(access, sender, paired, let_in):
    result = screen(pipeline(**access), sender=sender, facts=Facts(paired=paired))
    assert (result.stop is None) == let_in
    assert let_in or result.text is None


def test_only_an_undenied_stranger_in_a_dm_is_offered_pairing():
    assert screen(pipeline(allow=[])).stop.offer_pairing
    assert not screen(pipeline(allow=[]), direct=False).stop.offer_pairing
    assert not screen(pipeline(deny=["U1"])).stop.offer_pairing
    assert not screen(pipeline(pairing=False)).stop.offer_pairing


ROLES = """
roles.staff.channels = ["slack"]
roles.support.chats = ["slack:C1"]
roles.developer.groups = ["Slack:s1"]
roles.admin.users = "slack:U9"
"""


@pytest.mark.parametrize(
    ("toml", "sender", "roles"),
    [
        ("", {}, ("member",)),
        (ROLES, {}, ("support", "staff")),
        (ROLES, DEVELOPER | {"id": "U9"}, ("admin", "developer", "support", "staff")),
        (ROLES, DEVELOPER | OUTSIDER, ("guest",)),
        (ROLES, OUTSIDER | {"id": "U9"}, ("admin",)),
    ],
)
def test_the_most_specific_role_comes_first_and_outsiders_must_be_named(toml, sender, roles):
    assert screen(pipeline(toml), sender=sender).candidate.roles == roles
