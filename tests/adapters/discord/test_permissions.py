import random
from itertools import combinations

from adapters.discord.permissions import READ, VIEW, Room, Server

EVERYONE = 1
ROLES = (2, 3, 4, 5)
MEMBERS = (20, 21)
BITS = (0, VIEW, READ ^ VIEW, READ)


def random_room(chance):
    overwrites = []
    for key in chance.sample((EVERYONE, *ROLES, *MEMBERS), chance.randint(0, 3)):
        allow = chance.choice(BITS)
        overwrites.append(
            {"id": key, "type": int(key in MEMBERS), "allow": allow, "deny": chance.choice(BITS) & ~allow}
        )
    return Room(id=9, type=0, permission_overwrites=overwrites)


def test_a_roles_allowance_beats_another_roles_denial_and_a_members_own_overwrite_beats_both():
    server = Server(id=EVERYONE, roles=[{"id": EVERYONE, "permissions": READ}, {"id": 4, "permissions": 8}])
    overwrites = [{"id": 2, "type": 0, "deny": VIEW}, {"id": 3, "type": 0, "allow": VIEW}]
    room = Room(id=9, type=0, permission_overwrites=[*overwrites, {"id": 21, "type": 1, "deny": VIEW}])
    cases = [(20, [2]), (20, [2, 3]), (21, [3]), (21, [4])]
    assert [server.grants(READ, room, *case) for case in cases] == [False, True, False, True]


def test_what_is_said_of_everyone_agrees_with_trying_every_possible_member():
    chance = random.Random(1)
    people = [(user, roles) for user in (*MEMBERS, 22) for size in range(5) for roles in combinations(ROLES, size)]
    outcomes = set()
    for _ in range(300):
        server = Server(id=EVERYONE, roles=[{"id": key, "permissions": chance.choice(BITS)} for key in (1, *ROLES)])
        source = random_room(chance)
        here = random_room(chance)
        expected = all(server.grants(READ, source, *each) for each in people if server.grants(VIEW, here, *each))
        assert server.all_can_read(source, here) == expected
        outcomes.add(expected)
    assert outcomes == {True, False}
