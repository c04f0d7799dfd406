"""The answers to the commands that people type in a chat."""

from gateway.domain.notices.catalogue import sentence

DESCRIPTIONS = {
    "help": sentence("commands.about_help", "What I can do"),
    "new": sentence("commands.about_new", "Start afresh: I stop reading what was said here so far"),
    "compact": sentence("commands.about_compact", "Summarise what was said here so far, to make room"),
    "stop": sentence("commands.about_stop", "Stop the answer that I am working on, and skip what waits"),
    "status": sentence("commands.about_status", "The model, and what I am doing here"),
    "cost": sentence("commands.about_cost", "What your messages have cost, today and this month"),
    "whoami": sentence("commands.about_whoami", "Your id and role, as admins know them"),
    "voice": sentence("commands.about_voice", "See what I heard in your voice notes, or hear my answers"),
    "memory": sentence("commands.about_memory", "What I keep about you and this chat, and how to delete it"),
    "privacy": sentence("commands.about_privacy", "Who reads your words, what was hidden, and how to erase your data"),
}
HELP = sentence(
    "commands.help",
    "{introduction}\n{commands}\nWhere a slash does not get through, write !help, !new and so on.",
    private=True,
)
HELP_LINE = sentence("commands.help_line", "/{name}: {description}")
INTRODUCTION = sentence("commands.introduction", "Write to me or send a voice note. In a group, mention me.")
WHOAMI = sentence("commands.whoami", "You are {user}, in the role {roles}. This chat is {chat_id}.", private=True)
NOT_AN_APPROVER = sentence(
    "commands.not_an_approver",
    "You may not approve or deny tool calls. The request stays open for an approver.",
    private=True,
)
STOPPED = sentence("commands.stopped", "Stopped.")
NOTHING_TO_STOP = sentence("commands.nothing_to_stop", "There was nothing to stop.")
STATUS = sentence(
    "commands.status",
    "{answerer}\n"
    "Messages here: {running} being answered, {waiting} waiting, {held} held, "
    "{parked} set aside for an approval or a subtask\n"
    "Turns that I remember: {turns}",
    private=True,
)
STATUS_WITH_PLAN = sentence("commands.status_with_plan", "{status}\nPlan:\n{plan}", restores=True, private=True)
MODEL = sentence("commands.model", "Model: {model}")
AGENT_AND_MODEL = sentence("commands.agent_and_model", "Agent: {agent}\nModel: {model}")
REMOTE_AGENT = sentence("commands.remote_agent", "Agent: {agent}, which is remote and chooses its own model")
