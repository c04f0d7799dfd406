"""The Discord fake's answers about a server's roles, channels and threads."""

PUBLIC_THREAD = 11
THREADS = (PUBLIC_THREAD, 12)


class DiscordMembership:
    def __init__(self, discord):
        self._discord = discord
        self.roles = []
        """Beside @everyone and the bot's own."""
        self.thread_members = set()
        """Pairs of a thread's id and a user's."""

    def answer(self, call):
        """The body for a call, which is its method and the parts of its path. None for one that is not found."""
        places = [each for each in self._discord.channels.values() if "guild_id" in each]
        threads = [each for each in places if each["type"] in THREADS]
        archived = [each for each in threads if each["thread_metadata"]["archived"]]
        match call:
            case ["GET", "users", "@me", "guilds"]:
                return [{"id": self._discord.guild()["id"]}]
            case ["GET", "guilds", _]:
                guild = self._discord.guild()
                return {"id": guild["id"], "owner_id": "1", "roles": guild["roles"] + self.roles}
            case ["GET", "guilds", _, "channels"]:
                return [each for each in places if each not in threads]
            case ["GET", "guilds", _, "threads", "active"]:
                return {"threads": [each for each in threads if each not in archived]}
            case ["GET", "channels", parent, "threads", "archived", "public"]:
                return {"threads": [t for t in archived if (t["parent_id"], t["type"]) == (parent, PUBLIC_THREAD)]}
            case ["GET", "channels", thread, "thread-members", user] if (thread, user) in self.thread_members:
                return {"id": thread, "user_id": user}
        return None
