"""The Slack fake's answers about who is in a chat, and what kind of chat it is."""

from collections import defaultdict


class SlackMembership:
    """A chat whose id starts with G is private. `members` and `flags` are by the chat's id."""

    METHODS = frozenset({"conversations.info", "conversations.members", "users.conversations", "users.list"})

    def __init__(self, slack):
        self._slack = slack
        self.members = defaultdict(list)
        self.flags = defaultdict(dict)

    def join(self, chat, *people):
        self._slack.history.setdefault(chat, {})
        self.members[chat] += map(self._slack.user_id, people)

    def answer(self, method, arguments, page):
        chat = arguments.get("channel", "")
        match method:
            case "conversations.info":
                return {"channel": self._info(chat)}
            case "conversations.members":
                is_known = chat in self._slack.history
                return page("members", self.members[chat], arguments) if is_known else "channel_not_found"
            case "users.list":
                return page("members", [user | {"id": key} for key, user in self._slack.users.items()], arguments)
        return page("channels", list(map(self._info, self._slack.history)), arguments)

    def _info(self, chat):
        kind = {"is_im": True} if chat.startswith("D") else {"name": chat[1:].lower(), "is_private": chat[0] == "G"}
        return {"id": chat} | kind | self.flags[chat]
