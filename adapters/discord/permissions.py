"""Discord's rule for who can read a channel, applied to its roles and overwrites.

Listing a server's members takes a privileged intent. So what holds for everyone is shown for every possible set of
roles instead.
"""

from collections.abc import Collection, Iterator
from itertools import chain, combinations
from typing import NamedTuple

from pydantic import BaseModel

from adapters.discord.payloads import Channel

ADMINISTRATOR = 1 << 3
VIEW = 1 << 10
READ = VIEW | 1 << 16
WRITE = VIEW | 1 << 11
PRIVATE_THREAD = 12
MOST_ROLES = 12
"""That have overwrites on two channels. Each doubles the sets to try."""
_FOR_A_MEMBER = 1


class Overwrite(BaseModel):
    id: int
    type: int
    allow: int = 0
    deny: int = 0


class Masked(NamedTuple):
    """An overwrite without its id, and with only some of its permissions."""

    type: int
    allow: int
    deny: int


class Room(Channel):
    """A channel or thread, with what decides who reads it."""

    guild_id: int | None = None
    permission_overwrites: tuple[Overwrite, ...] = ()

    def bearing_on(self, wanted: int) -> dict[int, Masked]:
        """The overwrites of these permissions, by the id of their role or member."""
        overwrites = (each for each in self.permission_overwrites if (each.allow | each.deny) & wanted)
        return {each.id: Masked(each.type, each.allow & wanted, each.deny & wanted) for each in overwrites}


class Role(BaseModel):
    id: int
    permissions: int = 0


class Server(BaseModel):
    """Its id is also that of the role @everyone."""

    id: int
    owner_id: int = 0
    roles: list[Role]

    def grants(self, wanted: int, room: Room, user_id: int, role_ids: Collection[int]) -> bool:
        base = 0
        for role in self.roles:
            if role.id == self.id or role.id in role_ids:
                base |= role.permissions
        if user_id == self.owner_id or base & ADMINISTRATOR:
            return True
        return self._granted(room.bearing_on(wanted), base, role_ids, user_id) & wanted == wanted

    def all_can_read(self, source: Room, audience: Room) -> bool:
        """Whether no set of roles, and no member's overwrite, shows `audience` without the history of `source`."""
        there = source.bearing_on(READ)
        here = audience.bearing_on(READ)
        named = {key: each.type for key, each in (there | here).items() if key != self.id}
        members = [0, *(key for key, kind in named.items() if kind == _FOR_A_MEMBER)]
        own = {role.id: role.permissions & READ for role in self.roles if not role.permissions & ADMINISTRATOR}
        # Roles that are treated alike behave alike, so one of each kind is enough.
        kinds = {(bits, there.get(key), here.get(key)): key for key, bits in own.items() if key != self.id}
        if len(kinds) > MOST_ROLES:
            return False
        for roles in _subsets(list(kinds.values())):
            base = own.get(self.id, READ)
            for role in roles:
                base |= own[role]
            for member in members:
                sees_the_answer = self._granted(here, base, roles, member) & VIEW
                if sees_the_answer and self._granted(there, base, roles, member) & READ != READ:
                    return False
        return True

    def _granted(self, overwrites: dict[int, Masked], base: int, role_ids: Collection[int], user_id: int) -> int:
        """Overwrites apply in three steps: @everyone's, all the member's roles' at once, and the member's own."""
        for step in ([self.id], role_ids, [user_id]):
            allowed = 0
            for overwrite in filter(None, map(overwrites.get, step)):
                base &= ~overwrite.deny
                allowed |= overwrite.allow
            base |= allowed
        return base


def _subsets(items: list[int]) -> Iterator[tuple[int, ...]]:
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))
