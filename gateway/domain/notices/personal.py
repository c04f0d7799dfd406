"""What a person is told about themselves: their preferences, `/memory`, `/privacy` and `/erase`."""

from gateway.domain.notices.catalogue import sentence

PREFERENCE_KEPT = sentence(
    "personal.preference_kept",
    "This now follows you into every chat here. !memory lists and deletes it.\n{preferences}",
)
PREFERENCES = {
    "language": sentence("personal.language", "Language: {value}"),
    "timezone": sentence("personal.timezone", "Time zone: {value}"),
    "note": sentence("personal.note", "Preference: {value}"),
    "echo": sentence("personal.echo", "/voice echo {value}"),
    "speak": sentence("personal.speak", "/voice speak {value}"),
}

MEMORY = sentence("personal.memory", "{sections}", private=True)
ABOUT_YOU = sentence("personal.about_you", "About you, in every chat:\n{items}")
ABOUT_THIS_CHAT = sentence("personal.about_this_chat", "In this chat:\n{items}", restores=True)
ITEM = sentence("personal.item", "{id}: {text}")
WITHHELD_ENTRY = sentence("personal.withheld_entry", "(withheld by a rule)")
ACCOUNT = sentence("personal.account", "Your account on {server} is connected. To end that: !disconnect {server}")
MORE_MEMORIES = sentence("personal.more_memories", "There are {count:,} more: !memory {page}")
HOW_TO_DELETE = sentence("personal.how_to_delete", "To delete one, write: !memory delete {id}")
NOTHING_KEPT = sentence("personal.nothing_kept", "I keep no preferences of yours, and no memories in this chat.")
DELETED = sentence("personal.deleted", "Deleted: {ids}.")
NOT_KEPT = sentence("personal.not_kept", "I keep nothing under {ids}. !memory shows the list.")

PRIVACY = sentence(
    "personal.privacy",
    "{reader}\n{hidden}\nTo erase what I store of you, write !erase. !memory shows what I remember.",
    private=True,
)
READ_BY = sentence("personal.read_by", "What you write here is read, with private values hidden, by: {providers}.")
READ_LOCALLY = sentence("personal.read_locally", "What you write here is read by a model on this server.")
OTHER_AGENTS = sentence("personal.other_agents", "{reader} Other agents of mine use: {providers}.")
HIDDEN = sentence("personal.hidden", "Hidden in your last message here: {kinds}.")
NOTHING_HIDDEN = sentence("personal.nothing_hidden", "Nothing was hidden in your last message here.")
NOT_READ = sentence("personal.not_read", "Your last message here has not been given to any model.")
NO_LAST_MESSAGE = sentence("personal.no_last_message", "I have no earlier message of yours in this chat.")

ERASE_WARNING = sentence(
    "personal.erase_warning",
    "This erases your messages to me on this platform, my answers to them, and your memories, preferences, schedules "
    "and connected accounts. It cannot be undone, and an admin may have to let you in again. What the chat app itself "
    "shows stays. To go ahead, write: !erase confirm",
    private=True,
)
ERASED = sentence("personal.erased", "Your data has been erased.", private=True)
ERASED_RECENTLY = sentence(
    "personal.erased_recently",
    "Your data was erased less than an hour ago. Please try again later, or ask an admin.",
    private=True,
)
