"""Signing in to one's own account on an MCP server, in chat and in the browser, and that server's questions."""

from gateway.domain.notices.catalogue import sentence

LINK = sentence(
    "accounts.link",
    "To let me use your account on {server}, sign in here within {minutes} minutes. The link is only for you, and "
    "works once.\n{link}\nThe last page shows a command. Send it to me, and I will go on.",
    secret="link",
)
LINK_SENT = sentence(
    "accounts.link_sent",
    "I need your account on {server} for this, and have sent you a sign-in link in a direct message. If none arrives, "
    "write !stop here and ask me there.",
)
CONNECTED = sentence(
    "accounts.connected", "Your account on {server} is connected. To end that: !disconnect {server}", private=True
)
WRONG_CODE = sentence(
    "accounts.wrong_code", "That code does not belong to a sign-in of yours that is still open.", private=True
)
DISCONNECTED = sentence("accounts.disconnected", "Disconnected: {servers}.", private=True)
NOT_CONNECTED = sentence("accounts.not_connected", "You have no such account connected.", private=True)

PAGE_TITLE = sentence("accounts.page_title", "Sign in to {server}")
PAGE_FOR = sentence(
    "accounts.page_for",
    "This link was made for {person} on {platform}. If that is not you, close this page: going on could let them use "
    "your account.",
)
PAGE_START = sentence("accounts.page_start", "That is me")
PAGE_COME_BACK = sentence("accounts.page_come_back", "Sign in there. You will then come back here for one last step.")
PAGE_GO_ON = sentence("accounts.page_go_on", "Continue at {host}")
PAGE_CODE = sentence(
    "accounts.page_code",
    "To finish, send this to the bot yourself, as {person}. Never give it to anybody: they could use your account.",
)
PAGE_USED = sentence("accounts.page_used", "This link has been used or has expired. Ask the bot again for a new one.")
PAGE_OTHER_BROWSER = sentence(
    "accounts.page_other_browser",
    "This sign-in is over, or was begun in another browser. Ask the bot again for a new link.",
)
PAGE_FAILED = sentence("accounts.page_failed", "The sign-in was not completed. Ask the bot again for a new link.")

QUESTION = sentence(
    "accounts.question",
    "{server} asks:\n{question}\n{how}\nAnswer within {minutes} minutes with !answer and your answer, or write "
    "!decline. It goes to {server} as you type it, so give no password.",
    restores=True,
)
ANY_TEXT = sentence("accounts.any_text", "Expected: text.")
A_NUMBER = sentence("accounts.a_number", "Expected: a number.")
YES_OR_NO = sentence("accounts.yes_or_no", "Expected: yes or no.")
ONE_OF = sentence("accounts.one_of", "Choose one:\n{options}")
SOME_OF = sentence("accounts.some_of", "Choose any, with commas between them:\n{options}")
OPTIONAL = sentence("accounts.optional", "{how}\nTo leave it out, write: !answer -")
DOES_NOT_FIT = sentence("accounts.does_not_fit", "That answer does not fit. {how}")
PASSED_ON = sentence("accounts.passed_on", "Noted.", private=True)
NO_QUESTION = sentence("accounts.no_question", "No question is waiting for your answer here.", private=True)
